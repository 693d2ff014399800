// Taking a file or a hunk out of a thread's changes.
import * as z from 'zod/mini';
import { flag, internal, paths, threadId } from '../fields';
import { row } from '../row';

const Files = z.object({ files: paths });
const line = z.optional(z.number());
const BUTTON = { icon: 'discard', when: 'codexThreads.canDrop', effect: 'acts', input: {} } as const;

export const DROP = {
  dropChanges: row({
    summary:
      "Takes the thread's changes to these files or folders out, and tells it so with its next message. A path is absolute, or from the repository's root. With a `line`, only the hunks of one file from there to `endLine` go. Lines count from 1, in the file as it is or, with `old`, as it was.",
    effect: 'destroys',
    notWhileLanding: true,
    input: {
      threadId,
      paths,
      line,
      endLine: line,
      old: flag,
      from: internal(z.string().check(z.regex(/^[0-9a-f]{40}$/))),
    },
    output: Files,
    plan(_threads, { threadId, paths, line, endLine = line }, { describe }) {
      const part =
        line === undefined
          ? 'Every change'
          : `The change at ${endLine === line ? `line ${line}` : `lines ${line} to ${endLine}`}`;
      return {
        question: `Drop changes from ${describe(threadId)}?`,
        detail: `${part} in ${paths.join(', ')} is taken out. Undo Drop brings it back.`,
        button: 'Drop',
      };
    },
    run: ({ tasks }, { threadId, ...request }, caller) => tasks.drops.drop(threadId, request, caller.unsaved()),
    result: ({ files }) => ({ files }),
  }),
  undoDrop: row({
    title: 'Undo Drop',
    palette: 'dropped',
    summary: 'Brings back what was last dropped. Each further call goes back one more.',
    effect: 'acts',
    notWhileLanding: true,
    input: { threadId, dropId: internal(z.string()) },
    output: Files,
    run: ({ tasks }, args, caller) => tasks.drops.undo(args.threadId, caller.unsaved(), args.dropId),
    result: ({ files }) => ({ files }),
  }),
  dropFile: row({ ...BUTTON, title: 'Drop File', summary: 'Runs `dropChanges` for the file under review.' }),
  dropHunk: row({ ...BUTTON, title: 'Drop Hunk', summary: 'Runs `dropChanges` for the lines at the cursor.' }),
};
