// The commands on tasks, through a keeper, in a small and a large repository with few and many tasks, beside plain Git.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { endKeepers, installKeeper } from '../support/keepers';
import { newRepository, type Repository, repositoryAt } from '../support/repository';
import { CODEX, type ScratchCodex } from '../support/scratchCodex';
import { scratchThreads } from '../support/scratchThreads';
import { callerOf } from '../support/table';
import { type Bench, median, timed } from './bench';
import { nameOf } from './forkFiles';

const textOf = (n: number, revision: number) => `export const value${n} = ${revision};\n`.repeat(10);

async function measure(bench: Bench, scratch: ScratchCodex, files: number, count: number) {
  const source = newRepository(scratch.project);
  for (const setting of ['gc.auto 0', 'user.name Ada', 'user.email ada@example.com'])
    source.git('config', ...setting.split(' '));
  source.commit(Object.fromEntries(Array.from({ length: files }, (_, n) => [nameOf(n), textOf(n, 0)])));
  source.git('gc', '--quiet');
  const keeper = installKeeper(path.join(scratch.root, 'extension'));
  const threads = scratchThreads(scratch, CODEX, { keeperProgram: () => keeper });
  const { call } = callerOf(threads);
  const cwd = source.root;
  const times = new Map<string, { theirs: string; ours: number[]; git: number[] }>();
  async function race(name: string, args: object, theirs: string, git: () => unknown) {
    const entry = times.get(name) ?? { theirs, ours: [], git: [] };
    times.set(name, entry);
    await sleep(300);
    let result: { threadId: string; cwd: string };
    entry.git.push(await timed(git));
    entry.ours.push(await timed(async () => (result = await call(name as never, args))));
    return result;
  }
  const standing: Repository[] = [];
  let revision = 0;
  const edit = (...places: Repository[]) => {
    revision++;
    for (const each of places)
      each.write({ [nameOf(revision % files)]: textOf(0, revision), [`new${revision}`]: 'new\n' });
  };
  try {
    while (standing.length < count - 1) {
      const task = await call('new', { cwd, text: 'task', worktree: true });
      await call('wait', task);
      standing.push(repositoryAt(task.cwd));
      edit(standing.at(-1));
    }
    await bench.repeat(async () => {
      const plain = repositoryAt(path.join(scratch.root, `plain${revision}`));
      const branch = path.basename(plain.root);
      const { threadId, cwd: folder } = await race(
        'new',
        { cwd, text: 'task', worktree: true },
        'git worktree add',
        () => source.git('worktree', 'add', '--quiet', plain.root),
      );
      const task = repositoryAt(folder);
      await call('wait', { threadId });
      // Git reads every file that is as new as the index, until something writes the index in a later second.
      await sleep(1100);
      for (const each of [source, task, plain, ...standing]) each.git('status');
      edit(task, plain);
      await race('tasks', { cwd }, 'git status in each', () => [task, ...standing].map((each) => each.git('status')));
      await race('markReviewed', { threadId }, 'git status', () => plain.git('status'));
      await race('commit', { threadId, message: 'Work' }, 'git add and commit', () => plain.commit());
      edit(source);
      source.commit();
      await race('updateWorktree', { threadId }, 'git rebase', () => plain.git('rebase', '--quiet', 'main'));
      await race('land', { threadId }, 'git merge and reset', () => [
        source.git('merge', '--quiet', '--ff-only', branch),
        source.git('reset', '--quiet', '--keep', 'HEAD^'),
      ]);
      await race('removeWorktree', { threadId }, 'git worktree remove', () =>
        source.git('worktree', 'remove', plain.root),
      );
      return 0;
    });
  } finally {
    await threads.dispose();
    endKeepers(path.join(scratch.root, 'storage'));
  }
  const size = `${files.toLocaleString('en')} files, ${count} tasks`;
  for (const [name, { theirs, ours, git }] of times)
    bench.row(`\`${name}\`, ${size}`, { ms: median(ours) }, [theirs, median(git), 3]);
}

export async function everyCommand(bench: Bench, sizes: number[]) {
  for (const files of sizes)
    for (const count of files <= 1000 ? [3, 30] : [3])
      await bench.withHome((scratch) => measure(bench, scratch, files, count));
}
