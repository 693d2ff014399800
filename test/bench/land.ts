// Eight tasks land through a keeper, against a script that rebases, checks and merges them one by one.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { endKeepers, installKeeper } from '../support/keepers';
import { GIT_ENV, newRepository, type Repository, repositoryAt } from '../support/repository';
import { CODEX, type ScratchCodex } from '../support/scratchCodex';
import { scratchThreads } from '../support/scratchThreads';
import { environment } from '../support/tasks';
import { type Bench, timed } from './bench';
import { nameOf, textOf } from './forkFiles';

const [TASKS, FILES] = [8, 1000];
const CHECK = 'sleep 10; ! test -f fire -a -f ice';
const SCRIPT = `for tree; do (cd "$tree" && git add -A && git commit -qm Work && git rebase -q main && eval "$CHECK") &&
  git merge -q --ff-only "$(basename "$tree")"; done; true`;

/** The task at `culprit` fails only together with the first. */
const workOf = (at: number, culprit: number | null) => ({
  [nameOf(at)]: textOf(at, 1),
  ...(at === 0 && { fire: '' }),
  ...(at === culprit && { ice: '' }),
});

function project(root: string) {
  const files = Object.fromEntries(Array.from({ length: FILES }, (_, n) => [nameOf(n), textOf(n, 0)]));
  const source = newRepository(root, { ...files, ...environment({ setup: 'true', test: CHECK }) });
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  return source;
}

function requireLanded(source: Repository, culprit: number | null) {
  const landed = Number(source.git('rev-list', '--count', 'main')) - 1;
  if (landed !== (culprit === null ? TASKS : TASKS - 1)) throw new Error(`${landed} tasks landed in ${source.root}.`);
}

/** Resolves to its milliseconds. It mostly sleeps, so it runs beside ours. */
function byScript(scratch: ScratchCodex, culprit: number | null) {
  const source = project(path.join(scratch.root, 'plain'));
  const trees = Array.from({ length: TASKS }, (_, at) => path.join(scratch.root, `tree${at}`));
  for (const [at, tree] of trees.entries()) {
    source.git('worktree', 'add', '--quiet', tree);
    repositoryAt(tree).write(workOf(at, culprit));
  }
  const options = { cwd: source.root, env: { ...GIT_ENV, CHECK }, extendEnv: false };
  return timed(() => execa('bash', ['-c', SCRIPT, 'land', ...trees], options)).finally(() =>
    requireLanded(source, culprit),
  );
}

async function measure(bench: Bench, scratch: ScratchCodex, culprit: number | null) {
  const source = project(scratch.project);
  const keeperProgram = () => installKeeper(path.join(scratch.root, 'extension'));
  const threads = scratchThreads(scratch, CODEX, { keeperProgram, worktreeSetup: () => 'always' });
  try {
    const { actions, landings, parts } = threads;
    const ids: string[] = [];
    const folders: string[] = [];
    for (let at = 0; at < TASKS; at++) {
      const request = { cwd: source.root, text: `task ${at}`, access: 'workspace-write' } as const;
      const { threadId, cwd } = await actions.startTask(request);
      ids.push(threadId);
      folders.push(cwd);
    }
    for (const id of ids) while ((await threads.transcripts.read(id)).at(-1)?.status !== 'completed') await sleep(100);
    await parts.recorder.drained();
    for (const [at, folder] of folders.entries()) repositoryAt(folder).write(workOf(at, culprit));
    const script = byScript(scratch, culprit);
    const ms = await timed(async () => {
      const previews = await Promise.all(ids.map((id) => landings.preview(id)));
      await landings.request(previews.map((preview) => ({ preview, message: 'Work' })));
      await Promise.all(ids.map((id) => landings.ended(id)));
    });
    requireLanded(source, culprit);
    const [work, limit] =
      culprit === null ? ['Eight tasks land', 0.25] : ['Seven of eight land, and one is handed back', 1];
    bench.row(`${work}, with a check of 10 s`, { ms }, ['One by one', await script, limit]);
  } finally {
    await threads.dispose();
    endKeepers(path.join(scratch.root, 'storage'));
  }
}

/** Halving takes the most checks for the second task: 8, 4, 2, 1, itself with a fresh set-up, and the other 6. */
export async function land(bench: Bench) {
  for (const culprit of [null, 1]) await bench.withHome((scratch) => measure(bench, scratch, culprit));
}
