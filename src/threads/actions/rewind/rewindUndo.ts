// Takes a thread's last rewind back.

import type { MergePlan } from '../../../git/store/merge';
import { isActive } from '../../../model/forks/job';
import type { Rewind } from '../../../model/forks/rewind';
import { type Change, someOf } from '../../../model/forks/snapshot';
import type { Turn } from '../../../model/transcript/transcript';
import { turnsReversal } from '../../changes/turnsReversal';
import { NOTHING } from '../../changes/undoHistory';
import { turnsFrom } from '../../snapshots/turnsFrom';
import type { Jobs } from '../../tasks/jobs/jobs';
import type { Registry } from '../../tasks/registry';
import type { Seen } from '../../tasks/review/seen';
import type { ArchiveActions } from '../archive';
import type { SurveyParts } from './rewindSurvey';

type Parts = SurveyParts & { registry: Registry; jobs: Jobs; seen: Seen; warn(text: string): void };

/** `threadId` is the thread to go on in, and `wholeId` the one that has the whole history, if that is another. */
export interface Rewound extends MergePlan {
  threadId: string;
  wholeId: string | null;
}

/** Gives one thread's worktree, its check and what was reviewed of it to another in the same folder. It is safe to repeat. */
export async function handOverTask({ registry, jobs, seen }: Parts, from: string, to: string): Promise<void> {
  const check = registry.taskOf(from) && jobs.read('check', from);
  if (check) {
    const { id: _, ...result } = check;
    await jobs.request({ ...result, threadId: to, stage: isActive(check) ? { type: 'waiting' } : check.stage });
    await jobs.change(check, null);
  }
  await seen.handOver(from, to);
  await registry.handOver(from, to);
}

/**
 * What takes out the turns that the thread has had since the rewind, which the whole history does not have. No preview
 * comes first, so only what is known to be theirs goes. Their snapshots keep it.
 */
async function laterAttempt(parts: Parts, threadId: string, rewind: Rewind): Promise<Change[]> {
  const later: Turn[] = [];
  for (const turn of await parts.transcripts.read(threadId)) {
    const end = (await parts.recorder.filesOf(threadId, turn.id))?.end;
    if (end && rewind.step && end.at > rewind.step.at) later.push(turn);
  }
  const { reversal } = await turnsReversal(parts, threadId, later, rewind, (author) => author === 'turn');
  if (reversal.unknown.length > 0)
    parts.warn(`It is not known who changed ${someOf(reversal.unknown)} since the rewind, so those changes stay.`);
  return reversal.changes;
}

/** Use it inside `FolderGuard`. */
export async function takeBack(
  parts: Parts,
  actions: ArchiveActions,
  threadId: string,
  unsaved: string[],
): Promise<Rewound> {
  const { catalog, registry, home, rewinds, transcripts } = parts;
  const rewind = rewinds.require(threadId);
  const { conversation, root, step, turnIds, wholeId } = rewind;
  await rewinds.amend(threadId, { stage: 'undoing' });
  const whole = wholeId ? await home.lookup(wholeId) : null;
  const isIntact = conversation !== 'fork' && (await turnsFrom(transcripts, threadId, turnIds[0] ?? '')) !== null;
  const next = whole && !isIntact ? whole.id : threadId;
  const history = rewinds.historyOf(threadId, unsaved);
  const first = history?.last && next !== threadId ? await laterAttempt(parts, threadId, rewind) : [];
  const merge = history?.last ? await history.undo(history.last, first) : NOTHING;
  if (wholeId && !whole && !isIntact)
    parts.warn('The thread that had the whole history has been deleted, so its turns cannot come back.');
  if (!history && step) parts.warn(`The checkout ${root} has gone, so no file was restored.`);
  // A backup is only in the way if nothing was dropped.
  if (whole && (next === whole.id || !whole.lastTurnStatus)) await actions.setArchived(whole.id, next !== whole.id);
  // An earlier Undo may have given the worktree to another backup.
  const fork = registry.taskAt(root);
  const holder = fork?.last ? undefined : fork?.threadId;
  const isOurs = holder === threadId || catalog.threads.get(holder ?? '')?.forkedFromId === threadId;
  if (holder && isOurs && next !== threadId && next !== holder) {
    const title = catalog.title(holder);
    if (conversation === 'revert') await actions.rename(next, title);
    await handOverTask(parts, holder, next);
    if (conversation === 'revert') await actions.rename(holder, `Rewound: ${title}`);
  } else if (!holder) await parts.seen.handOver(threadId, next);
  if (!history?.last) await rewinds.amend(threadId, null);
  return { ...merge, threadId: next, wholeId: null };
}
