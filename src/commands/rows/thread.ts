// Starting a thread, its settings and its name, and handing it to another client.
import * as z from 'zod/mini';
import { FIX_NEEDS_WORKTREE } from '../../model/forks/fixing';
import { APPROVAL_POLICIES, MODES, publicSettings, SETTING_SUBJECTS } from '../../model/thread/thread';
import { hasToWait } from '../../threads/threads';
import { CommandError } from '../errors';
import {
  access,
  fix,
  flag,
  fullAccessPlan,
  internal,
  mode,
  numberOrLink,
  text,
  textOrNull,
  texts,
  threadId,
} from '../fields';
import { handOver, NewResult, planHandover, startToLand, TERMS } from '../handover';
import { planStart, startFrom } from '../pullStart';
import { row } from '../row';

/** The backlog starts it. Throws for what cannot wait. */
function isHandedOver(
  args: Parameters<typeof hasToWait>[0] & { worktree?: boolean; landWhenGreen?: boolean; pullRequest?: unknown },
): boolean {
  if (!hasToWait(args) && !args.landWhenGreen) return false;
  if (!args.worktree)
    throw new CommandError('wrongCall', 'Only a task can wait, or land when green. Pass "worktree": true too.');
  if (args.pullRequest !== undefined)
    throw new CommandError('wrongCall', 'A task on a pull request starts at once, and does not land when green.');
  return true;
}

