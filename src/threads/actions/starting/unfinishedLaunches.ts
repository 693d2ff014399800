import { exists } from '../../../base/disk/userPath';
import type { Lanes } from '../../../base/lanes';
import { messageOf } from '../../../base/log';
import { processExists } from '../../../base/process/processExists';
import type { RolloutHome } from '../../../rollouts/rolloutHome';
import type { Operations } from '../../changes/operations';
import type { Servers } from '../../live/servers/servers';
import type { Outbox } from '../../messages/outbox';
import type { Settlement } from '../../messages/settlement';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Catalog } from '../../status/catalog';
import { LAUNCH, type Launch } from '../../storage/formats';
import { RecordStore } from '../../storage/recordStore';
import type { Jobs } from '../../tasks/jobs/jobs';
import type { Registry } from '../../tasks/registry';
import type { Standings } from '../../tasks/state/standings';
import type { Worktrees } from '../../tasks/worktrees/worktrees';

interface Parts {
  catalog: Catalog;
  registry: Registry;
  home: RolloutHome;
  jobs: Jobs;
  lanes: Lanes;
  operations: Operations;
  outbox: Outbox;
  records: FileRecords;
  servers: Servers;
  settlement: Settlement;
  standings: Standings;
  warn(text: string): void;
  workspace: string;
  worktrees: Worktrees;
}

/**
 * The threads that have a worktree and still wait for their first prompt. If their window is killed meanwhile, the
 * workspace's next window takes them away, since the prompt is still with whoever asked.
 */
export class UnfinishedLaunches {
  private readonly store: RecordStore<Launch>;
  /** The threads that are being looked at, and those that could not be removed. */
  private readonly inHand = new Set<string>();

  constructor(
    private readonly parts: Parts,
    private readonly options: { storage: string; trusted(): boolean },
  ) {
    this.store = new RecordStore(options.storage, LAUNCH, parts.warn);
  }

  async begin(launch: Omit<Launch, 'window' | 'workspace'>): Promise<void> {
    await this.store.update(launch.threadId, () => ({
      ...launch,
      window: process.pid,
      workspace: this.parts.workspace,
    }));
  }

  /** A record that cannot be removed is dropped when it is next found. */
  async end(threadId: string): Promise<void> {
    if (this.store.get(threadId)) await this.store.update(threadId, () => null).catch(() => {});
  }

  /** Removes our records of the thread. */
  async forget(threadId: string): Promise<void> {
    const { jobs, records } = this.parts;
    const job = jobs.read('setup', threadId);
    if (job) await jobs.change(job, null);
    await records.tasks.update(threadId, () => null);
    await this.end(threadId);
  }

  /** A task with no prompt is nothing but a folder. */
  async abandon(threadId: string): Promise<void> {
    const { home, jobs, records, servers, worktrees } = this.parts;
    const worktree = records.tasks.get(threadId)?.worktree;
    await jobs.cancel(threadId).catch(() => {});
    if (worktree) await worktrees.discard(worktree);
    if ((await home.lookup(threadId))?.archived === false)
      await (await servers.for(threadId)).setArchived(threadId, true);
    await this.forget(threadId);
  }

  /** Those of this workspace whose window has gone. */
  left(): Launch[] {
    this.store.refresh();
    return this.store.values().filter((each) => each.workspace === this.parts.workspace && !processExists(each.window));
  }

  /** Call it at each poll, as a prompt's fate can take a few to be known. */
  clearUp(): void {
    const { lanes, warn } = this.parts;
    for (const launch of this.options.trusted() ? this.left() : []) {
      const { threadId } = launch;
      if (this.inHand.has(threadId)) continue;
      this.inHand.add(threadId);
      lanes
        .run(threadId, () => this.settle(launch))
        .then(
          () => this.inHand.delete(threadId),
          (error: unknown) => warn(`A task whose start was cut off could not be removed: ${messageOf(error)}`),
        );
    }
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  /** Somebody can have worked in the folder since its window was killed. */
  private async hasEdits(threadId: string): Promise<boolean> {
    const task = this.parts.records.tasks.get(threadId);
    if (!task || !(await exists(task.worktree.folder, 'folder'))) return false;
    const update = this.parts.operations.of(task, 'update').at(-1);
    if (update) return update.state === 'applied' && (await this.parts.standings.of(task)).changes.length > 0;
    return (await this.parts.registry.filesOf(task)).tree !== task.base.tree;
  }

  /** Keeps the task or takes it away. False while the prompt's fate is not known. Run it in the thread's lane. */
  async settle({ threadId, messageId, isAttempt }: Omit<Launch, 'window' | 'workspace'>): Promise<boolean> {
    const { catalog, outbox, settlement } = this.parts;
    outbox.refresh();
    if (outbox.get(messageId)) await settlement.refresh(threadId);
    const message = outbox.get(messageId);
    const state = message?.stage.state;
    if (state === 'sending' || state === 'accepted') return false;
    const last = await catalog.lastTurn(threadId);
    const isUsed = (last && !last.inherited) || outbox.of(threadId).some(({ id }) => id !== messageId);
    const isKept = message && !(isAttempt && (state === 'notSent' || state === 'unconfirmed'));
    if (isUsed || isKept || (await this.hasEdits(threadId))) return this.end(threadId).then(() => true);
    // The killed window's own server takes a moment to let go.
    if (catalog.state(threadId).holder === 'otherProcess') return false;
    if (message && !(await outbox.discard(message))) return false;
    await this.abandon(threadId);
    return true;
  }
}
