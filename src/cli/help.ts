// The words of --help that the table does not have.
import { COMMAND_NAMES, type CommandName, rowOf } from '../commands/table';
import { placesOf } from './argument';
import { flagOf, inFlags, isRequired, kebab, publicFields } from './flags';

export const OVERVIEW = `
Examples:
  codex-threads new --worktree --access workspace-write "Add a 20% sales tax"
  codex-threads board
  codex-threads steer "Add a 20% sales tax" "Use the August data"
  codex-threads follow 01a2bfc5
  codex-threads wait 01a2bfc5 && codex-threads land 01a2bfc5

A thread is its id, the first 8 or more characters of that, or its name.
"codex-threads COMMAND --help" has a command's flags and examples.

Exit status:
  0  Success. For a message that means accepted, and "wait" gives the end.
  1  Failure.
  2  A wrong call.
  3  The message was saved, but is unconfirmed.
  4  The thread needs you.`;

/** What the fields that several rows share are for. */
const FIELDS: Record<string, string> = {
  threadId: 'the thread, in place of the argument',
  taskId: 'the task, in place of the thread',
  text: 'the text, in place of the arguments',
  cwd: 'the folder',
  images: 'an image file to attach',
  name: 'the name',
  model: 'the model',
  effort: 'the reasoning effort',
  access: 'what its commands may do',
  worktree: 'work in a worktree and on a branch of its own',
  base: 'the branch or commit to go by',
  currentFiles: "with the checkout's uncommitted changes, or without them for --no-current-files",
  fix: 'how often a failed check or a conflict goes to the thread by itself',
  messageId: "the message's id",
  message: 'the commit message',
  timeoutSeconds: 'give up waiting after this long',
  mode: 'plan has Codex propose a plan and change nothing',
  agentTools: 'let the thread start and message other threads, or not for --no-agent-tools',
  approvalPolicy: 'when Codex asks you',
  provider: "the model's provider in Codex's config",
  threadIds: 'a thread, in place of the arguments',
  taskIds: 'a task, in place of a thread',
  turnId: 'the turn, by the id that read shows',
  afterTurnId: 'fork after this turn, by the id that read shows',
  beforeTurnId: 'fork before this turn',
  lastTurns: 'only so many of the newest turns',
  requestId: 'the id that requests shows',
  commentId: 'the id that list-comments shows',
  commentIds: 'an id that list-comments shows',
  path: "the file, from the repository's root",
  paths: "a file, from the repository's root",
  line: 'the first line',
  endLine: 'the last line',
  thisProject: 'only in this repository',
  promptsOnly: 'only in what was sent to Codex',
  after: 'start after this task or thread, by its id',
  at: 'start no earlier than this ISO time',
  repeat: 'start again and again, by cron such as "0 2 * * *"',
  landWhenGreen: 'land with no review once the check passes',
  list: 'a list with a task on each line, which --stdin reads too',
  issue: "a GitHub issue's number or link",
  pullRequest: "a pull request's number or link",
  variants: 'such as {"text": "Use a table", "name": "Table"}',
};

/** For the fields that are one row's own, or mean something else there. */
const OWN_FIELDS: Partial<Record<CommandName, Record<string, string>>> = {
  blame: { path: 'the file, in place of the argument', line: 'the line, counted from 1' },
  usage: { cwd: "the project's folder", since: 'only from this day or time on' },
};

/** For the rows whose summary is mostly about the editor. */
const SUMMARIES: Partial<Record<CommandName, string>> = {
  new: 'Starts a thread in this folder, and prints its id. With `worktree` it is a task.',
  reviewChanges: 'Lists the files that the thread has changed. With `sinceReview`, only those that are new to you.',
  steer: 'Adds the message to the running turn, or else queues it and says so.',
  stop: 'Stops the turn and its sub-agents. It pauses a goal, and cancels a set-up, a check or a landing.',
  wait: "Waits until the thread is at rest or needs you, and prints its last answer. That includes its queue, and a task's set-up, check, fixes and landing.",
  land: 'Commits the tasks, checks them together, and moves their target branch. The work goes on if you stop waiting, and a second call joins it. `force` is as for commit.',
  tidy: 'Removes the worktree, and archives the thread. Work that exists nowhere else takes `force`.',
  tidyLanded: 'Removes the worktree of each task that has landed, and archives its thread.',
  archiveOtherForks: 'Archives the other forks, or those in `threadIds`, and removes their worktrees.',
  forkIntoWorktree: 'Forks the thread into a worktree of its own.',
  updateAll: 'Updates each task that is behind its target and has not landed.',
  editAndFork: "Forks from before a turn, and returns that turn's prompt.",
  blame:
    'Finds the turn that wrote a line of the file as it is on disk, and says if that is a guess. A relative path starts from this folder.',
};
const OF_THE_EDITOR = /by hand|input box|opens the page|shows the card/i;

const EXAMPLES: Partial<Record<CommandName, string[]>> = {
  new: ['"Explain the checkout"', '--worktree --access workspace-write --name Tax "Add a 20% sales tax" --json'],
  send: ['Tax "Now add tests"', 'Tax --message-id nightly-42 --stdin < request.txt'],
  steer: ['01a2bfc5 "Use the August data"'],
  queue: ['Tax "Then update the README"', 'Tax --stdin < request.txt'],
  wait: ['Tax --timeout-seconds 600 && codex-threads land Tax'],
  land: ['Tax Shipping --dry-run', 'Tax --message "Add a sales tax" --yes'],
  fork: ['Tax --worktree "Try a lookup table"'],
  fanOut: [`Tax --variants '[{"text": "Use a table"}, {"text": "Use a formula"}]'`],
  find: ['"sales tax" --this-project'],
  answer: ['Tax REQUEST-ID --choice accept'],
  newTasks: ['--stdin < todo.md', '--access workspace-write --fix 2 --land-when-green "Add a tax" "Add gift wrapping"'],
  blame: ['src/cart.js --line 8'],
  usage: ['Tax', '--cwd . --since 2027-01-31'],
};

export function purposeOf(name: CommandName, field: string): string | undefined {
  return OWN_FIELDS[name]?.[field] ?? FIELDS[field];
}

export function summaryOf(name: CommandName): string {
  const { summary, input } = rowOf(name);
  const sentences = (SUMMARIES[name] ?? summary).split(/(?<=\.) (?=[A-Z`[])/);
  const kept = sentences.filter(
    (sentence, at) => at === 0 || !(OF_THE_EDITOR.test(sentence) || sentence.includes('](')),
  );
  return inFlags(kept.join(' '), input)
    .replace(/`(\w+)`/g, (_all, word: string) => (COMMAND_NAMES.some((each) => each === word) ? kebab(word) : word))
    .replace(/\b(resolves|rejects)\b/g, (word) => (word === 'resolves' ? 'returns' : 'fails'))
    .replaceAll('`', '');
}

export function examplesOf(name: CommandName): string {
  const { input } = rowOf(name);
  const { subject, rest } = placesOf(input);
  const needed = publicFields(input).flatMap(([field, schema]) => {
    if (!isRequired(schema) || field === subject || field === 'cwd' || field === 'threadId') return [];
    return [...(field === rest ? [] : [flagOf(field)]), kebab(field).toUpperCase()];
  });
  const usual = [...(subject ? ['01a2bfc5'] : []), ...needed].join(' ');
  const lines = (EXAMPLES[name] ?? [usual]).map((words) => `  codex-threads ${kebab(name)} ${words}`.trimEnd());
  return `\nExamples:\n${lines.join('\n')}`;
}
