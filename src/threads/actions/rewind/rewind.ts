import type { Lanes } from '../../../base/lanes';
import { messageOf } from '../../../base/log';
import { RefusedError } from '../../../codex/errors';
import type { MergePlan } from '../../../git/store/merge';
import { isCutOff, type Rewind, rewindState } from '../../../model/forks/rewind';
import { openConflicts } from '../../../model/forks/undoStep';
import type { Turn } from '../../../model/transcript/transcript';
import type { FolderGuard } from '../../changes/folderGuard';
import { resolveIn } from '../../changes/resolution';
import { type LeaveOut, leavingOut, without } from '../../changes/reversal';
import { turnsReversal } from '../../changes/turnsReversal';
import { NOTHING } from '../../changes/undoHistory';
import { turnsFrom } from '../../snapshots/turnsFrom';
import type { Jobs } from '../../tasks/jobs/jobs';
import type { Registry } from '../../tasks/registry';
import type { Seen } from '../../tasks/review/seen';
import type { Inspections } from '../../tasks/state/inspections';
import type { ArchiveActions } from '../archive';
import type { ForkActions } from '../forks/fork';
import { type LoadParts, loadQuietly } from '../loadQuietly';
import type { Stopper } from '../stop';
import { type PromptParts, returnPrompt } from './promptReturn';
import { obstacleTo, previewRewind, requireOthersIdle, type SurveyParts, survey } from './rewindSurvey';
import { handOverTask, type Rewound, takeBack } from './rewindUndo';

type Parts = SurveyParts &
  LoadParts &
  PromptParts & {
    registry: Registry;
    guard: FolderGuard;
    inspections: Inspections;
    jobs: Jobs;
    lanes: Lanes;
    seen: Seen;
  };

const GONE_ON = 'The thread has had another turn since';

export type { Rewound };

/** Codex cannot drop the turns in place. Nothing has been changed, and a fork can do without. */
export class CannotRevertError extends Error {
  constructor(readonly why: string) {
    super(`Nothing was rewound. ${why} It can be rewound in a fork instead.`);
  }
}

export interface RewindRequest {
  threadId: string;
  /** The first turn that goes. */
  turnId: string;
  files?: boolean;
  conversation?: boolean;
  /** Leaves the conversation whole, and goes on in a fork that ends before that turn. */
  inFork?: boolean;
  /** Agrees to stopping a turn that is running. */
  stop?: boolean;
  /** The last turn that the user has been shown. */
  lastTurnId?: string;
  /** Files that are to stay as they are. `true` means those whose changes are not all known to be the turns'. */
  leaveOut?: LeaveOut;
}

/** Takes a thread back to before one of its turns. `unsaved` holds the paths of files with unsaved changes. */
export interface RewindActions {
  previewRewind(threadId: string, turnId: string, unsaved: string[]): ReturnType<typeof previewRewind>;
  rewind(request: RewindRequest, unsaved: string[]): Promise<Rewound>;
  /** Restores the files. Each further call goes back one more rewind. */
  undoRewind(threadId: string, unsaved: string[]): Promise<Rewound>;
  /** Carries through what was cut off, or else tries the files that were left again. `leave` gives those up instead. */
  finishRewind(threadId: string, unsaved: string[], leave?: boolean): Promise<Rewound>;
}

