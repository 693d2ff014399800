// A hook can run the work that it judges, as `npm test` does. For work that nobody has seen, that stays in the sandbox.
import fs from 'node:fs/promises';
import path from 'node:path';
import { hooksFolder } from '../../git/commit';
import type { Git, GitCall } from '../../git/git';
import { lastWords } from '../../model/forks/job';
import type { Task } from '../storage/fileFormats';
import type { ProjectScripts } from '../tasks/scripts/projectScripts';
import { Output } from '../tasks/scripts/script';
import type { ScriptRunner } from '../tasks/scripts/scriptRunner';

const HOOK_MS = 600_000;
/** The hooks that can refuse a commit, with their arguments. */
const HOOKS = { 'pre-commit': '', 'prepare-commit-msg': '"$COMMIT_FILE" message', 'commit-msg': '"$COMMIT_FILE"' };
const BY_HAND = 'Review it and choose Land, which runs your hooks as usual.';

export interface HookParts {
  git: Git;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
}

const canRun = (file: string): Promise<boolean> =>
  fs.access(file, fs.constants.X_OK).then(
    () => true,
    () => false,
  );

/** They can read what is staged and the message, and change neither. It rejects if one refuses. */
export async function runHooksInSandbox(
  { git, scriptRunner, scripts }: HookParts,
  task: Task,
  message: string,
  call: GitCall,
  stop: AbortSignal,
): Promise<void> {
  const { cwd } = call;
  const site = await scripts.siteOf(task);
  if ((await git.commandsOf(['commit'], call)).hooks.length > 0)
    throw new Error(`Git's settings name hooks, which cannot be run in the sandbox. ${BY_HAND}`);
  const folder = await hooksFolder(git, site.checkout);
  const file = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'COMMIT_EDITMSG'], { cwd });
  await fs.writeFile(file, `${message.trim()}\n`);
  for (const [name, words] of Object.entries(HOOKS)) {
    const hook = path.join(folder, name);
    if (!(await canRun(hook))) continue;
    const env = { ...site.env, GIT_INDEX_FILE: call.env?.GIT_INDEX_FILE ?? '', COMMIT_FILE: file, COMMIT_HOOK: hook };
    const [output, signal] = [new Output(), AbortSignal.any([stop, AbortSignal.timeout(HOOK_MS)])];
    const run = { script: `"$COMMIT_HOOK" ${words}`, cwd, output, signal };
    if ((await scriptRunner.inSandbox({ ...site, env }, await scriptRunner.accessOf(site, cwd, true), run)) !== 0)
      throw new Error(`Your ${name} hook failed in the sandbox. ${BY_HAND} ${lastWords(output.text)}`.trim());
  }
}
