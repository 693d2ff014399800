// What a rewind would do, found without changing anything.

import fs from 'node:fs/promises';
import { type Log, messageOf } from '../../../base/log';
import { plural } from '../../../base/words/plural';
import { findCheckout } from '../../../git/checkout';
import { type Git, NoRepositoryError } from '../../../git/git';
import { nameFor } from '../../../git/store/store';
import { doubtWords, type RewindPreview } from '../../../model/forks/rewind';
import type { Change } from '../../../model/forks/snapshot';
import { checkId } from '../../../model/thread/id';
import { titleOf } from '../../../model/thread/prompt';
import type { Turn } from '../../../model/transcript/transcript';
import type { RolloutHome } from '../../../rollouts/rolloutHome';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Rewinds } from '../../changes/rewinds';
import { turnsReversal } from '../../changes/turnsReversal';
import { UndoHistory } from '../../changes/undoHistory';
import type { Routes } from '../../live/routes';
import type { Runs } from '../../live/runs';
import type { Sessions } from '../../live/sessions';
import type { Outbox } from '../../messages/outbox';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Saves } from '../../snapshots/saves';
import type { SnapshotRecorder } from '../../snapshots/snapshotRecorder';
import type { Snapshots } from '../../snapshots/snapshots';
import { turnsFrom } from '../../snapshots/turnsFrom';
import type { Catalog } from '../../status/catalog';
import type { Transcripts } from '../../status/transcripts';

export interface SurveyParts {
  catalog: Catalog;
  git: Git;
  guard: FolderGuard;
  home: RolloutHome;
  log: Log;
  outbox: Outbox;
  recorder: SnapshotRecorder;
  records: FileRecords;
  rewinds: Rewinds;
  routes: Routes;
  runs: Runs;
  saves: Saves;
  sessions: Sessions;
  snapshots: Snapshots;
  transcripts: Transcripts;
}

const HELD_ELSEWHERE = 'Another Codex process holds this thread, and only that one could rewind it.';
const OLD_FORMAT = 'This thread is stored in an older format, which Codex cannot rewind.';
const AT_REVIEW = 'Codex cannot rewind a thread to just before a review.';
const NO_REPOSITORY = 'The folder is in no Git repository, so there are no snapshots and its files stay as they are.';

/** The turns that would go, and the checkout in which the thread works. Outside Git there is no `store`. */
export async function survey(
  parts: SurveyParts,
  threadId: string,
  typedTurnId: string,
): Promise<{ turns: Turn[]; keptTurnId: string | null; root: string; store: string | null }> {
  const turnId = checkId(typedTurnId, 'turn id');
  const cwd = (await parts.routes.runnableSettings(threadId)).cwd ?? '';
  const found = await turnsFrom(parts.transcripts, threadId, turnId);
  if (!found) throw new Error(`The thread has no turn ${turnId}, so nothing was rewound.`);
  const checkout = await findCheckout(parts.git, cwd).catch((error: unknown) =>
    error instanceof NoRepositoryError ? null : Promise.reject(error),
  );
  return {
    ...found,
    root: checkout?.root ?? (await fs.realpath(cwd)),
    store: checkout && nameFor(checkout.repository),
  };
}

/** Why Codex cannot drop the thread's turns in place. */
export async function obstacleTo(
  { home, routes }: SurveyParts,
  threadId: string,
  turnId: string,
): Promise<string | null> {
  const { paginated, isReview } = (await home.revertFacts(threadId, turnId)) ?? {};
  if (!paginated || isReview) return paginated ? AT_REVIEW : OLD_FORMAT;
  const route = await routes.find(threadId);
  return route && route.type !== 'live' ? HELD_ELSEWHERE : null;
}

/** The thread's own turn and its sub-agents are the rewind's to stop. */
export function requireOthersIdle({ catalog, guard }: SurveyParts, threadId: string, root: string): Promise<void> {
  return guard.requireIdle(root, 'rewinding its files', (id) => !catalog.lineage(id).includes(threadId));
}

/** `writes` lead from the files as they are now. */
export async function previewRewind(
  parts: SurveyParts,
  threadId: string,
  turnId: string,
  unsaved: string[],
): Promise<{ preview: RewindPreview; store: string | null; writes: Change[] }> {
  const { outbox, records, runs, saves, sessions, snapshots } = parts;
  const { turns, root, store } = await survey(parts, threadId, turnId);
  const { reversal, doubts } = await turnsReversal(parts, threadId, turns, { root, store });
  const history =
    store && new UndoHistory(snapshots.store(store), root, { steps: [], async save() {} }, saves.unsaved(unsaved));
  const { writes, conflicts } = history
    ? await history.plan(reversal.changes, reversal.known)
    : { writes: [], conflicts: [] };
  const waiting = outbox.of(threadId).filter(({ stage }) => stage.state === 'queued' || stage.state === 'held').length;
  const commands = sessions.live(threadId)?.backgroundCommands.length || runs.of(threadId)?.commands || 0;
  const inherited = turns.some((turn) => turn.inherited) && writes.length > 0;
  const busy = writes.length > 0 && (await requireOthersIdle(parts, threadId, root).catch(messageOf));
  const notes = [
    busy,
    inherited &&
      (records.tasks.get(threadId)
        ? "Taking back the changes of inherited turns becomes part of this worktree's own work."
        : 'Some of these turns are inherited. The source keeps them, but shares the files.'),
    waiting > 0 && `${plural(waiting, 'waiting message')} will be held.`,
    commands > 0 && `Rewinding the conversation ends ${plural(commands, 'command')} still running.`,
    ...(store ? doubtWords(doubts) : [NO_REPOSITORY]),
  ];
  const preview: RewindPreview = {
    turnId: turns[0]?.id ?? turnId,
    turns: turns.map(({ id, items }) => ({
      id,
      prompt: titleOf(items.find((item) => item.type === 'user')?.text ?? ''),
    })),
    files: writes
      .map(
        ({ path, before, after }) =>
          ({
            path,
            kind: after ? (before ? 'update' : 'add') : 'delete',
            unknown: reversal.unknown.includes(path),
          }) as const,
      )
      .sort((a, b) => a.path.localeCompare(b.path)),
    left: [...conflicts, ...reversal.conflicts].map(({ path, reason }) => ({ path, reason })),
    notes: notes.filter((note): note is string => Boolean(note)),
    obstacle: await obstacleTo(parts, threadId, turns[0]?.id ?? turnId),
  };
  return { preview, store, writes };
}
