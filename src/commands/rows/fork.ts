// Forking a thread's conversation, with or without its files.
import * as z from 'zod/mini';
import { checkPath } from '../../base/disk/userPath';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import { IMPLEMENT } from '../../model/messages/ourPrompts';
import { oneLine, ownWords } from '../../model/thread/prompt';
import { isProposedPlan } from '../../model/transcript/item';
import { isInEditor, type Plan } from '../consent';
import {
  access,
  Fork,
  fix,
  flag,
  fullAccessPlan,
  internal,
  mode,
  OfThread,
  paths,
  text,
  textOrNull,
  texts,
  threadId,
} from '../fields';
import { row } from '../row';

const WAS_STEER = 'That was a steer. The fork starts before its whole turn, without the prompt that it steered.';
const NO_IMAGES = "The prompt's images were not copied to the fork's composer.";

const POINT = { afterTurnId: text, beforeTurnId: text, currentFiles: flag, access, fix };
/** What a fork takes when its source's provider has left Codex's config. */
const PROVIDER = { provider: text, model: text };
const FORKING = {
  effect: 'acts',
  input: {
    threadId,
    ...POINT,
    worktree: flag,
    text,
    images: texts,
    name: text,
    cwd: text,
    ...PROVIDER,
    effort: text,
    mode,
  },
  output: Fork,
} as const;

/** As at the top level, a null counts as left out. */
const detail = z.optional(
  z.pipe(
    z.nullable(z.string()),
    z.transform((value) => value ?? undefined),
  ),
);

const DANGERS = [
  [
    'dangerouslyBypassApprovalsAndSandbox',
    'Commands will run with no sandbox and no approval. They can read, change or send anything that you can.',
  ],
  ['dangerouslyBypassHookTrust', 'Hooks that you have not trusted will run.'],
] as const;

