// Committing a task's work, and bringing the checkout's newer work into it.
import * as z from 'zod/mini';
import { plural } from '../../base/words/plural';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import { someOf } from '../../model/forks/snapshot';
import { subjectOf } from '../../model/forks/task';
import { titleOf } from '../../model/thread/prompt';
import type { Threads } from '../../threads/threads';
import type { Plan } from '../consent';
import { Changed, changedBy, flag, internal, Message, OF_TASK, paths, text, threadId } from '../fields';
import { row } from '../row';

/** From the thread's first prompt or, after a commit, its latest. */
async function proposeMessage({ catalog, files, transcripts }: Threads, id: string): Promise<string> {
  const own = (await transcripts.read(id, RECENT_TURNS)).filter(({ inherited }) => !inherited);
  const prompt = (files.require(id).commit ? own.at(-1) : own[0])?.items.find((item) => item.type === 'user');
  return subjectOf(titleOf(prompt?.text ?? '') || catalog.title(id));
}

/** What a commit would hold that is not the thread's own, and what of its own it would lack. */
function doubtsOf({ mixed, hidden, dirty }: Record<'mixed' | 'hidden' | 'dirty', string[]>): Plan[] {
  const both = `The thread changed the same lines of ${someOf(mixed)} as uncommitted changes that it was given. Those would be committed with its own. Keep does not have this problem.`;
  const left = [
    hidden.length > 0 && `Git has been told to overlook changes to ${someOf(hidden)}.`,
    dirty.length > 0 && `A window has unsaved changes to ${someOf(dirty)}.`,
  ].filter(Boolean);
  return [
    {
      question: "Commit changes that are not this thread's own?",
      detail: mixed.length > 0 ? both : '',
      button: 'Commit Both',
    },
    { question: "Commit a part of this thread's work?", detail: left.join(' '), button: 'Commit the Rest' },
  ].filter(({ detail }) => detail);
}

export const BRANCH = {
  commit: row({
    ...OF_TASK,
    title: 'Commit…',
    icon: 'git-commit',
    summary:
      "Commits the task's work on its branch, with your hooks. `force` agrees to changes that cannot be separated from it.",
    effect: 'needsConsent',
    input: { threadId, message: text, force: flag, mixed: internal(paths) },
    output: z.object({ commit: z.string(), branch: z.string() }),
    async plan(threads, args, { describe, unsaved }) {
      const preview = await threads.files.previewCommit(args.threadId);
      const dirty = await threads.files.saves.unsavedIn(
        threads.files.require(args.threadId).worktree.folder,
        unsaved(),
      );
      const holds = `${plural(preview.paths.length, 'file')} on ${preview.branch}: ${someOf(preview.paths, 3)}.`;
      const message = args.message ?? (await proposeMessage(threads, args.threadId));
      const doubts = doubtsOf({ ...preview, dirty });
      const detail = [message, holds, ...doubts.map((doubt) => doubt.detail)].join('\n\n');
      const question = `Commit ${describe(args.threadId)}?`;
      return { question, detail, button: 'Commit', holds, message, doubts, mixed: preview.mixed };
    },
    async run({ files }, { threadId, message, force, mixed }, { signal }, plan) {
      const agreed = mixed ?? (force ? (plan ?? (await files.previewCommit(threadId))).mixed : []);
      return files.commit(threadId, message ?? plan?.message ?? '', { mixed: agreed, signal });
    },
  }),
  openInSourceControl: row({
    ...OF_TASK,
    title: 'Open in Source Control',
    summary: 'Shows the worktree in the Source Control view.',
  }),
  updateWorktree: row({
    ...OF_TASK,
    title: 'Update from Checkout',
    summary: "Brings the checkout's newer work into the worktree. A file with markers is among the `conflicts`.",
    output: Changed,
    run: ({ files }, args, caller) => files.update(args.threadId, caller.unsaved()),
    result(updated) {
      const { files, conflicts } = changedBy(updated);
      const { marked } = updated;
      return { files: files.filter((name) => !marked.includes(name)), conflicts: [...conflicts, ...marked].sort() };
    },
  }),
  undoUpdate: row({
    ...OF_TASK,
    title: 'Undo Update',
    palette: 'updated',
    summary: 'Takes the last update out of the worktree again.',
    output: Changed,
    run: ({ files }, args, caller) => files.undoUpdate(args.threadId, caller.unsaved()),
    result: changedBy,
  }),
  sendConflicts: row({
    ...OF_TASK,
    title: 'Send Conflicts to Codex',
    palette: 'marked',
    summary: 'Asks the thread to resolve the markers that an update left.',
    output: Message,
    run: ({ tasks }, args) => tasks.sendConflicts(args.threadId),
  }),
};
