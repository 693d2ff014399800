import { messageOf } from '../../base/log';
import { isActive } from '../../model/forks/job';
import { isQueued } from '../../model/forks/landing';
import type { Answer, UserRequest } from '../../model/thread/request';
import type { FolderGuard } from '../changes/folderGuard';
import type { Landings } from '../landing/landings';
import type { Agents } from '../live/agents';
import type { Outbox } from '../messages/outbox';
import type { Fixes } from '../tasks/fixing/fixes';
import type { Jobs } from '../tasks/jobs/jobs';
import type { Registry } from '../tasks/registry';
import type { TaskProcesses } from '../tasks/worktrees/taskProcesses';
import type { HeadlessRuns } from './forks/headless';
import { type StopParts, stopper } from './stop';

type Parts = StopParts & {
  agents: Agents;
  registry: Registry;
  fixes: Fixes;
  guard: FolderGuard;
  jobs: Jobs;
  landings: Landings;
  outbox: Outbox;
  processes: TaskProcesses;
  warn(text: string): void;
};

/** What can be done to a running turn. None of it waits in the thread's lane. */
export interface TurnActions {
  /**
   * Ends the turn, its commands, sub-agents, set-up, check, commit and landing, and pauses its goal. It waits to see the
   * turn end, and then stops the threads that this one has started.
   */
  stop(threadId: string): Promise<void>;
  /** The threads with a turn or a command that can be stopped from here, or with work that would begin unasked. */
  atWork(): Promise<string[]>;
  /** Stops those, and turns Resume at Reset off. It tries every one before it throws. */
  stopAll(threadIds: string[]): Promise<void>;
  requests(threadId: string): UserRequest[];
  answer(threadId: string, requestId: string, answer: Answer): void;
}

export function turnActions(parts: Parts, headless: HeadlessRuns): TurnActions {
  const { catalog, connections, registry, guard, jobs, outbox, processes, queue, routes, runs, servers, sessions } =
    parts;
  const { stop, stopTheRest } = stopper(parts, headless);

  /** A full disk must not keep Stop from ending the turn, which then ends the fixing too. */
  const stopFixing = (threadId: string): Promise<void> => parts.fixes.stop(threadId).catch(() => {});

  async function stopCommit(threadId: string): Promise<void> {
    // First, so that the end of the landing's own commit is not taken for a hook's refusal.
    await parts.landings.cancel(threadId);
    const folder = registry.taskOf(threadId)?.worktree.folder;
    if (folder && guard.isChanging(folder)) await processes.end(folder, 'commit');
  }

  /** The tasks for which a set-up, an action or a hook has something running. */
  async function withProcesses(): Promise<string[]> {
    const tasks = registry.all().filter(({ last }) => !last);
    const busy = await processes.busy(tasks.map(({ worktree }) => worktree.folder));
    return tasks.flatMap(({ threadId, worktree }) => (busy.includes(worktree.folder) ? threadId : []));
  }

  async function stopWhole(threadId: string): Promise<void> {
    await Promise.all([jobs.cancel(threadId), stopFixing(threadId), parts.landings.cancel(threadId)]);
    await jobs.cancel(threadId, 'app');
    const folder = registry.taskOf(threadId)?.worktree.folder;
    await Promise.all([stopInCodex(threadId), folder && processes.end(folder)]);
  }

  async function stopInCodex(threadId: string): Promise<void> {
    if (outbox.options(threadId).resumesAtReset) await queue.resumeAtReset(threadId, false);
    if (catalog.state(threadId).queue.hold?.type === 'exec') await queue.pause(threadId);
    if (connections.loaded.has(threadId) || sessions.headless.has(threadId)) await stop(threadId);
    // With no turn running, this ends the commands that earlier turns have left.
    if (connections.loaded.has(threadId)) await stop(threadId);
  }

  /** A landing is the user's own choice, so it goes on. */
  async function stopStarted(threadId: string): Promise<void> {
    parts.agents.refresh();
    const stopOne = async (id: string): Promise<void> => {
      await Promise.all([stop(id), jobs.cancel(id), stopFixing(id)]).finally(() => stopStarted(id));
    };
    await Promise.all(catalog.startedBy(threadId).map(stopOne));
  }

  return {
    async stop(threadId) {
      const own = [stop(threadId), jobs.cancel(threadId), stopCommit(threadId), stopFixing(threadId)];
      await Promise.all(own).finally(() => stopStarted(threadId));
    },

    async atWork() {
      await servers.discover();
      await Promise.all([...connections.loaded.keys()].map((id) => routes.follow(id).catch(() => {})));
      const withJobs = [
        ...jobs.all().flatMap((job) => (isActive(job) && job.kind !== 'early' ? job.threadId : [])),
        ...(await withProcesses()),
        ...parts.landings.all().flatMap(({ threadId, landing }) => (isQueued(landing) ? threadId : [])),
      ];
      const ids = new Set([...connections.loaded.keys(), ...sessions.headless, ...outbox.threadIds(), ...withJobs]);
      return [...ids].filter((id) => {
        const { working, queue } = catalog.state(id);
        const session = sessions.live(id);
        const commands = session?.backgroundCommands.length || runs.of(id)?.commands;
        const reachable = connections.loaded.has(id) || sessions.headless.has(id);
        const beginsLater = queue.resumeAt !== null || queue.hold?.type === 'exec' || withJobs.includes(id);
        return (
          (reachable && (working || queue.moving || commands || session?.goal?.status === 'active')) || beginsLater
        );
      });
    },

    async stopAll(threadIds) {
      const results = await Promise.allSettled(threadIds.map(stopWhole));
      const faults = results.flatMap((result, index) =>
        result.status === 'rejected' ? `“${catalog.title(threadIds[index] ?? '')}”: ${messageOf(result.reason)}` : [],
      );
      if (faults.length > 0) throw new Error(`Not every thread was stopped. ${faults.join(' ')}`);
    },

    requests: (threadId) => catalog.requests(threadId),

    answer(shownOn, requestId, answer) {
      const threadId = catalog.requests(shownOn).find(({ id }) => id === requestId)?.from?.id ?? shownOn;
      sessions.of(threadId).answer(requestId, answer);
      // Codex ends only the turn.
      if ('choice' in answer && answer.choice === 'cancel')
        Promise.all([stopTheRest(threadId), stopStarted(threadId)]).catch((error: unknown) =>
          parts.warn(messageOf(error)),
        );
      const forSession = 'choice' in answer && answer.choice === 'acceptForSession';
      if (forSession && catalog.state(threadId).holder !== 'daemon')
        sessions.of(threadId).approved = runs.set(threadId, { hasState: true });
      sessions.onDidChange.fire(threadId);
    },
  };
}
