import { pathKey } from '../../../base/disk/pathKey';
import { Signal, type Subscription } from '../../../base/signal';
import { configuredChoices } from '../../../codex/appServer/account';
import type { Draft } from '../../../model/messages/draft';
import { type Choices, type Defaults, remembered, sourceOfNew } from '../../../model/thread/newThread';
import type { Servers } from '../../live/servers/servers';
import { NotSentError } from '../../messages/sender';
import type { Catalog } from '../../status/catalog';
import { CHOICES } from '../../storage/formats';
import { RecordStore } from '../../storage/recordStore';
import type { Spares } from '../../tasks/spares';
import type { Actions } from '../actions';
import type { Opening } from './start';

/** What a page sends. With variants, `text` is the prompt of those that have none. */
export type FirstMessage = Opening & { text: string } & Partial<Pick<Draft, 'place' | 'variants'>>;

/** For each variant in order, or for the one thread. */
export type Start = { threadId: string; notice?: string } | { error: string };

/**
 * What the next thread in each folder starts with: the user's choices there, over Codex's config. The key is that folder,
 * or the id of a Fan Out, whose choices lie over its source's settings and last until it has started.
 */
export class NewThreads {
  readonly onDidChange = new Signal();
  private readonly store: RecordStore<Choices>;
  /** Folders whose next thread gets full access. It lasts for one thread, and ends when any page leaves it. */
  private readonly unconfined = new Set<string>();
  private readonly shown: string[] = [];
  private readonly starting = new Set<string>();

  constructor(
    private readonly parts: { catalog: Catalog; servers: Servers; spares: Spares; warn(text: string): void },
    private readonly actions: Actions,
    storage: string,
  ) {
    this.store = new RecordStore(storage, CHOICES, parts.warn);
  }

  /** Asks Codex, or reads the source. */
  async defaults(key: string): Promise<Defaults> {
    const { catalog, servers } = this.parts;
    const source = sourceOfNew(key);
    if (source === null) return configuredChoices((await servers.for(null)).request, key);
    const { model, effort, sandbox, mode } = await catalog.settings(await catalog.require(source));
    return { model: model ?? undefined, effort: effort ?? undefined, access: sandbox?.mode, mode: mode ?? undefined };
  }

  choices(key: string, defaults: Defaults): Defaults {
    const chosen = this.store.get(pathKey(key)) ?? {};
    const access = this.unconfined.has(key) ? 'danger-full-access' : chosen.access;
    return { ...defaults, ...chosen, ...(access && { access, taskAccess: undefined }) };
  }

  async choose(key: string, change: Choices): Promise<void> {
    const defaults = await this.defaults(key);
    await this.store.update(pathKey(key), (before) => remembered(before ?? {}, change, defaults));
    if (change.access === 'danger-full-access' && this.shown.includes(key)) this.unconfined.add(key);
    else if (change.access) this.unconfined.delete(key);
    this.onDidChange.fire();
  }

  /** A page shows the folder's next thread until this is disposed. */
  show(key: string): Subscription {
    this.shown.push(key);
    return {
      dispose: () => {
        this.shown.splice(this.shown.indexOf(key), 1);
        if (!this.shown.includes(key) && !this.starting.has(key)) this.parts.spares.drop(key);
        if (this.unconfined.delete(key)) this.onDidChange.fireSoon();
      },
    };
  }

  /** The user has typed in the page. A task that is to start at once gets its worktree meanwhile. */
  prepare(key: string, { text, place, variants }: Draft): void {
    const { spares } = this.parts;
    if (sourceOfNew(key) !== null || !this.shown.includes(key) || this.starting.has(key)) return;
    const { worktree = this.choices(key, {}).worktree, base, currentFiles, when, after } = place ?? {};
    // The last word may be unfinished.
    const words = text.trimStart().split(/\s+/, 9).slice(0, -1);
    const startsAtOnce = variants.length === 0 && when === undefined && !after?.length;
    // The folder is named for the words, so it must not outlast them.
    if (!worktree || !startsAtOnce || text.trim() === '') spares.drop(key);
    else spares.prepare(key, { cwd: key, base, currentFiles }, words.length > 1 ? words.join(' ') : 'task');
  }

  /** `shown` is what the page says, so that a change from elsewhere that it has not heard of cannot apply unseen. */
  async start(key: string, message: FirstMessage, shown: Choices): Promise<Start[]> {
    if (key === '') throw new Error('Choose a folder for the thread first. Your message is kept.');
    if (this.starting.has(key)) throw new Error('A thread is already starting in this folder. Your message is kept.');
    this.starting.add(key);
    const started = await this.launch(key, message, shown)
      .catch((error: unknown) =>
        error instanceof NotSentError ? [{ threadId: error.threadId }] : Promise.reject(error),
      )
      .finally(() => {
        this.starting.delete(key);
        this.parts.spares.drop(key);
      });
    this.unconfined.delete(key);
    const worktree = message.place?.worktree || undefined;
    const next = (before: Choices | null): Choices | null | undefined =>
      sourceOfNew(key) !== null
        ? null
        : before?.worktree === worktree || message.variants?.length
          ? undefined
          : { ...before, worktree };
    // The thread has started, whatever becomes of this.
    await this.store.update(pathKey(key), next).catch(() => {});
    this.onDidChange.fire();
    return started;
  }

  /** For a task that the page has handed to the backlog. */
  forgetFullAccess(key: string): void {
    if (this.unconfined.delete(key)) this.onDidChange.fire();
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  private async launch(
    key: string,
    { place, variants: rows = [], ...opening }: FirstMessage,
    shown: Choices,
  ): Promise<Start[]> {
    const { actions } = this;
    const threadId = sourceOfNew(key);
    const request = { ...shown, ...place, after: undefined, byHand: true, spare: key };
    const variants = rows.map(({ text, model, effort }) => ({
      text: text.trim() ? text : opening.text,
      images: opening.images,
      model,
      effort,
    }));
    if (threadId !== null) return actions.fanOut({ ...request, threadId, variants });
    if (variants.length > 0) return actions.startAttempts({ ...request, cwd: key, variants });
    return [await (place?.worktree ? actions.startTask : actions.start)({ ...request, ...opening, cwd: key })];
  }
}
