import { homedir } from 'node:os';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import type { RewindPreview } from '../../model/forks/rewind';
import { isBlank } from '../../model/messages/draft';
import { isNew, keyOfNew } from '../../model/thread/newThread';
import { EMPTY_VIEW } from '../../model/thread/threadView';
import { type Carried, FromPanel, type PanelOptions, type ToPanel } from '../../webview/protocol/messages';
import { runByHand } from '../commands/runByHand';
import { type LinkOwner, Page, type PageHost } from '../pages/page';
import { onSettingChange, setting } from '../settings';
import { notify } from '../ui/notifications';
import { chooseAttachment } from './attaching';
import { FileFinder } from './fileFinder';
import { ItemOpening } from './itemOpening';
import { chooseAfter, chooseBase, chooseModel, FirstMessage, start } from './starting';
import { ThreadFeed } from './threadFeed';

const PAGING = { earlier: 'loadEarlier', later: 'loadLater', latest: 'showLatest' } as const;

/** What a thread's page keeps for after a reload. */
export const PanelMemory = z.object({ threadId: z.string() });

/** The page of one thread, in a tab or in the side view. It carries out what the page asks for. */
export class ThreadPanel extends Page<FromPanel, ToPanel, ThreadFeed> {
  readonly onDidSwitch = new Signal();
  readonly onDidFocus = new Signal();
  /** The next thread that is browsed may take its tab. Any use of it makes it stay. */
  preview = false;
  hasFocus = false;
  isLoaded = false;
  /** Resolves when the first message that is on its way, if there is one, has its thread or has failed. */
  started: Promise<unknown> | undefined;
  private pageLoaded: () => void = () => {};
  /** Resolves when the page has the current thread. */
  shown = new Promise<void>((resolve) => {
    this.pageLoaded = resolve;
  });
  private readonly files = new FileFinder();
  /** The first thread is read while the page loads. */
  private ahead: { threadId: string; feed: Promise<ThreadFeed> } | null = null;

  constructor(
    webview: vscode.Webview,
    host: PageHost,
    public threadId: string,
    private readonly place: PanelOptions['place'],
  ) {
    super(webview, host, { bundle: 'panel', updateMs: 40, messages: FromPanel });
    this.owned.add({ dispose: this.pageLoaded });
    if (!isNew(threadId)) this.ahead = { threadId, feed: this.feedOf(threadId) };
    this.ahead?.feed.catch(() => {});
    this.owned.add({ dispose: () => this.takeAhead(null) });
    const postOptions = (): void => this.post({ type: 'options', options: this.options() });
    this.owned.add(onSettingChange('enterWhileBusy', postOptions));
    this.owned.add(host.pins.onDidChange.on(postOptions));
    this.owned.add(
      host.threads.messages.drafts.onDidChange.on(({ key, changes, by }) => {
        if (key === this.threadId && by !== this) this.post({ type: 'draft', threadId: key, changes });
      }),
    );
  }

  /** With `carried`, the draft goes along, less what has been sent. */
  switchTo(threadId: string, carried?: Carried): Promise<void> {
    this.threadId = threadId;
    this.shown = this.shown.then(() => this.show(threadId, carried));
    this.onDidSwitch.fire();
    return this.shown;
  }

  async reveal(turnId: string, highlight?: string): Promise<void> {
    await this.shown;
    const { feed } = this;
    if (!feed) return;
    const found = feed.turns.some(({ id }) => id === turnId) || (await feed.thread.history?.reveal(turnId));
    if (!found) throw new Error(`The thread has no turn ${turnId}.`);
    await this.flush();
    this.post({ type: 'reveal', turnId, highlight });
  }

  /** Adds to the composer's text, which can be nothing, and focuses it. */
  compose(text: string): void {
    this.preview = false;
    this.tell({ type: 'compose', text });
  }

  /** Resolves when the page has the focus. */
  takeFocus(): Promise<void> {
    this.tell({ type: 'takeFocus' });
    return new Promise((resolve) => {
      const listening = this.onDidFocus.on(() => {
        listening.dispose();
        resolve();
      });
    });
  }

  /** Puts what was typed before the page had the focus ahead of what has been typed in it since. */
  async addEarlyKeys(threadId: string, text: string, enteredAt?: number): Promise<void> {
    await this.shown;
    if (this.shows(threadId)) return this.post({ type: 'earlyKeys', text, enteredAt });
    // The page holds back Enter until it hears.
    this.post({ type: 'earlyKeys', text: '' });
    if (text !== '') await this.host.threads.messages.drafts.append(threadId, text);
  }

  /** Focuses the approval or question that is waiting, else the composer. */
  async attend(): Promise<void> {
    this.preview = false;
    await this.shown;
    await this.flush();
    this.post({ type: 'attend' });
  }

  async previewRewind(preview: RewindPreview): Promise<void> {
    this.preview = false;
    await this.shown;
    await this.flush();
    this.post({ type: 'rewind', threadId: this.threadId, preview });
  }

  tip(text: string): void {
    this.tell({ type: 'tip', text });
  }

  details(): void {
    this.tell({ type: 'details' });
  }

  aside(question: string, answer: string): void {
    this.preview = false;
    this.tell({ type: 'aside', question, answer });
  }

  /** Its attempts have started, so the page has nothing more to say. */
  protected leave(firstAttempt: string): void {
    void this.switchTo(firstAttempt);
  }

  protected ownerOf(): LinkOwner {
    return { threadId: this.threadId, cwd: this.feed?.view?.cwd ?? null };
  }

  protected override execute(threadId: string, name: string, args: Record<string, unknown>): Promise<unknown> {
    if (!isNew(threadId) || name !== 'send') return super.execute(threadId, name, args);
    const starting = this.start(threadId, FirstMessage.parse(args));
    this.started = starting.catch(() => {}).then(() => (this.started = undefined));
    return starting;
  }

