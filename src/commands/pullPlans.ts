// The plan halves of Push, Open Pull Request and Merge.
import { plural } from '../base/words/plural';
import type { MergeMethod } from '../model/pulls/pullRequest';
import { checkPullText, joinText, type PullText } from '../model/pulls/pullText';
import { METHOD_NAMES, mergeDoubts } from '../model/pulls/pullWords';
import type { OpenPreview, PushPreview, Threads } from '../threads/threads';
import type { Plan } from './consent';
import { CommandError } from './errors';
import type { Caller } from './row';
import { BRANCH } from './rows/branch';

export interface PushPlan<Preview = PushPreview> extends Plan {
  preview: Preview;
  /** For the commit, if one is needed. */
  message: string;
  mixed: string[];
  notes: string[];
  /** What the commit would hold that is not the thread's own, or lack that is. */
  doubts: Plan[];
}

export type OpenPlan = PushPlan<OpenPreview> & { text: PullText };

export interface MergePlan extends Plan {
  commit: string;
  methods: MergeMethod[];
}

interface Pushed {
  threadId: string;
  message?: string;
  branch?: string;
}

/** Even a plan asks GitHub or a model, which an agent's call must not bring about. */
export function refuseAgent({ kind }: Caller, deed: string): void {
  if (kind === 'agent') throw new CommandError('needsConsent', `Only the user can ${deed}, so nothing was done.`);
}

async function commitPart(
  threads: Threads,
  { threadId, message }: Pushed,
  caller: Caller,
  { isUncommitted }: PushPreview,
): Promise<Pick<PushPlan, 'doubts' | 'message' | 'mixed' | 'notes'>> {
  const plan = isUncommitted ? await BRANCH.commit.plan?.(threads, { threadId, message }, caller) : null;
  if (!plan) return { message: '', mixed: [], notes: [], doubts: [] };
  const [first, ...notes] = plan.notes;
  return {
    message: plan.message,
    mixed: plan.preview.mixed,
    doubts: plan.doubts,
    notes: [`It commits ${first}`, ...notes],
  };
}

const detailOf = (text: string, { notes, doubts }: Pick<PushPlan, 'doubts' | 'notes'>): string =>
  [text, ...notes, ...doubts.map(({ detail }) => detail), 'Your Git hooks run.'].filter(Boolean).join('\n\n');

export async function planPush(threads: Threads, args: Pushed, caller: Caller): Promise<PushPlan> {
  refuseAgent(caller, 'push');
  const preview = await threads.pulls.previewPush(args.threadId, args.branch);
  const part = await commitPart(threads, args, caller, preview);
  const question = `Push ${caller.describe(args.threadId)} to ${preview.to.branch} on ${preview.to.remote}?`;
  return { ...part, preview, question, detail: detailOf(part.message, part), button: 'Push' };
}

/** The editor has Codex draft the text while the user can already edit it, so its plan does not wait for that. */
export async function planOpen(threads: Threads, args: Pushed & Partial<PullText>, caller: Caller): Promise<OpenPlan> {
  refuseAgent(caller, 'open a pull request');
  const { actions, pulls } = threads;
  const { threadId, title, body } = args;
  const preview = await pulls.previewOpen(threadId, args.branch);
  const isDrafted = caller.kind !== 'user' && (title === undefined || body === undefined);
  const offered = await (isDrafted ? actions.draftPullText : actions.proposePullText)(threadId, preview);
  const text = checkPullText({ title: title ?? offered.title, body: body ?? offered.body });
  const own = await commitPart(threads, { ...args, message: args.message ?? text.title }, caller, preview);
  const { repository, to, base, subjects } = preview;
  const route = `It goes from ${to.branch} on ${to.remote} into ${base.name} of ${repository.owner}/${repository.name}${subjects.length > 0 ? `, with ${plural(subjects.length, 'earlier commit')}` : ''}.`;
  const part = { ...own, notes: [route, ...base.doubts, ...own.notes] };
  const question = `Open a pull request for ${caller.describe(threadId)}?`;
  return { ...part, preview, text, question, detail: detailOf(joinText(text), part), button: 'Open Pull Request' };
}

/** Without a `commit`, it goes by the one on record, which is the one that every screen shows. */
export async function planMerge(
  { pulls }: Threads,
  { threadId, method, commit: named }: { threadId: string; method?: MergeMethod; commit?: string },
  caller: Caller,
): Promise<MergePlan> {
  refuseAgent(caller, 'merge');
  const commit = named ?? (await pulls.view(threadId)).commit;
  const { facts, methods } = await pulls.previewMerge(threadId, commit, method);
  if (facts.state === 'merged') throw new Error(`#${facts.number} has been merged already.`);
  const [first] = methods;
  const what = `#${facts.number}, ${caller.describe(threadId)},`;
  return {
    question: first ? `Merge ${what} into ${facts.base}?` : `Add ${what} to the merge queue of ${facts.base}?`,
    detail: [...mergeDoubts(await pulls.view(threadId)), `It is merged only at ${commit.slice(0, 7)}.`].join('\n'),
    button: first ? METHOD_NAMES[first] : 'Add to Merge Queue',
    commit,
    methods,
  };
}
