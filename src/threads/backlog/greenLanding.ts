// Land When Green: puts a task in the landing queue, unless a person has to see it first.
import path from 'node:path';
import { nameIn } from '../../base/disk/nameIn';
import { hooksFolder } from '../../git/commit';
import type { Git } from '../../git/git';
import type { Entry } from '../../model/backlog/entry';
import { mayWeakenCheck, mendingSentence } from '../../model/forks/mending';
import { someOf } from '../../model/forks/snapshot';
import { proposedMessage } from '../actions/commitMessages';
import type { Landings } from '../landing/landings';
import type { FileRecords } from '../snapshots/fileRecords';
import type { Task } from '../storage/fileFormats';
import type { Backlogs } from '../tasks/backlogs';
import { type MendingParts, mendingChanges } from '../tasks/review/mending';
import type { ProjectScripts } from '../tasks/scripts/projectScripts';
import type { Standing, Standings } from '../tasks/state/standings';

export type GreenParts = MendingParts &
  Parameters<typeof proposedMessage>[0] & {
    backlogs: Backlogs;
    git: Git;
    landings: Landings;
    records: FileRecords;
    scripts: ProjectScripts;
    standings: Standings;
  };

const COMMANDS =
  '^(filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver|hook\\..*\\.command|core\\.fsmonitor|include.*\\.path)$';

/** The changed files that would run outside the sandbox once they are in the user's checkout, from where scripts and hooks are taken. */
async function runFromCheckout(
  { git, scripts }: GreenParts,
  task: Task,
  { changes, checkout }: Standing,
): Promise<string[]> {
  const hooks = nameIn(checkout, await hooksFolder(git, checkout));
  const { setup = '', cleanup = '' } = scripts.environment(await scripts.siteOf(task)) ?? {};
  const commands = [
    (await git.ask(['config', '--get-regexp', COMMANDS], { cwd: checkout })) ?? '',
    ...[setup, cleanup].filter((script) => script.includes('CODEX_SOURCE_TREE_PATH')),
  ].join('\n');
  // Husky's hooks are in `.husky`, and Git's folder for them is `.husky/_`.
  const folder = path.posix.basename(hooks) === '_' ? path.posix.dirname(hooks) : hooks;
  const words = commands.split(/[\s;&|()<>'"=]+/);
  const runs = (name: string): boolean =>
    /(^|\/)\.codex\//.test(name) ||
    name.startsWith(`${folder}/`) ||
    words.some((word) => word === name || word.endsWith(`/${name}`));
  return changes.map((change) => change.path).filter(runs);
}

/** Null if nothing speaks against it. */
async function whyHeld(parts: GreenParts, entry: Entry, task: Task, standing: Standing): Promise<string | null> {
  const weakening = mendingSentence((await mendingChanges(parts, task.threadId)).filter(mayWeakenCheck));
  if (weakening) return weakening;
  const running = await runFromCheckout(parts, task, standing);
  if (running.length > 0) return `It changes ${someOf(running, 3)}, which can run outside the sandbox.`;
  // Each landing gives auto-fix its tries afresh.
  const isSpent = entry.landings.count > (task.fixing?.most ?? 0);
  return isSpent ? 'Its landing was handed back as often as it may be fixed.' : null;
}

/** `files` is the tree that was found green. */
export async function landGreen(parts: GreenParts, entry: Entry, task: Task, files: string): Promise<void> {
  const { backlogs, landings, records, standings } = parts;
  const { threadId, worktree } = task;
  const amend = (changes: Partial<Entry>): Promise<boolean> =>
    backlogs.amend(worktree.repository, entry.id, () => changes);
  // These very files were queued before and were not handed back, so the user has cancelled or undone that.
  if (entry.landings.files === files) return void (await amend({ landWhenGreen: false }));
  // The user has chosen a review for it.
  const pull = records.pulls.get(task.id);
  if (pull?.opening || pull?.facts?.state === 'open') return void (await amend({ landWhenGreen: false }));
  const [standing, preview] = [await standings.of(task), await landings.preview(threadId)];
  const reason = preview.check?.chosen
    ? await whyHeld(parts, entry, task, standing)
    : 'The project has no check that you have agreed to, so nothing says that it is green.';
  if (standing.files !== files || (await standings.of(task)).files !== files) return;
  if (reason) return void (await amend({ held: { files, reason } }));
  const message = await proposedMessage(parts, threadId);
  const now = backlogs.read(worktree.repository).find(({ id }) => id === entry.id);
  if (!now?.landWhenGreen || now.isPaused) return;
  await landings.request([{ preview, message, isUnattended: true }]);
  await amend({ landings: { count: entry.landings.count + 1, files }, held: null });
  // Stop All, or a change of mind, can have come just before the landing was there to be cancelled.
  const then = backlogs.read(worktree.repository).find(({ id }) => id === entry.id);
  if (!then?.landWhenGreen || then.isPaused) await landings.cancel(threadId);
}