export const THREAD = {
  new: row({
    title: 'New Thread…',
    icon: 'add',
    inPages: true,
    summary:
      "Starts a thread. With `worktree` it is a task, which also takes `base`, `currentFiles` and `fix` and returns its `taskId` and `cwd`. A task can start from an `issue`, which then serves as its `text`, or on the commits of a `pullRequest`, each by its number or its link. It can wait until it is `after` other tasks, for the ISO time `at`, or `repeat` by cron, and its `threadId` and `cwd` are then null. With `landWhenGreen` it lands with no review once its check passes. With no `text`, an input box asks for it. With no argument it opens an empty panel and returns nothing, and `draft` adds text to that panel's composer.",
    effect: 'acts',
    input: {
      cwd: z.string(),
      text,
      images: texts,
      name: text,
      model: text,
      effort: text,
      access,
      mode,
      worktree: flag,
      base: text,
      currentFiles: flag,
      fix,
      agentTools: flag,
      issue: numberOrLink,
      pullRequest: numberOrLink,
      ...TERMS,
    },
    editorInput: { draft: text },
    output: NewResult,
    asks: 'user',
    async plan(threads, args, caller) {
      const full = caller.kind === 'user' ? null : fullAccessPlan(args.access, 'the new thread');
      const own = isHandedOver(args) ? await planHandover(threads, args, caller, 1) : full;
      return planStart(threads, args, caller, own);
    },
    async run(threads, given, caller, plan) {
      const [{ actions, files }, { kind, starts }] = [threads, caller];
      const isLater = isHandedOver(given);
      const args = { ...given, ...starts, ...(await startFrom(threads, given, caller, plan)) };
      if (isLater) {
        const request = { ...args, prompts: [{ text: args.text, after: [] }] };
        if (!hasToWait(args)) return startToLand(threads, request, plan);
        const [waiting = { threadId: null }] = await handOver(threads, request, plan);
        return waiting;
      }
      if (!args.worktree && args.base !== undefined)
        throw new Error('"base" is for a new worktree. Pass "worktree": true too.');
      if (!args.worktree && args.fix) throw new Error(FIX_NEEDS_WORKTREE);
      if (!args.worktree) return actions.start(args);
      const { sourceThreadId: _, ...task } = await actions.startTask({ ...args, byHand: kind === 'user' });
      return { ...task, taskId: files.require(task.threadId).id };
    },
  }),
  newTask: row({
    title: 'New Task in a Worktree…',
    icon: 'git-branch',
    inPages: true,
    summary: 'Opens the page of a new thread, set to a new worktree.',
    effect: 'acts',
    input: { cwd: text },
  }),
  configure: row({
    title: 'Thread Settings…',
    palette: 'unarchived',
    icon: 'settings-gear',
    inPages: true,
    summary:
      'Changes what the next turns run with, and returns the new settings. `fix`, from 0 to 10, is how many times a failed check or a conflict goes to a task by itself. `agentTools` gives or takes [the tools for agents](agents.md). A change to full access always asks.',
    effect: 'acts',
    asks: 'anyone',
    input: {
      threadId,
      model: text,
      effort: text,
      access,
      mode,
      approvalPolicy: z.optional(z.enum(APPROVAL_POLICIES)),
      cwd: text,
      fix,
      agentTools: flag,
    },
    editorInput: { ask: internal(z.enum(SETTING_SUBJECTS)) },
    output: z.object({
      model: textOrNull,
      effort: textOrNull,
      access: textOrNull,
      approvalPolicy: z.unknown(),
      cwd: textOrNull,
      mode: z.enum(MODES),
    }),
    async plan({ catalog }, args, caller) {
      const plan = fullAccessPlan(args.access, caller.describe(args.threadId));
      return plan && (await catalog.settings(args.threadId)).sandbox?.mode !== args.access ? plan : null;
    },
    async run({ actions, catalog, tasks }, { threadId, fix, agentTools, ...change }) {
      if (fix !== undefined && !tasks.views.of(threadId))
        throw new Error('"fix" is for a task, and this thread has no worktree, so nothing was changed.');
      if (agentTools !== undefined) await actions.chooseAgentTools(threadId, agentTools);
      // Loading the thread would hold its queue, so it is left alone for the two settings that are not Codex's.
      const isOnlyOurs = (fix ?? agentTools) !== undefined && Object.values(change).every((each) => each === undefined);
      const settings = await (isOnlyOurs ? catalog.settings(threadId) : actions.configure(threadId, change));
      if (fix !== undefined) await tasks.chooseFix(threadId, fix);
      return publicSettings(settings);
    },
  }),
  rename: row({
    title: 'Rename Thread…',
    palette: 'unarchived',
    inPages: true,
    summary: 'Gives the thread a name, which other Codex clients show too.',
    effect: 'acts',
    input: { threadId, name: z.string() },
    run: ({ actions }, args) => actions.rename(args.threadId, args.name),
  }),
  archive: row({
    title: 'Archive Thread',
    palette: 'idle',
    inPages: true,
    summary: 'Archives the thread. A worktree of its own stays.',
    effect: 'acts',
    input: { threadId },
    run: ({ actions }, args) => actions.setArchived(args.threadId, true),
  }),
  unarchive: row({
    title: 'Unarchive Thread',
    icon: 'inbox',
    palette: 'archived',
    inPages: true,
    summary: 'Brings the thread back from the archive.',
    effect: 'acts',
    input: { threadId },
    run: ({ actions }, args) => actions.setArchived(args.threadId, false),
    done: 'Unarchived',
  }),
  pin: row({
    title: 'Pin Thread',
    untrusted: true,
    palette: 'loose',
    inPages: true,
    summary: 'Keeps the thread at the top of its project in the list.',
    effect: 'acts',
    input: { threadId },
  }),
  unpin: row({
    title: 'Unpin Thread',
    untrusted: true,
    palette: 'pinned',
    inPages: true,
    summary: 'Gives the thread its ordinary place in the list again.',
    effect: 'acts',
    input: { threadId },
  }),
  release: row({
    title: 'Release Thread',
    palette: 'loaded',
    summary: 'Lets go of an idle thread, so that another Codex client can resume it.',
    effect: 'acts',
    input: { threadId },
    async run({ actions }, args) {
      const holder = await actions.handOver(args.threadId);
      if (holder === 'exec' || holder === 'otherProcess')
        throw new Error('Another Codex process holds this thread. Close it there first.');
    },
  }),
  openInTerminal: row({
    title: 'Open in Terminal',
    palette: 'unarchived',
    icon: 'terminal',
    inPages: true,
    summary: "Releases the thread, and resumes it in Codex's terminal interface.",
    effect: 'acts',
    input: { threadId },
  }),
  openInApp: row({
    title: 'Open in Codex App',
    palette: 'unarchived',
    summary: 'Releases the thread, and opens it in the desktop app.',
    effect: 'acts',
    input: { threadId },
  }),
  openInExtension: row({
    title: "Open in OpenAI's Extension",
    palette: 'unarchived',
    when: 'codexThreads.hasOpenAiExtension',
    summary: "Releases the thread, and opens it in OpenAI's extension.",
    effect: 'acts',
    input: { threadId },
  }),
};
