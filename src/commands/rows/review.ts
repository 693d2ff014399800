// Reading a thread's changes.
import * as z from 'zod/mini';
import { paths, threadId } from '../fields';
import { row } from '../row';

export const REVIEW = {
  reviewChanges: row({
    title: 'Review Changes',
    icon: 'git-compare',
    inPages: true,
    summary: "Opens the thread's changes, where their lines can be commented on.",
    effect: 'reads',
    input: { threadId },
    output: z.object({ files: paths }),
  }),
};
