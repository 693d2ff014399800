// The plan and the apply half of every command that removes worktrees.
import { messageOf } from '../base/log';
import { listOf } from '../base/words/plural';
import { someOf } from '../model/forks/snapshot';
import { CleanUpError, NoCopyError, type RemainingBranch, type Threads, type TidyPlan } from '../threads/threads';
import { obtainConsent, type Plan } from './consent';
import { CommandError } from './errors';
import type { Caller } from './row';
import { scriptPlan } from './rows/scripts';

const WHAT_GOES =
  'Commits stay on a branch. Restore Worktree brings back the rest, except ignored files that a program made, such as dependencies.';

export interface RemovalPlan extends Plan {
  each: TidyPlan[];
  /** Nothing would be lost or left waiting. */
  isSafe: boolean;
}

export interface Removal {
  archive: boolean;
  force?: boolean;
  withoutCopy?: boolean;
}

export interface Removed {
  threadIds: string[];
  archived: boolean;
  branches: RemainingBranch[];
}

function warningsOf({ threadId, unkept, looseEnds }: TidyPlan, { describe }: Caller): string[] {
  const only = unkept && ('paths' in unkept ? `${someOf(unkept.paths, 3)}.` : unkept.cause);
  return [
    ...(only ? [`${describe(threadId)} has work that is not kept or committed: ${only}`] : []),
    ...(looseEnds.length > 0 ? [`${describe(threadId)} has ${listOf(looseEnds)}.`] : []),
  ];
}

export async function planRemoval(
  { landings, tidy }: Threads,
  ids: string[],
  caller: Caller,
  words: Omit<Plan, 'detail'>,
): Promise<RemovalPlan> {
  for (const id of ids) landings.requireNotQueued(id);
  const each: TidyPlan[] = [];
  for (const id of ids) each.push(await tidy.plan(id, caller.unsaved()));
  const warnings = each.flatMap((plan) => warningsOf(plan, caller));
  const needsForce = caller.kind === 'shell' && each.some(({ unkept }) => unkept);
  const terms = needsForce ? ['A worktree with such work is removed only with --force.', WHAT_GOES] : [WHAT_GOES];
  const detail = each.some((plan) => plan.hasWorktree) ? [...warnings, ...terms].join('\n\n') : '';
  return { ...words, detail, each, isSafe: warnings.length === 0 };
}

/** A user is asked about each obstacle as it comes, where any other caller agrees beforehand with a flag. */
async function removeAsking(
  { tasks, tidy }: Threads,
  plan: TidyPlan,
  archive: boolean,
  user: Caller,
): Promise<RemainingBranch[]> {
  const { threadId: id } = plan;
  let unasked = plan.hasWorktree ? await tasks.unaskedCleanup(id) : null;
  async function askAboutScript(before = ''): Promise<'require' | 'skip'> {
    const asked = unasked;
    unasked = null;
    if (!asked) return 'require';
    const { detail, ...question } = scriptPlan(
      `the repository's clean-up script in ${user.describe(id)}`,
      asked.script,
      asked.unseen,
    );
    const runs = await user.confirm({ ...question, detail: before + detail, otherwise: 'Remove Without It' });
    await tasks.answerCleanup(id, asked, runs);
    return runs ? 'require' : 'skip';
  }
  const apply = (cleanup: 'require' | 'skip', withoutCopy = false): Promise<RemainingBranch[]> =>
    tidy.apply(id, { archive, force: plan.unkept !== null, cleanup, withoutCopy }).catch(async (error: unknown) => {
      if (error instanceof CleanUpError && unasked) return apply(await askAboutScript('It failed in the sandbox.\n\n'));
      if (error instanceof CleanUpError) {
        await obtainConsent(user, {
          question: `Remove the worktree of ${user.describe(id)} all the same?`,
          detail: error.message,
          button: 'Remove Anyway',
        });
        return apply('skip');
      }
      if (!(error instanceof NoCopyError)) throw error;
      const detail = `What only this worktree has could not be kept: ${error.why} Restore Worktree may not bring it back.`;
      await obtainConsent(user, {
        question: `Remove the worktree of ${user.describe(id)} without a copy?`,
        detail,
        button: 'Remove Without a Copy',
      });
      return apply('skip', true);
    });
  // An approved script is tried in the sandbox first, so that tidying seven attempts does not take seven questions.
  return apply(unasked?.isApproved ? 'require' : await askAboutScript());
}

/** One that fails does not stop the others, and the caller is shown what was removed before it gets the error. */
export async function applyRemoval(
  threads: Threads,
  ids: string[],
  { archive, force = false, withoutCopy }: Removal,
  caller: Caller,
  plan: RemovalPlan | null,
): Promise<Removed> {
  // `force` also goes past a clean-up script that fails.
  const choices = { archive, force, withoutCopy, cleanup: force ? 'try' : 'require' } as const;
  const present = ids.filter((id) => threads.tidy.hasWorktree(id));
  const branches: RemainingBranch[] = [];
  const errors: unknown[] = [];
  let declined: unknown;
  // A fork goes before its source, whose worktree may be what makes it safe.
  for (const id of ids.toReversed()) {
    const own = caller.kind === 'user' && plan?.each.find(({ threadId }) => threadId === id);
    try {
      threads.landings.requireNotQueued(id);
      branches.push(...(await (own ? removeAsking(threads, own, archive, caller) : threads.tidy.apply(id, choices))));
    } catch (error) {
      if (error instanceof CommandError && error.code === 'declined') declined = error;
      else errors.push(error);
    }
    if (declined) break;
  }
  const threadIds = present.filter((id) => !threads.tidy.hasWorktree(id));
  const removed = { threadIds, archived: archive && errors.length === 0, branches };
  if (errors.length === 0 && !declined) return removed;
  await caller.show?.(removed);
  if (errors.length === 0 || ids.length === 1) throw errors[0] ?? declined;
  const count = `${errors.length} of ${ids.length} not ${archive ? 'archived' : 'removed'}.`;
  throw new Error([count, ...errors.map(messageOf)].join(' '));
}
