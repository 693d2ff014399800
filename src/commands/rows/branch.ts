// Committing a task's work, and putting it on top of its target.
import * as z from 'zod/mini';
import { checkPath } from '../../base/disk/userPath';
import { messageOf } from '../../base/log';
import { plural } from '../../base/words/plural';
import { checkVerdict } from '../../model/forks/commitMessage';
import { someOf } from '../../model/forks/snapshot';
import { updateWords } from '../../model/forks/updateWords';
import type { Updated } from '../../threads/threads';
import type { Plan } from '../consent';
import { Changed, changedBy, flag, internal, Message, OF_TASK, paths, text, texts, threadId } from '../fields';
import { row } from '../row';

const UpdatedTask = z.extend(Changed, { threadId, reason: text });

export function updatedFiles(updated: Updated): z.infer<typeof Changed> {
  const { files, conflicts } = changedBy(updated);
  const { marked, large } = updated;
  const written = [...files, ...large].filter((name) => !marked.includes(name));
  return { files: written.sort(), conflicts: [...conflicts, ...marked].sort() };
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
    notWhileLanding: true,
    icon: 'git-commit',
    summary:
      "Commits the task's work on its branch, with your hooks. Inherited changes of yours or of the set-up's are `leftOut`, unless `include` names their paths. `force` agrees to those that cannot be separated from the work.",
    effect: 'needsConsent',
    input: { threadId, message: text, include: texts, force: flag, mixed: internal(paths) },
    output: z.object({ commit: z.string(), branch: z.string(), leftOut: paths }),
    async plan({ actions, files, tasks }, args, { describe, unsaved }) {
      const preview = await files.previewCommit(args.threadId, args.include);
      const { branch, paths, shown, pending, isNew, tree } = preview;
      const task = files.require(args.threadId);
      const dirty = await files.saves.unsavedIn(task.worktree.folder, unsaved());
      const leftOut = preview.leftOut.map(({ path }) => (paths.includes(path) ? `part of ${path}` : path));
      const job = tasks.jobs.of('check', args.threadId);
      const all = job && job.ranOn?.tree !== tree ? (await files.standings.of(task)).files : tree;
      const check = checkVerdict(job, { tree, files: all, leftOut });
      const notes = [
        `${plural(shown.length, 'file')} on ${branch}${shown.length > 0 ? `: ${someOf(shown, 3)}` : ''}.`,
        pending > 0 && `It makes the ${plural(pending, 'commit')} that the update held back again.`,
        preview.isMerge && "It concludes the update's merge.",
        leftOut.length > 0 && `Left out, as not the task's work: ${someOf(leftOut)}.`,
        (job || tasks.views.of(args.threadId)?.checkCommand) && check.words,
      ].flatMap((note) => note || []);
      const usual = preview.isMerge
        ? `Merge ${(await files.standings.targetOf(task)).target?.onto.name} into ${branch}`
        : null;
      const message = isNew ? (args.message ?? usual ?? (await actions.proposeMessage(args.threadId))) : '';
      const doubts = doubtsOf({ ...preview, dirty });
      const detail = [message, ...notes, ...doubts.map((doubt) => doubt.detail)].filter(Boolean).join('\n\n');
      const question = `Commit ${describe(args.threadId)}?`;
      return { question, detail, button: 'Commit', preview, notes, message, doubts, vouches: check.vouches };
    },
    async run({ files }, { threadId, message, include, force, mixed }, { signal }, plan) {
      const agreed = mixed ?? (force ? (plan?.preview ?? (await files.previewCommit(threadId, include))).mixed : []);
      return files.commit(threadId, message ?? plan?.message ?? '', { include, mixed: agreed, signal });
    },
  }),
  acceptCommitMessage: row({
    title: 'Commit with This Message',
    icon: 'check',
    when: 'codexThreads.committing',
    summary: "Is the button of a commit message's editor.",
    effect: 'acts',
    input: {},
  }),
  openInSourceControl: row({
    ...OF_TASK,
    title: 'Open in Source Control',
    summary: 'Shows the worktree in the Source Control view.',
  }),
  updateWorktree: row({
    ...OF_TASK,
    title: 'Update from Target',
    notWhileLanding: true,
    summary:
      "Rebases the task onto its target, or merges that in if the branch is pushed. `fetch` fetches first. `currentFiles`, true if left out, also brings the checkout's uncommitted changes. `conflicts` has the files that conflict, or else those that held the whole update back.",
    input: { threadId, fetch: flag, currentFiles: flag },
    output: Changed,
    async run({ files }, { threadId, fetch, currentFiles }, { kind, signal, unsaved }) {
      if (fetch) await files.fetchTargets([threadId], signal);
      return files.update(threadId, unsaved(), { currentFiles: currentFiles ?? kind !== 'user' });
    },
    result: updatedFiles,
  }),
  updateAll: row({
    title: 'Update All Tasks',
    summary:
      'Is `updateWorktree`, without uncommitted changes, for each task in the repository of `cwd` that is behind and has not landed. `reason` says why one was not updated.',
    effect: 'acts',
    input: { cwd: z.string(), fetch: flag },
    output: z.array(UpdatedTask),
    async run({ catalog, files, tasks }, { cwd, fetch }, { signal, unsaved }) {
      const folders = [await checkPath(cwd, 'folder')];
      const open = async (): ReturnType<typeof tasks.list> =>
        (await tasks.list(folders)).filter(({ threadId }) => !catalog.threads.get(threadId)?.archived);
      if (fetch)
        await files.fetchTargets(
          (await open()).map(({ threadId }) => threadId),
          signal,
        );
      const results: z.infer<typeof UpdatedTask>[] = [];
      for (const { threadId, behind, state } of await open()) {
        signal?.throwIfAborted();
        if (behind === 0 || state === 'landed' || state === 'landing') continue;
        try {
          if (state === 'settingUp') throw new Error('Its set-up is running.');
          const updated = await files.update(threadId, unsaved(), { currentFiles: false });
          const isWhole = updated.conflicts.length === 0;
          results.push({
            threadId,
            ...updatedFiles(updated),
            ...(isWhole ? {} : { reason: updateWords('It', updated) }),
          });
        } catch (error) {
          results.push({ threadId, files: [], conflicts: [], reason: messageOf(error) });
        }
      }
      return results;
    },
  }),
  undoUpdate: row({
    ...OF_TASK,
    title: 'Undo Update',
    notWhileLanding: true,
    palette: 'updated',
    summary: 'Puts the branch and the files back as they were before the last update.',
    output: Changed,
    run: ({ files }, args, caller) => files.undoUpdate(args.threadId, caller.unsaved()),
    result: changedBy,
  }),
  sendConflicts: row({
    ...OF_TASK,
    title: 'Send Conflicts to Codex',
    palette: 'marked',
    summary: 'Asks the thread to resolve the conflicts that an update left.',
    output: Message,
    run: ({ tasks }, args) => tasks.sendConflicts(args.threadId),
  }),
};
