// What `new` does with an issue or a pull request to start from.
import { issuePrompt } from '../model/pulls/issue';
import type { Threads } from '../threads/threads';
import type { Plan } from './consent';
import { CommandError } from './errors';
import { refuseAgent } from './pullPlans';
import type { Caller } from './row';

interface Asked {
  cwd: string;
  text?: string;
  name?: string;
  worktree?: boolean;
  base?: string;
  issue?: string | number;
  pullRequest?: string | number;
}

/** `prompt` is the issue as it was shown. */
export type StartPlan = Plan & { prompt?: string };

function check({ worktree, base, issue, pullRequest }: Asked, caller: Caller): void {
  if (issue === undefined && pullRequest === undefined) return;
  refuseAgent(caller, 'start a task from GitHub');
  if (!worktree)
    throw new CommandError('wrongCall', '"issue" and "pullRequest" are for a new worktree. Pass "worktree": true too.');
  if (pullRequest !== undefined && base !== undefined)
    throw new CommandError('wrongCall', 'Give "pullRequest" or "base", and not both.');
}

/** `other` is what the call would ask anyway. */
export async function planStart(
  { pulls }: Threads,
  args: Asked,
  caller: Caller,
  other: Plan | null,
): Promise<StartPlan | null> {
  check(args, caller);
  if (args.issue === undefined) return other;
  const issue = await pulls.sources.issue(args.cwd, args.issue);
  const prompt = issuePrompt(issue);
  const detail = [prompt, ...(other ? [other.question, other.detail] : [])].join('\n\n');
  return {
    ...other,
    question: `Send Codex this text of #${issue.number}, by ${issue.author}?`,
    detail,
    button: 'Start Task',
    prompt,
  };
}

/** The call's prompt and starting point, with what they take from GitHub. */
export async function startFrom(
  { pulls: { sources } }: Threads,
  args: Asked,
  caller: Caller,
  plan: StartPlan | null,
): Promise<{ text: string; name?: string; pull?: Awaited<ReturnType<typeof sources.startOf>> }> {
  check(args, caller);
  if (args.issue === undefined && args.text === undefined)
    throw new CommandError('wrongCall', 'The text is missing. Give "text", or an "issue".');
  const unseen = args.issue !== undefined && !plan?.prompt ? await sources.issue(args.cwd, args.issue) : null;
  const about = unseen ? await sources.unseenIssuePrompt(unseen) : plan?.prompt;
  return {
    text: about ? [about, args.text].filter(Boolean).join('\n\n') : (args.text ?? ''),
    name: args.name ?? unseen?.title,
    pull: args.pullRequest === undefined ? undefined : await sources.startOf(args.cwd, args.pullRequest),
  };
}
