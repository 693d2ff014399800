// Turns a waiting task into a thread, once. Its entry keeps the prompt until the thread is known to have it.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isLocked, withLock } from '../../base/disk/lock';
import { messageOf } from '../../base/log';
import { findBranch, findTarget } from '../../git/branch/target';
import { findCommit } from '../../git/checkout';
import { type Entry, titleOfEntry, waits } from '../../model/backlog/entry';
import { usersPartOf } from '../../model/forks/landing';
import type { Launched } from '../actions/starting/launch';
import { taskActions } from '../actions/starting/task';
import type { LandingQueues } from '../landing/landingQueues';
import { lockFor } from '../landing/targetMove';
import type { Outbox } from '../messages/outbox';
import type { Backlogs } from '../tasks/backlogs';
import { FootingError, type FootingParts, footingOn } from '../tasks/branch/footing';

/** After this many starts that came to nothing, a task waits for the user. */
const MOST_FAULTS = 3;

export type StartParts = Parameters<typeof taskActions>[0] &
  FootingParts & { backlogs: Backlogs; outbox: Outbox; queues: LandingQueues; storage: string };

/** Whoever launches a task holds this, as a process id can pass to another program. */
const lockOf = ({ storage }: StartParts, id: string): Promise<string> => lockFor(storage, id, 'start');

export const isLaunching = async (parts: StartParts, id: string): Promise<boolean> => isLocked(await lockOf(parts, id));

function afterFault({ faults }: Entry, reason: string, isFinal = false): Partial<Entry> {
  const stage =
    isFinal || faults + 1 >= MOST_FAULTS ? ({ type: 'failed', reason } as const) : ({ type: 'waiting' } as const);
  return { stage, faults: faults + 1, startedAt: null };
}

async function launch(parts: StartParts, repository: string, entry: Entry, messageId: string): Promise<Launched<null>> {
  const { git, queues, registry } = parts;
  const { id, order } = entry;
  const { cwd } = order;
  const branch = order.base ? await findBranch(git, cwd, order.base) : null;
  const base = branch?.name ?? order.base;
  const own = await findCommit(git, cwd, base ?? 'HEAD');
  // A task whose pull request was merged has landed in the upstream only, from where the first update brings it.
  const tip = (branch && entry.after.length > 0 && (await findTarget(git, cwd, branch.name))?.onto.commit) || own;
  // It is tried first, so that no thread is made for work that cannot be put together.
  const below = tip && entry.after.length > 0 ? await footingOn(parts, { cwd, tip }, entry.after) : null;
  const isLacking = (other: string): boolean => tip !== own || Boolean(below?.after.some(({ id }) => id === other));
  const after = entry.after.filter((other) => isLacking(other) && registry.byId(other));
  const usersPart = (commit: string): string => usersPartOf(commit, queues.read(repository).landings);
  return taskActions(parts).startTask({ ...order, base, after, usersPart, entryId: id, messageId });
}

/**
 * Null if the entry is no longer as it was `seen`, or is being started elsewhere. If it rejects, the task waits again,
 * or `confirmStart` finds out what became of it. A start `byHand` is not tried again by itself.
 */
export async function startEntry(
  parts: StartParts,
  repository: string,
  seen: Entry,
  byHand = false,
): Promise<Launched<null> | null> {
  const { backlogs, registry } = parts;
  const { id } = seen;
  async function start(): Promise<Launched<null> | null> {
    const stage = { type: 'starting', pid: process.pid, messageId: randomUUID() } as const;
    const claim = (now: Entry): Partial<Entry> | false =>
      waits(now) && isDeepStrictEqual(now, seen) && { stage, isPaused: false, startedAt: Date.now() };
    if (!(await backlogs.amend(repository, id, claim))) return null;
    return launch(parts, repository, seen, stage.messageId).catch(async (error: unknown) => {
      const isFinal = byHand || error instanceof FootingError;
      if (!registry.byId(id)) await backlogs.amend(repository, id, (now) => afterFault(now, messageOf(error), isFinal));
      throw error;
    });
  }
  return withLock(await lockOf(parts, id), start, { retries: 0 }).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ELOCKED' ? null : Promise.reject(error),
  );
}

/** Ends a start: the thread has the prompt, or else what was made is taken away and the task waits again. */
export async function confirmStart(parts: StartParts, repository: string, id: string): Promise<void> {
  const { backlogs, catalog, lanes, launches, outbox, registry, sender, worktrees } = parts;
  if (await isLaunching(parts, id)) return;
  const entry = backlogs.read(repository).find((each) => each.id === id);
  if (entry?.stage.type !== 'starting') return;
  const { messageId, pid } = entry.stage;
  const end = (changes: (now: Entry) => Partial<Entry>): Promise<boolean> =>
    backlogs.amend(repository, id, (now) => isDeepStrictEqual(now.stage, entry.stage) && changes(now));
  const threadId = registry.byId(id)?.threadId;
  if (threadId && !(await lanes.run(threadId, () => launches.settle({ threadId, messageId, isAttempt: true })))) return;
  if (threadId && registry.byId(id)) {
    // The task stays, as the user has worked in it. The message's id makes this safe if the prompt is there after all.
    const isMissing =
      !outbox.get(messageId) && !outbox.marks(threadId).has(messageId) && !(await catalog.lastTurn(threadId));
    if (isMissing) await sender.submit('send', { ...entry.order, threadId, messageId });
    await end((now) => ({
      stage: { type: 'started' },
      isPaused: now.isPaused && now.landWhenGreen,
      order: { ...now.order, text: titleOfEntry(now), images: [] },
    }));
    return;
  }
  const recorded = new Set(registry.all().map(({ worktree }) => worktree.folder));
  for (const worktree of worktrees.abandoned(pid))
    if (worktree.repository === repository && !recorded.has(worktree.folder)) await worktrees.discard(worktree);
  await end((now) => afterFault(now, 'Codex or the keeper ended each time that it was starting.'));
}
