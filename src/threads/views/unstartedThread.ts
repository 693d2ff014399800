import { realpath } from 'node:fs/promises';
import { checkoutOf } from '../../base/disk/checkout';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { Disposables } from '../../base/disposables';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { type Defaults, newThreadId, sourceOfNew } from '../../model/thread/newThread';
import { EMPTY_VIEW, type ThreadView } from '../../model/thread/threadView';
import type { Turn } from '../../model/transcript/transcript';
import type { NewThreads } from '../actions/starting/newThreads';
import type { Account } from '../live/servers/account';
import type { Sessions } from '../live/sessions';
import type { Catalog } from '../status/catalog';

/** A new thread, or a Fan Out, as a panel shows it before its first message. It can be typed in while Codex is still starting. */
export class UnstartedThread {
  readonly onDidChange = new Signal();
  readonly history = null;
  private readonly owned = new Disposables();
  private readonly sourceId: string | null;
  private defaults: Defaults = {};
  private notices: string[] = [];

  /** `key` is as `NewThreads` has it. */
  constructor(
    private readonly newThreads: NewThreads,
    private readonly parts: { account: Account; catalog: Catalog; sessions: Sessions },
    private readonly key: string,
  ) {
    const changed = (): void => this.onDidChange.fireSoon();
    this.sourceId = sourceOfNew(key);
    this.owned.add(newThreads.show(key));
    for (const { onDidChange } of [newThreads, parts.account, parts.catalog]) this.owned.add(onDidChange.on(changed));
    if (key === '') return;
    // A choice that equals today's default is not stored, so it shows only once that default is known here.
    const read = (): void => void this.readDefaults().then(changed);
    this.owned.add(newThreads.onDidChange.on(read));
    read();
  }

  async snapshot(): Promise<{ view: ThreadView; turns: Turn[] }> {
    const { account, catalog } = this.parts;
    const { key, notices, sourceId } = this;
    const cwd = (sourceId ? (catalog.threads.get(sourceId)?.cwd ?? '') : key) || null;
    const real = cwd && (await realpath(cwd).catch(() => null));
    const checkout = real ? await checkoutOf(real).catch(() => null) : null;
    const rival = cwd && !sourceId ? await this.rivalIn(checkout?.root ?? pathKey(real ?? cwd)) : null;
    const {
      model = null,
      effort = null,
      access = null,
      mode = 'default',
      worktree,
      taskAccess,
      agentTools = false,
    } = this.newThreads.choices(key, this.defaults);
    const start = {
      inRepository: checkout !== null,
      worktree: checkout !== null && worktree === true,
      rival,
      taskAccess,
    };
    const place = sourceId
      ? {
          id: key,
          title: 'Fan Out',
          source: { id: sourceId, title: catalog.title(sourceId), afterTurn: null, sharesFiles: false },
        }
      : { id: newThreadId(key) };
    return {
      view: {
        ...EMPTY_VIEW,
        ...place,
        cwd,
        model,
        effort,
        access,
        mode,
        agentTools,
        notices,
        start,
        limits: account.limits,
      },
      turns: [],
    };
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** A thread whose turn is running in that folder, and that may write there. */
  private async rivalIn(root: string): Promise<{ id: string; title: string } | null> {
    const { catalog, sessions } = this.parts;
    const recorded = [...catalog.threads.values()].filter(({ lastTurnStatus }) => lastTurnStatus === 'running');
    for (const id of new Set([...sessions.on().map(({ threadId }) => threadId), ...recorded.map((each) => each.id)])) {
      if (!catalog.state(id).working) continue;
      const { cwd, sandbox } = await catalog.settings(id).catch(() => ({ cwd: null, sandbox: null }));
      const real = cwd && sandbox?.mode !== 'read-only' && (await realpath(cwd).catch(() => null));
      if (real && isWithin(pathKey(real), root)) return { id, title: catalog.title(id) };
    }
    return null;
  }

  private async readDefaults(): Promise<void> {
    try {
      this.defaults = await this.newThreads.defaults(this.key);
      this.notices = [];
    } catch (error) {
      this.notices = [messageOf(error)];
    }
  }
}