export const FORK = {
  fork: row({
    ...FORKING,
    title: 'Fork Thread…',
    palette: 'unarchived',
    icon: 'repo-forked',
    inPages: true,
    summary:
      "Forks the thread, at a turn if one is named. A `worktree` gets the files as they were at that turn, which is an error if the turn has no snapshot, or today's with `currentFiles`. If the source's provider has left Codex's config, the error names the `provider` and `model` to pass.",
    input: { ...FORKING.input, messageId: internal(z.string()) },
    plan: (_threads, args) => fullAccessPlan(args.access, 'the fork'),
    async run({ actions, messages }, { messageId, ...args }, { kind, starts }) {
      const request = { ...args, ...starts, byHand: kind === 'user' };
      if (messageId === undefined) return actions.fork(request);
      // A message that its own thread could not take moves to the fork, and leaves the Outbox once the fork has it.
      const message = messages.shown(args.threadId).find(({ id, state }) => id === messageId && state === 'notSent');
      if (!message) throw new Error('That message is no longer waiting to be sent, so no fork was made.');
      const made = await actions.fork({ ...request, text: message.text, images: message.images });
      await messages.discard({ threadId: args.threadId, messageId });
      return made;
    },
  }),
  forkIntoWorktree: row({
    ...FORKING,
    title: 'Fork into Worktree…',
    palette: 'unarchived',
    icon: 'git-branch',
    summary: 'Is `fork` with `worktree` set.',
    plan: (_threads, args) => fullAccessPlan(args.access, 'the fork'),
    run: ({ actions }, args, { kind }) => actions.fork({ ...args, worktree: true, byHand: kind === 'user' }),
  }),
  editAndFork: row({
    title: 'Edit & Fork…',
    palette: 'unarchived',
    icon: 'edit',
    inPages: true,
    summary:
      "Forks from before a turn, and returns that turn's `prompt`, which the editor puts in the fork's composer.",
    effect: 'acts',
    input: {
      threadId,
      turnId: z.string(),
      itemId: internal(z.string()),
      worktree: flag,
      currentFiles: flag,
      access,
      ...PROVIDER,
    },
    output: z.extend(Fork, { prompt: z.string() }),
    plan: (_threads, args) => fullAccessPlan(args.access, 'the fork'),
    async run({ actions, transcripts }, { threadId, turnId, itemId, ...options }, { kind }) {
      const turns = await transcripts.read(threadId, itemId ? RECENT_TURNS : undefined);
      const opening = turns.find(({ id }) => id === turnId)?.items.find(({ type }) => type === 'user');
      const promptId = itemId ?? opening?.id;
      const prompt = promptId ? await transcripts.wholeItem(threadId, turnId, promptId) : null;
      if (prompt?.type !== 'user') throw new Error(`The thread has no prompt in turn ${turnId}, so no fork was made.`);
      const place = await actions.placeBefore(threadId, turns, turnId);
      const made = await actions.fork({ ...options, ...place, byHand: kind === 'user' });
      const notices = [
        made.notice,
        opening && opening.id !== prompt.id && WAS_STEER,
        prompt.images.length > 0 && NO_IMAGES,
      ];
      const notice = notices.filter(Boolean).join(' ');
      return { ...made, ...(notice && { notice }), prompt: ownWords(prompt.text) };
    },
  }),
  implementPlan: row({
    title: 'Implement Plan',
    palette: 'plan',
    inPages: true,
    summary:
      'Leaves Plan mode and carries out the proposed plan, here or in a fork. It returns the thread that does so.',
    effect: 'acts',
    input: { threadId, inFork: flag, provider: internal(z.string()), model: internal(z.string()) },
    output: z.extend(OfThread, { notice: text }),
    async run({ actions, catalog, messages, transcripts }, { threadId, inFork, ...provider }) {
      const [last] = await transcripts.read(threadId, 1);
      if (last?.status !== 'completed' || !last.items.some(isProposedPlan))
        throw new Error('The last turn did not end with a proposed plan.');
      if (inFork) {
        const earlier = [...catalog.threads.values()].filter(({ forkedFromId }) => forkedFromId === threadId).length;
        const { threadId: forkId, notice } = await actions.fork({
          threadId,
          mode: 'default',
          name: oneLine(`Implement${earlier > 0 ? ` ${earlier + 1}` : ''}: ${catalog.title(threadId)}`),
          text: IMPLEMENT,
          ...provider,
        });
        return { threadId: forkId, ...(notice && { notice }) };
      }
      await actions.configure(threadId, { mode: 'default' });
      await messages.submit('send', { threadId, text: IMPLEMENT });
      return { threadId };
    },
  }),
  fanOut: row({
    title: 'Fan Out…',
    palette: 'unarchived',
    icon: 'type-hierarchy-sub',
    inPages: true,
    summary:
      'Starts a fork in a worktree for each variant, and rejects only if all fail. With `fresh` and a `cwd` in place of the thread, they are attempts with no source, which also take `base`. With no `variants`, it opens the page and returns nothing.',
    effect: 'acts',
    input: {
      threadId: text,
      variants: z.array(z.object({ text: z.string(), name: detail, model: detail, effort: detail })),
      ...POINT,
      mode,
      fresh: flag,
      cwd: text,
      base: text,
    },
    output: z.array(z.union([Fork, z.object({ sourceThreadId: textOrNull, error: z.string() })])),
    plan: (_threads, args) => fullAccessPlan(args.access, 'the attempts'),
    run({ actions }, { threadId, fresh, cwd, ...args }, { kind }) {
      const request = { ...args, cwd, byHand: kind === 'user' };
      if (!fresh && threadId !== undefined) return actions.fanOut({ ...request, threadId });
      if (threadId !== undefined) throw new Error('Give "fresh" or "threadId", not both.');
      if (!fresh || cwd === undefined) throw new Error('Give "threadId", or "fresh" and "cwd".');
      return actions.startAttempts({ ...request, cwd });
    },
  }),
  overlaps: row({
    summary:
      "Returns a row for each pair of tasks in that folder's repository that changed the same file, rival attempts too. `checkout` adds a row with one id for each task that overlaps with the checkout.",
    effect: 'reads',
    input: { cwd: z.string(), checkout: flag },
    output: z.array(z.object({ threadIds: paths, files: paths, conflicts: paths })),
    async run({ files }, { cwd, checkout }) {
      const pairs = await files.forecast.read(await checkPath(cwd, 'folder'));
      return pairs.filter(({ threadIds }) => checkout || threadIds.length > 1);
    },
  }),
  showOverlap: row({
    title: 'Show Overlap',
    palette: 'never',
    inPages: true,
    summary: 'Opens the files that both tasks have changed. Without the second, it compares with the checkout.',
    effect: 'reads',
    input: { threadId, againstThreadId: text },
    output: z.object({ files: paths }),
  }),
  forkHeadless: row({
    title: 'Fork Thread Headless…',
    palette: 'unarchived',
    summary:
      'Runs one prompt on a fork with `codex exec`, and resolves when Codex exits. [Its options](#options-of-a-headless-fork) are below.',
    effect: 'acts',
    input: {
      threadId,
      text,
      images: texts,
      cwd: text,
      ...PROVIDER,
      effort: text,
      sandbox: access,
      access,
      fullAuto: flag,
      config: z.optional(z.union([z.array(z.string()), z.record(z.string(), z.json())])),
      enable: texts,
      disable: texts,
      ephemeral: flag,
      outputSchema: text,
      outputLastMessage: text,
      skipGitRepoCheck: flag,
      strictConfig: flag,
      ignoreRules: flag,
      ignoreUserConfig: flag,
      timeoutMs: z.optional(z.number()),
      dangerouslyBypassApprovalsAndSandbox: flag,
      dangerouslyBypassHookTrust: flag,
    },
    editorInput: { interactive: flag },
    output: z.object({
      threadId,
      sourceThreadId: z.string(),
      exitCode: z.number(),
      lastMessage: textOrNull,
      notice: text,
    }),
    // A task or another extension must not be able to turn the safeguards off unseen.
    asks: 'anyone',
    plan(_threads, args, { describe, kind }): Plan | null {
      const dangers = DANGERS.filter(([option]) => args[option]).map(([, words]) => words);
      const question = `Fork ${describe(args.threadId)} with Codex's safeguards off?`;
      const declined = "Bypassing Codex's safeguards was not confirmed, so nothing ran.";
      const plan = { question, detail: dangers.join('\n\n'), button: 'Run Without Safeguards', declined };
      if (dangers.length > 0) return plan;
      if (isInEditor(kind)) return null;
      // Codex's own options can lift the sandbox, and `outputLastMessage` is written outside it.
      const mayWiden =
        args.config ??
        args.enable ??
        args.disable ??
        args.ignoreRules ??
        args.ignoreUserConfig ??
        args.outputLastMessage;
      if (mayWiden) return { ...plan, detail: "Its options can override the source's limits." };
      return fullAccessPlan(args.sandbox ?? args.access, 'the fork');
    },
    run: ({ actions }, args, { signal, onStart }) => actions.forkHeadless(args, { signal, onStart }),
  }),
};
