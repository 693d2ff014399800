// The plan half of Land.
import { messageOf } from '../base/log';
import { listOf, plural } from '../base/words/plural';
import { hasFailed, hasPassed, isActive } from '../model/forks/job';
import { type LandSheet, type SheetTask, sheetWords } from '../model/forks/landSheet';
import { mendingSentence } from '../model/forks/mending';
import { unseenSentence } from '../model/forks/reviewList';
import { someOf } from '../model/forks/snapshot';
import { isOpen } from '../model/pulls/pullRequest';
import { withUnseenShown } from '../model/transcript/unseen';
import type { LandPreview, Threads } from '../threads/threads';
import type { Plan } from './consent';
import type { Caller } from './row';

export interface LandPlan extends Plan {
  /** A screen may change its messages before it agrees. */
  sheet: LandSheet;
  previews: LandPreview[];
}

function checkDoubt({ tasks }: Threads, { threadId, check, hasPassed: vouches }: LandPreview): string | false {
  if (!check || vouches) return false;
  const job = tasks.jobs.of('check', threadId);
  if (job && isActive(job)) return 'Its own check has not ended yet.';
  if (job && hasFailed(job)) return 'Its own check failed when it last ran.';
  return job && hasPassed(job) ? 'Its own check passed on other files than these.' : 'It has not been checked yet.';
}

async function describe(threads: Threads, preview: LandPreview, caller: Caller, given?: string): Promise<SheetTask> {
  const { actions, catalog, files, tasks } = threads;
  const { threadId, clashes, commit, commits, leftOut, hasPassed, target } = preview;
  const dirty = await files.saves.unsavedIn(files.require(threadId).worktree.folder, caller.unsaved());
  const { mixed = [], hidden = [], pending = 0 } = commit ?? {};
  const [review, mending] = await Promise.all([tasks.seen.list(threadId), tasks.mendingChanges(threadId)]);
  const own = commits + pending;
  const facts = [
    own > 0 && `${plural(own, 'commit')} of its own`,
    commit?.isNew && plural(commit.shown.length, 'file'),
  ];
  const doubts = [
    clashes.length > 0 && `It conflicts with ${target} in ${someOf(clashes)}, so expect it to be handed back.`,
    checkDoubt(threads, preview),
    mendingSentence(mending),
    unseenSentence(review),
    mixed.length > 0 &&
      `It changed the same lines of ${someOf(mixed)} as uncommitted changes that it was given. Those land with it.`,
    leftOut.length > 0 && `Left out, as not the task's work: ${someOf(leftOut.map(({ path }) => path))}.`,
    hidden.length > 0 && `Left out, as Git has been told to overlook them: changes to ${someOf(hidden)}.`,
    dirty.length > 0 && `Left out, as not saved: changes to ${someOf(dirty)}.`,
  ];
  const usual = commit?.isMerge ? `Merge ${target} into ${commit.branch}` : null;
  return {
    threadId,
    title: catalog.title(threadId),
    facts: facts.filter(Boolean).join(', and '),
    hasPassed,
    doubts: doubts.flatMap((doubt) => doubt || []),
    message: commit?.isNew ? (given ?? usual ?? (await actions.proposeMessage(threadId))) : null,
  };
}

/** A task that is in the queue already is in neither of the sheet's lists. */
export async function planLanding(
  threads: Threads,
  ids: string[],
  caller: Caller,
  message?: string,
): Promise<LandPlan> {
  const read = async (threadId: string): Promise<[LandPreview, SheetTask] | LandSheet['refused'][0]> => {
    try {
      const preview = await threads.landings.preview(threadId);
      return [preview, await describe(threads, preview, caller, message)];
    } catch (error) {
      return { threadId, reason: messageOf(error) };
    }
  };
  const all = await Promise.all(ids.filter((id) => !threads.landings.isUnderWay(id)).map(read));
  const ready = all.filter((each) => Array.isArray(each));
  const previews = ready.map(([preview]) => preview);
  const distinct = (words: (preview: LandPreview) => string | null): string[] => [
    ...new Set(previews.flatMap((preview) => words(preview) ?? [])),
  ];
  const pulls = await Promise.all(previews.map(({ threadId }) => threads.pulls.view(threadId).catch(() => null)));
  const [only, ...others] = previews;
  const which = only && others.length === 0 ? caller.describe(only.threadId) : plural(previews.length, 'task');
  const sheet: LandSheet = {
    question: `Land ${which} on ${listOf(distinct(({ target }) => target))}?`,
    warnings: [
      ...distinct(
        ({ target, upstream }) =>
          upstream && `${target} is behind ${upstream}. Pull first, or you will have to before you can push.`,
      ),
      ...pulls.filter(isOpen).map(({ number }) => `Pull request #${number} is open, and landing does not merge it.`),
      ...distinct(({ check }) => (check ? null : 'The project has no check command, so nothing is checked.')),
    ],
    terms: [
      ...distinct(
        ({ check, target }) => check && `${target} moves only if this passes: ${withUnseenShown(check.script)}`,
      ),
      ...distinct(
        ({ setUp }) => setUp && `The set-up may run on this work, outside the sandbox: ${withUnseenShown(setUp)}`,
      ),
      'Your Git hooks run, and nothing is pushed.',
    ],
    tasks: ready.map(([, task]) => task),
    refused: all.flatMap((each) => (Array.isArray(each) ? [] : each)),
  };
  return { question: sheet.question, detail: sheetWords(sheet), button: 'Land', sheet, previews };
}
