import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/log';
import { isActive } from '../model/forks/job';
import type { Drafts } from './storage/drafts';
import type { AllParts } from './wiring';

/** VS Code gives a closing window five seconds. The next one removes what is left of a spare worktree. */
const SPARES_MS = 2000;

/** Starts and ends what runs in the background, in a window and in a keeper alike. */
export class Lifecycle {
  private polling: NodeJS.Timeout | undefined;

  /** Reads only our own records. A keeper has no `drafts`. */
  constructor(
    private readonly parts: AllParts,
    private readonly drafts?: Drafts,
  ) {
    const { keepers, outbox, own, runs, warn } = parts;
    try {
      for (const records of [outbox, runs, keepers]) records.watch();
    } catch (error) {
      warn(`The outbox cannot be opened: ${messageOf(error)}`);
    }
    keepers.onDidChange.on(() => this.polling && queueMicrotask(() => void own.attach()));
  }

  /** An earlier window has left a message, a turn, a task that starts or waits, a commit, a landing, a pull request or a keeper. */
  get hasLeftovers(): boolean {
    const { backlogRunner, backlogViews, keepers, outbox, pulls, queueRunner, runs, workspace } = this.parts;
    this.parts.landingQueues.refresh();
    if (queueRunner.hasWork || pulls.following.hasOpen || backlogRunner.hasOpen || backlogViews.hasWaiting) return true;
    if (this.parts.spares.left().length > 0) return true;
    const isOpen = runs.open().length > 0 || this.parts.launches.left().length > 0 || this.parts.commits.hasCutOff;
    return outbox.threadIds().length > 0 || isOpen || keepers.local().some((keeper) => keeper.workspace === workspace);
  }

  /** Follows our own records, without which no set-up, check or landing is known. It is safe to repeat. */
  watchRecords(): void {
    const { account, agents, backlogs, jobs, landingQueues, records, sightings, warn } = this.parts;
    const ofTasks = [records.tasks, records.operations, records.pulls, records.hosting, jobs, landingQueues, backlogs];
    const stores = [...ofTasks, records.former, this.drafts, account, sightings, agents];
    try {
      for (const store of stores) store?.watch();
    } catch (error) {
      warn(`The records of worktrees and drafts cannot be opened: ${messageOf(error)}`);
    }
  }

  /** Starts following the files, the servers and the outbox. It is safe to repeat. */
  wake(): void {
    const { account, checks, home, isKeeper, jobRunner, outbox, reconciler, servers, timings, writers } = this.parts;
    if (this.polling) return;
    this.watchRecords();
    this.polling = setInterval(() => {
      void Promise.all([writers.check(), servers.discover()]);
      if (!isKeeper) for (const part of [this.parts.launches, this.parts.spares]) part.clearUp();
      void this.parts.commits.clearUp();
      void this.parts.pulls.following.poll();
      for (const part of [reconciler, checks, jobRunner, this.parts.queueRunner, this.parts.fixes, account])
        part.poll();
      this.parts.backlogRunner.poll();
    }, timings.pollMs).unref();
    this.parts.signIns.watch();
    // A keeper lists no threads.
    if (isKeeper) home.watchQueues();
    else home.watch();
    void servers.discover();
    this.parts.fixes.poll();
    this.parts.backlogRunner.poll();
    for (const id of outbox.threadIds()) void reconciler.look(id);
  }

  /**
   * Lets what is being written to Codex finish, so that closing leaves no message unconfirmed. If this window `hasActed`,
   * it also makes sure of a keeper for the work that waits. Any window does so for a backlog that nobody holds.
   */
  async handOver(hasActed: boolean): Promise<void> {
    const { checks, jobs, lanes, outbox, own, queueRunner, reconciler, runs, servers } = this.parts;
    reconciler.dispose();
    await Promise.all([lanes.drained(), checks.drained()]);
    const hasWork = queueRunner.hasWork || jobs.all().some(isActive) || outbox.all().length + runs.open().length > 0;
    if (own.isStarting || (hasActed && (hasWork || this.parts.pulls.following.isAwaited))) await servers.needKeeper();
    else await this.parts.backlogRunner.needKeeper();
  }

  /** Our own Codex ends first, so that whatever was in flight is recorded before the stores close. */
  async dispose(): Promise<void> {
    const { closeFiles, connections, home, keepers, lanes, outbox, own, reconciler, routes, runner, runs } = this.parts;
    clearInterval(this.polling);
    const spares = Promise.race([this.parts.spares.dispose(), sleep(SPARES_MS, null, { ref: false })]);
    await Promise.all([this.parts.backlogRunner.dispose(), spares]);
    reconciler.dispose();
    routes.dispose();
    this.parts.signIns.dispose();
    runs.stopListening();
    own.endUnwanted();
    const fixing = this.parts.fixes.dispose();
    await this.parts.pulls.following.dispose();
    await this.parts.queueRunner.dispose();
    await Promise.all([this.parts.commits.close(), this.parts.closeTasks(), connections.dispose(), runner.dispose()]);
    await Promise.all([lanes.drained(), fixing]);
    await Promise.all([
      closeFiles(),
      this.parts.agents.dispose(),
      this.parts.account.dispose(),
      this.parts.sightings.dispose(),
    ]);
    await Promise.all(
      [outbox, runs, keepers, home, this.parts.launches, this.parts.landingQueues, this.parts.backlogs].map((part) =>
        part.dispose(),
      ),
    );
  }
}
