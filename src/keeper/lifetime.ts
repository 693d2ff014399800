import { setTimeout as sleep } from 'node:timers/promises';
import { type Log, messageOf } from '../base/log';
import type { AppServer } from '../codex/appServer/appServer';
import type { Job } from '../model/forks/job';
import type { BacklogRunner } from '../threads/backlog/backlogRunner';
import type { Pulls } from '../threads/landing/pulls/pulls';
import type { QueueRunner } from '../threads/landing/queueRunner';
import type { Runs } from '../threads/live/runs';
import type { Connections } from '../threads/live/servers/connections';
import type { Endings } from '../threads/live/servers/endings';
import type { OwnServers } from '../threads/live/servers/ownServers';
import type { Timings } from '../threads/live/timings';
import type { Outbox } from '../threads/messages/outbox';
import type { Reconciler } from '../threads/messages/reconciler';
import type { Catalog } from '../threads/status/catalog';
import type { Backlogs } from '../threads/tasks/backlogs';
import type { Fixes } from '../threads/tasks/fixing/fixes';
import type { Checks } from '../threads/tasks/jobs/checks';
import type { Jobs } from '../threads/tasks/jobs/jobs';
import type { Host } from './host';

interface Parts {
  backlogRunner: BacklogRunner;
  backlogs: Backlogs;
  catalog: Catalog;
  checks: Checks;
  connections: Connections;
  endings: Endings;
  fixes: Fixes;
  jobs: Jobs;
  log: Log;
  outbox: Outbox;
  own: OwnServers;
  pulls: Pulls;
  queueRunner: QueueRunner;
  reconciler: Reconciler;
  runs: Runs;
  timings: Timings;
  workspace: string;
}

/** A keeper that has been replaced starts no more. */
function hasJobs({ checks, fixes, jobs, own, queueRunner, workspace }: Parts): boolean {
  const isMine = ({ stage, workspace: of }: Job): boolean =>
    stage.type === 'running'
      ? stage.pid === process.pid
      : stage.type === 'waiting' && of === workspace && !own.isRetired;
  return checks.isPending || fixes.isPending || queueRunner.hasWork || jobs.all().some(isMine);
}

/** `unanswered`: all that is left waits for the user. */
function workLeft(parts: Parts): 'some' | 'unanswered' | 'none' {
  const { catalog, connections, outbox, reconciler, runs } = parts;
  if (hasJobs(parts) || parts.backlogRunner.work === 'now') return 'some';
  if (parts.pulls.following.isAwaited && !parts.own.isRetired) return 'some';
  const ids = [...new Set([...connections.loaded.keys(), ...outbox.threadIds()])].filter((id) =>
    reconciler.concerns(id),
  );
  const kinds = ids.map((id) => {
    const { status, working, queue, lastTurn } = catalog.state(id);
    const on = connections.loaded.get(id);
    if (status === 'needsYou') return 'unanswered';
    const inFlight = outbox.of(id).some(({ stage }) => stage.state === 'sending' || stage.state === 'accepted');
    const moving = (queue.moving || inFlight) && !outbox.hasNewer(id);
    const goalIsDue = runs.of(id)?.goalWaits && lastTurn === 'completed';
    const underWay = on && (working || on.active || moving || goalIsDue || runs.of(id)?.commands);
    return underWay || queue.resumeAt !== null || queue.hold?.type === 'exec' || queue.due === 'afterSetup'
      ? 'some'
      : 'none';
  });
  return (['some', 'unanswered'] as const).find((kind) => kinds.includes(kind)) ?? 'none';
}

/** Gives a function to be called at each poll, which says why the keeper is no longer needed, if it is not. */
function reasonToExit(parts: Parts, host: Host): () => string | null {
  const { connections, own, timings } = parts;
  // The wall clock, because a day includes the time for which the machine sleeps.
  let [neededAt, workedAt] = [Date.now(), Date.now()];
  let wasNeeded = false;
  return () => {
    const [now, work, window] = [Date.now(), workLeft(parts), host.hasWindow()];
    // No window brings new work to a keeper that has been replaced, except for a thread that it still has.
    const spent = own.isRetired && ![...connections.loaded.values()].some((on) => on.server.transport.isChild);
    const needed = work !== 'none' || (window && !spent);
    // The need can have ended just before this look, and a window may still have a request on its way.
    if (needed || wasNeeded || now < neededAt) neededAt = now;
    wasNeeded = needed;
    if (work !== 'unanswered' || window) workedAt = now;
    if (now - workedAt >= timings.unansweredMs - timings.pollMs) return 'nobody has answered Codex';
    const patience = spent || !(host.isServing || own.isStarting) ? timings.pollMs : timings.keeperIdleMs;
    return !needed && now - neededAt >= patience ? 'there is nothing to do' : null;
  };
}

/**
 * Calls `exit`, with the reason, when the keeper is no longer needed. Windows start no work until that has ended. For a
 * task that waits for a time, the keeper stays and only its server ends.
 */
export async function whenNeedless(parts: Parts, host: Host, exit: (reason: string) => Promise<void>): Promise<never> {
  const { backlogRunner, backlogs, connections, endings, log, outbox, own, timings } = parts;
  const reasonNow = reasonToExit(parts, host);
  const server = (): AppServer | null => connections.find((_origin, { transport }) => transport.isChild);
  let isWaiting = false;
  async function exitUnlessUsed(isStarting: boolean): Promise<void> {
    if (isStarting && !isWaiting) log.info('The keeper stays, as a window is starting work.');
    isWaiting = isStarting;
    if (isStarting) return;
    // A window may have finished starting work a moment ago.
    await server()?.caughtUp();
    outbox.refresh();
    // A change is announced a moment after it has been read.
    await Promise.resolve(backlogs.all());
    const [reason, idle] = [reasonNow(), server()];
    if (reason && backlogRunner.work === 'none') await exit(reason);
    else if (reason && idle) {
      log.info('The keeper ends its server, and waits for the time of a task.');
      await connections.close(idle);
    }
  }
  async function look(): Promise<void> {
    if (reasonNow() && (server() || backlogRunner.work === 'none')) await endings.decide(exitUnlessUsed);
    else if (host.isServing && !server()) own.get().catch(() => {});
  }
  for (;;) {
    await sleep(timings.pollMs);
    await look().catch((error: unknown) => log.warn(messageOf(error)));
  }
}
