// Reading a thread's changes, and remembering what has been read.
import * as z from 'zod/mini';
import { pathsOf } from '../../model/forks/reviewList';
import { flag, internal, paths, threadId } from '../fields';
import { row } from '../row';

const OF_LIST = { when: 'codexThreads.reviewing', effect: 'reads', input: {} } as const;

export const REVIEW = {
  reviewChanges: row({
    title: 'Review Changes',
    icon: 'git-compare',
    inPages: true,
    summary:
      "Opens the list of the thread's changes, and the first file that is not viewed. With `sinceReview`, `files` has only those with something new to the user.",
    effect: 'reads',
    input: { threadId, sinceReview: flag },
    editorInput: { path: internal(z.string()) },
    output: z.object({ files: paths }),
    run: async ({ tasks }, args) => ({
      files: pathsOf((await tasks.seen.list(args.threadId)).files, args.sinceReview ?? false),
    }),
  }),
  markReviewed: row({
    title: 'Mark All Files as Viewed',
    icon: 'check-all',
    when: 'codexThreads.reviewing',
    summary:
      "Marks these files, or all of the thread's, as viewed in their present state. Paths are from the repository's root.",
    effect: 'acts',
    input: { threadId, paths: z.optional(paths) },
    run: ({ tasks }, args) => tasks.seen.markPaths(args.threadId, args.paths),
  }),
  nextUnviewed: row({
    title: 'Next Unviewed File',
    icon: 'arrow-down',
    summary: 'Marks the file in view and opens the next. After the last, it goes to the next task that is ready.',
    effect: 'acts',
    input: {},
  }),
  showSinceReview: row({
    ...OF_LIST,
    title: 'Show Changes Since My Last Review',
    icon: 'history',
    when: 'codexThreads.reviewing == everything',
    summary: "Makes the review's diffs show only what is new to the user.",
  }),
  showEverything: row({
    ...OF_LIST,
    title: 'Show All Changes',
    icon: 'diff',
    when: 'codexThreads.reviewing == since',
    summary: "Makes the review's diffs show each file's whole change.",
  }),
  reviewAllFiles: row({
    ...OF_LIST,
    title: 'Open All Files in One Diff',
    icon: 'diff-multiple',
    summary: "Opens all of the thread's changes in one tab.",
    input: { threadId },
    output: z.object({ files: paths }),
  }),
  closeReview: row({ ...OF_LIST, title: 'Close Review', icon: 'close', summary: 'Hides the list. Its marks stay.' }),
};
