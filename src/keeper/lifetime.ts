import type { Job } from '../model/forks/job';
import type { Runs } from '../threads/live/runs';
import type { Connections } from '../threads/live/servers/connections';
import type { OwnServers } from '../threads/live/servers/ownServers';
import type { Timings } from '../threads/live/timings';
import type { Outbox } from '../threads/messages/outbox';
import type { Reconciler } from '../threads/messages/reconciler';
import type { Catalog } from '../threads/status/catalog';
import type { Checks } from '../threads/tasks/jobs/checks';
import type { Jobs } from '../threads/tasks/jobs/jobs';
import type { Host } from './host';

interface Parts {
  catalog: Catalog;
  checks: Checks;
  connections: Connections;
  jobs: Jobs;
  outbox: Outbox;
  own: OwnServers;
  reconciler: Reconciler;
  runs: Runs;
  timings: Timings;
  workspace: string;
}

/** A keeper that has been replaced starts no more. */
function hasJobs({ checks, jobs, own, workspace }: Parts): boolean {
  const isMine = ({ stage, workspace: of }: Job): boolean =>
    stage.type === 'running'
      ? stage.pid === process.pid
      : stage.type === 'waiting' && of === workspace && !own.isRetired;
  return checks.isPending || jobs.all().some(isMine);
}

/** `unanswered`: all that is left waits for the user. */
function workLeft(parts: Parts): 'some' | 'unanswered' | 'none' {
  const { catalog, connections, outbox, reconciler, runs } = parts;
  if (hasJobs(parts)) return 'some';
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

/** Resolves, with the reason, when the keeper is no longer needed. */
export function whenNeedless(parts: Parts, host: Host): Promise<string> {
  const { connections, own, timings } = parts;
  // The wall clock, because a day includes the time for which the machine sleeps.
  let [neededAt, workedAt] = [Date.now(), Date.now()];
  let wasNeeded = false;
  return new Promise((resolve) => {
    setInterval(() => {
      const [now, work, window] = [Date.now(), workLeft(parts), host.hasWindow()];
      // No window brings new work to a keeper that has been replaced, except for a thread that it still has.
      const spent = own.isRetired && ![...connections.loaded.values()].some((on) => on.server.transport.isChild);
      const needed = work !== 'none' || (window && !spent);
      // The need can have ended just before this look, and a window may still have a request on its way.
      if (needed || wasNeeded || now < neededAt) neededAt = now;
      wasNeeded = needed;
      if (work !== 'unanswered' || window) workedAt = now;
      if (now - workedAt >= timings.unansweredMs - timings.pollMs) resolve('nobody has answered Codex');
      const patience = spent || !(host.isServing || own.isStarting) ? timings.pollMs : timings.keeperIdleMs;
      if (!needed && now - neededAt >= patience) resolve('there is nothing to do');
      else if (host.isServing && !connections.find((_origin, server) => server.transport.isChild))
        own.get().catch(() => {});
    }, timings.pollMs);
  });
}