  protected async handle(message: FromPanel): Promise<unknown> {
    const { threads } = this.host;
    const { threadId, cwd } = this.ownerOf();
    switch (message.type) {
      case 'ready':
        this.isLoaded = true;
        return this.show(threadId).then(this.pageLoaded);
      case 'focused':
      case 'blurred':
        this.hasFocus = message.type === 'focused';
        return this.hasFocus && this.onDidFocus.fire();
      case 'command':
        if (message.threadId === threadId && message.command.name !== 'copySessionId') this.preview = false;
        return undefined;
      case 'draft': {
        const { type: _, threadId: key, ...changes } = message;
        if (!isBlank(changes) && key === threadId) this.preview = false;
        if (!isBlank(changes) && cwd) void threads.files.prepareSnapshot(cwd);
        await threads.messages.drafts.typed(key, changes, this);
        const folder = keyOfNew(key);
        return folder && threads.newThreads.prepare(folder, threads.messages.drafts.read(key));
      }
      case 'attach':
        this.preview = false;
        return this.attach(message);
      case 'choose': {
        this.preview = false;
        const chosen = await chooseAttachment(this.host, message.what, cwd);
        return this.shows(threadId)
          ? this.post({ type: 'compose', ...chosen })
          : threads.messages.drafts.append(threadId, chosen.text, chosen.images);
      }
      case 'chooseAfter':
      case 'chooseBase':
      case 'chooseModel': {
        const view = this.feed?.view;
        const choosing =
          view &&
          (message.type === 'chooseModel'
            ? chooseModel(threads, view, message.variantId)
            : { chooseAfter, chooseBase }[message.type](threads, view));
        return choosing?.catch((error: unknown) => error instanceof vscode.CancellationError || Promise.reject(error));
      }
      case 'dismiss':
        return threads.account.dismiss(message.warnings);
      case 'findFiles':
        return this.post({ ...message, type: 'files', paths: cwd ? await this.files.find(cwd, message.query) : [] });
      case 'findSkills':
        // A `$` is often just a dollar, and no reason to report that Codex cannot be reached.
        return this.post({ type: 'skills', skills: cwd ? await threads.actions.skills(cwd).catch(() => []) : [] });
      case 'page':
        await this.feed?.thread.history?.[PAGING[message.to]]();
        return this.flush();
      case 'loadImage': {
        const url = await new ItemOpening(this.host, threadId, this.feed).image(message);
        return this.post({ ...message, type: 'image', url });
      }
      case 'openChange':
      case 'openWholeItem':
      case 'openImage':
        return new ItemOpening(this.host, threadId, this.feed).open(message);
    }
  }

  private shows(threadId: string): boolean {
    return this.threadId === threadId && this.feed !== null;
  }

  private tell(message: ToPanel): void {
    void this.shown.then(() => this.post(message));
  }

  private options(): PanelOptions {
    const enterWhileBusy = setting('enterWhileBusy') === 'queue' ? 'queue' : 'steer';
    return { enterWhileBusy, userHome: homedir(), place: this.place, pinned: this.host.pins.ids.has(this.threadId) };
  }

  private async show(threadId: string, carried?: Carried): Promise<void> {
    const draft = await this.host.threads.messages.drafts.latest(threadId);
    this.post({ type: 'show', threadId, draft, options: this.options(), carried });
    return this.follow(() => this.takeAhead(threadId) ?? this.feedOf(threadId));
  }

  private async feedOf(threadId: string): Promise<ThreadFeed> {
    const { catalog, views } = this.host.threads;
    const key = keyOfNew(threadId);
    return new ThreadFeed(key === null ? await views.watch(await catalog.require(threadId)) : views.watchNew(key));
  }

  /** What was read for another thread is let go. */
  private takeAhead(threadId: string | null): Promise<ThreadFeed> | null {
    const { ahead } = this;
    this.ahead = null;
    if (ahead?.threadId === threadId) return ahead.feed;
    ahead?.feed.then(
      (feed) => feed.dispose(),
      () => {},
    );
    return null;
  }

  /** One thread takes this page over. Several open in the comparison. */
  private async start(id: string, sent: z.infer<typeof FirstMessage>): Promise<void> {
    const { threads } = this.host;
    const { threadIds, errors, takeOut } = await start(threads, this.feed?.view ?? { ...EMPTY_VIEW, id }, sent, this);
    const [first = ''] = threadIds;
    const isOne = sent.variants.length === 0;
    if (threadIds.length === 0) return void (await runByHand('board'));
    if (isOne && this.shows(id)) return this.switchTo(first, sent);
    if (errors.length === 0) await threads.messages.drafts.update(id, takeOut);
    if (isOne) return;
    const isSpent = errors.length === 0 && isBlank(threads.messages.drafts.read(id)) && this.shows(id);
    await (threadIds.length > 1 ? runByHand('compare', { threadIds }) : runByHand('open', { threadId: first }));
    if (isSpent) this.leave(first);
    for (const error of errors) notify('error', `${error} Its prompt is still in the composer.`);
  }

  private async attach({ threadId, mime, base64 }: Extract<FromPanel, { type: 'attach' }>): Promise<void> {
    const { messages } = this.host.threads;
    try {
      const path = await messages.saveImage(mime, Buffer.from(base64, 'base64'));
      if (!this.shows(threadId)) await messages.drafts.append(threadId, '', [path]);
      this.post({ type: 'attached', threadId, path });
    } catch (error) {
      this.post({ type: 'notAttached', threadId, error: messageOf(error) });
    }
  }
}
