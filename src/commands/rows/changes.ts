// Showing what turns and forks changed, and keeping that in the user's checkout.
import * as z from 'zod/mini';
import { plural } from '../../base/words/plural';
import { hasFailed } from '../../model/forks/job';
import { conflictsIn, someOf } from '../../model/forks/snapshot';
import type { Reversal, Threads } from '../../threads/threads';
import { Changed, changedBy, flag, leaveOut, paths, text, texts, threadId } from '../fields';
import { type ArgsOf, row } from '../row';

const KEEP = { threadId, revertLaterTurns: flag, leaveOut };
const Shown = z.object({ files: paths, approximate: z.boolean(), unknown: texts });

async function reversalOf({ files }: Threads, args: ArgsOf<typeof KEEP>): Promise<Reversal | undefined> {
  return args.revertLaterTurns ? files.reversalFor(args.threadId, args.leaveOut) : undefined;
}

export const CHANGES = {
  compare: row({
    title: 'Compare Forks or Attempts',
    icon: 'split-horizontal',
    inPages: true,
    summary: 'Opens the comparison of the `threadIds`, or else of the siblings or forks of one thread.',
    effect: 'reads',
    input: { threadId: text, threadIds: texts },
  }),
  showChanges: row({
    title: 'Show Changes of a Turn…',
    icon: 'diff-multiple',
    inPages: true,
    summary: "Opens a turn's diff. `unknown` has the files that are not known to be the turn's, if there are any.",
    effect: 'reads',
    input: { threadId, turnId: z.string() },
    output: Shown,
  }),
  showForkChanges: row({
    title: 'Show Changes Since Fork Point',
    palette: 'forked',
    summary: 'Opens what a fork has changed, or how it differs from another.',
    effect: 'reads',
    input: { threadId, againstThreadId: text, path: text },
    output: Shown,
  }),
  keep: row({
    title: 'Keep in Checkout…',
    icon: 'check',
    palette: 'task',
    inPages: true,
    summary:
      "Merges a task's changes into your checkout, uncommitted. `revertLaterTurns` first takes out what its source has changed since the fork, less `leaveOut`, which is as for `rewind`.",
    effect: 'destroys',
    asks: 'user',
    input: KEEP,
    output: Changed,
    async plan(threads, args, caller) {
      const reversal = await reversalOf(threads, args);
      const merge = await threads.files.preview(args.threadId, caller.unsaved(), reversal);
      const names = merge.writes.map(({ path }) => path);
      const changes = `It changes ${plural(names.length, 'file')} in ${caller.describePath(merge.root)}${names.length > 0 ? `: ${someOf(names)}` : ''}.`;
      const check = threads.tasks.jobs.of('check', args.threadId);
      const warning = check && hasFailed(check) ? 'Its last check failed.' : '';
      const detail = [warning, changes, merge.conflicts.length > 0 && conflictsIn(merge)].filter(Boolean).join(' ');
      return { question: `Keep ${caller.describe(args.threadId)}?`, detail, button: 'Keep', merge, reversal, warning };
    },
    async run(threads, args, caller, plan) {
      // What was agreed to is kept, and nothing that has been written since.
      const options = {
        previewed: plan?.merge.files,
        reversal: plan ? plan.reversal : await reversalOf(threads, args),
      };
      return threads.files.keep(args.threadId, caller.unsaved(), options);
    },
    result: changedBy,
  }),
  undoKeep: row({
    title: 'Undo Keep',
    palette: 'kept',
    inPages: true,
    summary: 'Takes the last Keep out of your checkout again. Each further call goes back one more.',
    effect: 'destroys',
    input: { threadId },
    output: Changed,
    plan: (_threads, { threadId }, { describe }) => ({
      question: `Undo the last Keep of ${describe(threadId)}?`,
      detail: 'What it brought is taken out of your checkout. Your later edits stay.',
      button: 'Undo Keep',
    }),
    run: ({ files }, args, caller) => files.undo(args.threadId, caller.unsaved()),
    result: changedBy,
  }),
  resolveConflicts: row({
    title: 'Resolve Conflicts…',
    palette: 'conflicts',
    inPages: true,
    summary:
      'Settles the conflict at `path` by taking `mine` or `theirs`. With only the thread, it lists the open conflicts. Those of a rewind come first, and then those of an update, where `mine` is the side of the task in each conflict of the file.',
    effect: 'destroys',
    input: { threadId, path: text, take: z.optional(z.enum(['mine', 'theirs'])) },
    output: Changed,
    plan: (_threads, { path, take }) =>
      take === 'theirs' ? { question: `Replace your ${path}?`, detail: '', button: 'Take the Incoming File' } : null,
    async run({ files }, { threadId, path, take }, caller) {
      if (take === undefined) return files.conflicts(threadId);
      if (path === undefined) throw new Error('Give the "path" of the file to take.');
      return files.resolve(threadId, path, take, caller.unsaved());
    },
    result: changedBy,
  }),
  completeMerge: row({
    title: 'Complete Merge',
    icon: 'check',
    untrusted: true,
    when: 'codexThreads.merging',
    summary: "Is the merge editor's button.",
    effect: 'acts',
    input: {},
  }),
};