export function rewindActions(parts: Parts, actions: ArchiveActions & ForkActions & Stopper): RewindActions {
  const { catalog, guard, home, inspections, jobs, lanes, outbox, queue, rewinds, routes, runs } = parts;
  const { settlement, transcripts } = parts;

  const requireLast = (threadId: string): Rewind => rewinds.require(threadId);

  /** Nothing that was meant for the old thread may run unasked, and a revert would start both a queue and a goal. */
  async function quieten(threadId: string): Promise<void> {
    if (outbox.options(threadId).resumesAtReset) await queue.resumeAtReset(threadId, false);
    await lanes.run(threadId, async () => {
      await settlement.refresh(threadId);
      await queue.holdAll(threadId, { type: 'paused', by: 'rewind' });
    });
    await actions.stopTheRest(threadId);
  }

  /** No turn can start meanwhile, in any window, so the backup has all that is dropped. */
  function alone<T>(
    threadId: string,
    site: Pick<Rewind, 'root' | 'store'>,
    doing: string,
    work: () => Promise<T>,
  ): Promise<T> {
    const counts = (id: string): boolean => site.store !== null || id === threadId;
    return lanes
      .run(threadId, () => guard.change(site.root, doing, work, counts))
      .finally(() => {
        // With the lock gone, what was left halfway reads as cut off.
        rewinds.onDidChange.fire(threadId);
        inspections.refresh(threadId);
      });
  }

  async function putFilesBack(threadId: string, fromId: string, turns: Turn[], unsaved: string[]): Promise<MergePlan> {
    const history = rewinds.historyOf(threadId, unsaved);
    if (!history) return NOTHING;
    if (history.last) return { ...(await history.finish()), conflicts: history.last.conflicts };
    const last = requireLast(threadId);
    const reversal = without((await turnsReversal(parts, fromId, turns, last)).reversal, last.givenUp ?? []);
    const { writes, conflicts } = await history.plan(reversal.changes, reversal.known);
    return history.commit({ writes, conflicts: [...conflicts, ...reversal.conflicts] }, {});
  }

  async function revert(threadId: string, turnId: string, lastTurnId: string | undefined): Promise<void> {
    const { server } = await loadQuietly(parts, threadId, 'rewind');
    // Another client does not ask our guard.
    if ((await catalog.lastTurn(threadId))?.id !== lastTurnId) throw new RefusedError(`${GONE_ON}.`);
    await queue.holdAll(threadId, { type: 'paused', by: 'rewind' });
    const title = catalog.title(threadId);
    // We are still subscribed after a refusal, although Codex has said that the thread was unloaded.
    await server.revert(threadId, turnId).finally(() => routes.find(threadId).catch(() => {}));
    await Promise.all([home.lookup(threadId), runs.set(threadId, { turn: null })]);
    // Its title was the prompt of a turn that has gone.
    if (catalog.title(threadId) !== title) await actions.rename(threadId, title).catch(() => {});
  }

  /** Codex cannot fork just before a review, because it records no start for that turn. */
  async function forkBefore(threadId: string, beforeTurnId: string, afterTurnId: string | null): Promise<string> {
    const isReview = (await home.revertFacts(threadId, beforeTurnId))?.isReview;
    return (await actions.fork(isReview && afterTurnId ? { threadId, afterTurnId } : { threadId, beforeTurnId }))
      .threadId;
  }

  /**
   * Each step first checks whether it is already done, so a rewind that was cut off can be run again. Dropping the
   * turns cannot be undone, so it comes last.
   */
  async function carryOut(threadId: string, unsaved: string[]): Promise<Rewound> {
    const { conversation, turnIds, wholeId: known } = requireLast(threadId);
    const [turnId = ''] = turnIds;
    const own = conversation === 'fork' ? null : await turnsFrom(transcripts, threadId, turnId);
    if (conversation === 'revert' && own && own.turns.at(-1)?.id !== turnIds.at(-1))
      throw new Error(`${GONE_ON}, so the rewind cannot be finished. Undo it, and rewind again.`);
    let wholeId = known;
    if (conversation === 'revert' && !wholeId) {
      wholeId = (await actions.fork({ threadId, name: `Before rewind: ${catalog.title(threadId)}` })).threadId;
      await rewinds.amend(threadId, { wholeId });
    }
    const fromId = own ? threadId : (wholeId ?? threadId);
    const turns =
      (own ?? (await turnsFrom(transcripts, fromId, turnId)))?.turns.filter(({ id }) => turnIds.includes(id)) ?? [];
    const merge = await putFilesBack(threadId, fromId, turns, unsaved);
    if (conversation === 'revert' && own) await revert(threadId, turnId, turnIds.at(-1));
    if (conversation === 'fork') await handOverTask(parts, fromId, threadId);
    if (wholeId && turns[0]) await returnPrompt(parts, wholeId, turns[0], threadId);
    await rewinds.amend(threadId, { stage: 'made' });
    return { ...merge, threadId, wholeId };
  }

  /** A rewind that fails before it has changed anything, or that Codex refuses, leaves nothing behind. */
  async function carryOutWhole(threadId: string, unsaved: string[]): Promise<Rewound> {
    return carryOut(threadId, unsaved).catch(async (error: unknown) => {
      const { conversation, step, wholeId } = requireLast(threadId);
      const isRefused = error instanceof RefusedError && conversation === 'revert' && wholeId !== null;
      if (!isRefused && (step || wholeId))
        throw new Error(`The rewind was cut off, and can be finished or undone. ${messageOf(error)}`, { cause: error });
      await takeBack(parts, actions, threadId, unsaved);
      throw isRefused ? new CannotRevertError(`Codex refused (${messageOf(error)}).`) : error;
    });
  }

  async function retryLeft(threadId: string, unsaved: string[], leave: boolean): Promise<Rewound> {
    const history = rewinds.historyOf(threadId, unsaved);
    const merge: MergePlan = { writes: [], conflicts: [] };
    if (leave) await rewinds.giveUp(threadId, history?.last?.conflicts.map(({ path }) => path) ?? []);
    for (const conflict of history?.last ? openConflicts(history.last) : []) {
      const { writes, conflicts } = history
        ? await resolveIn(history, conflict.path, leave ? 'mine' : 'again')
        : NOTHING;
      merge.writes.push(...writes);
      merge.conflicts.push(...conflicts);
    }
    const { stage, step, wholeId } = requireLast(threadId);
    if (stage === 'undoing' && (!step || !history)) await rewinds.amend(threadId, null);
    return { ...merge, threadId, wholeId };
  }

  return {
    previewRewind: (threadId, turnId, unsaved) => previewRewind(parts, threadId, turnId, unsaved),

    async rewind({ threadId, turnId, files = true, conversation = true, inFork, stop, lastTurnId, leaveOut }, unsaved) {
      if (!files && !conversation) throw new Error('Neither the files nor the conversation are to be rewound.');
      const { root, store: found, turns: seen } = await survey(parts, threadId, turnId);
      const site = { root, store: files ? found : null };
      const mode = conversation ? (inFork ? 'fork' : 'revert') : 'stay';
      const firstId = seen[0]?.id ?? turnId;
      if (!conversation && !found) throw new Error('The folder is in no Git repository, so it has no snapshots.');
      if (jobs.read('setup', threadId)) throw new Error('The worktree is not set up yet, so nothing was rewound.');
      const earlier = rewinds.last(threadId);
      if (earlier && earlier.stage !== 'made') throw new Error('Finish or undo the last rewind of this thread first.');
      const obstacle = mode === 'revert' && (await obstacleTo(parts, threadId, firstId));
      if (obstacle) throw new CannotRevertError(obstacle);
      const { working } = catalog.state(threadId);
      if (working && !stop)
        throw new Error('A turn is running, so nothing was rewound. Stop it, or pass "stop": true.');
      const requireUnchanged = (turns: Turn[]): void => {
        if (lastTurnId !== undefined && lastTurnId !== turns.at(-1)?.id)
          throw new Error(`${GONE_ON} that preview, so nothing was rewound.`);
      };
      // All checks come first, so that a rewind which is refused has stopped no turn and held no message.
      requireUnchanged(seen);
      if (site.store) await requireOthersIdle(parts, threadId, root);
      await quieten(threadId);
      if (stop && catalog.state(threadId).working) await actions.stop(threadId);

      return alone(threadId, site, 'rewinding', async () => {
        const { turns, keptTurnId } = await survey(parts, threadId, firstId);
        const turnIds = turns.map(({ id }) => id);
        requireUnchanged(turns);
        const reversal = leaveOut && site.store && (await turnsReversal(parts, threadId, turns, site)).reversal;
        const givenUp = reversal ? leavingOut(reversal, leaveOut).leftOut : undefined;
        const nextId = mode === 'fork' ? await forkBefore(threadId, firstId, keptTurnId) : threadId;
        const wholeId = mode === 'fork' ? threadId : null;
        await rewinds.add(nextId, {
          ...site,
          conversation: mode,
          turnIds,
          keptTurnId,
          wholeId,
          step: null,
          givenUp,
          stage: 'making',
        });
        return carryOutWhole(nextId, unsaved);
      });
    },

    async undoRewind(threadId, unsaved) {
      const meant = requireLast(threadId);
      return alone(threadId, meant, 'undoing the rewind', async () => {
        const { turnIds, wholeId } = requireLast(threadId);
        if (turnIds[0] !== meant.turnIds[0] || wholeId !== meant.wholeId)
          throw new Error('That rewind has been undone already.');
        return takeBack(parts, actions, threadId, unsaved);
      });
    },

    async finishRewind(threadId, unsaved, leave = false) {
      const first = requireLast(threadId);
      if (first.stage === 'making') await quieten(threadId);
      return alone(threadId, leave ? { ...first, store: null } : first, 'rewinding', () => {
        const last = requireLast(threadId);
        if (!isCutOff(rewindState(last, false))) return retryLeft(threadId, unsaved, leave);
        if (leave) throw new Error('The rewind was cut off. Finish it, or undo it.');
        return last.stage === 'making' ? carryOut(threadId, unsaved) : takeBack(parts, actions, threadId, unsaved);
      });
    },
  };
}
