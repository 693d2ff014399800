// Update, Commit and the forecast, called as a program calls them, against the plain Git commands.
import path from 'node:path';
import { openThreads } from '../../src/threads/threads';
import { wire } from '../../src/threads/wiring';
import { succeeds } from '../support/plainGit';
import { newRepository, repositoryAt } from '../support/repository';
import { callerOf } from '../support/table';
import type { Bench } from './bench';
import { FILES, inTurn, nameOf, optionsFor, textOf } from './forkFiles';

const [CHANGED, TASKS] = [10, 4];

export function taskBranch(bench: Bench) {
  return bench.withHome(async (scratch) => {
    const source = newRepository(scratch.project);
    for (const setting of ['gc.auto 0', 'user.name Ada', 'user.email ada@example.com'])
      source.git('config', ...setting.split(' '));
    source.commit(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [nameOf(n), textOf(n, 0)])));
    source.git('gc', '--quiet');
    const options = optionsFor(scratch);
    const parts = wire(options);
    const threads = openThreads(options, parts);
    const { call } = callerOf(threads);
    let revision = 0;
    /** Each `offset` has files of its own. */
    const changes = (offset: number) => {
      revision++;
      const numbers = Array.from({ length: CHANGED }, (_, at) => (at * FILES) / CHANGED + offset);
      return Object.fromEntries(numbers.map((n) => [nameOf(n), textOf(n, revision)]));
    };
    const start = async () => {
      const { threadId, cwd } = await threads.actions.startTask({ cwd: source.root, text: 'task' });
      const session = parts.sessions.of(threadId);
      await session.until(() => session.latest?.status === 'completed', 60_000);
      await parts.recorder.drained();
      return { threadId, ...repositoryAt(cwd) };
    };
    try {
      const task = await start();
      const { threadId } = task;
      const plain = repositoryAt(path.join(scratch.root, 'plain'));
      source.git('worktree', 'add', '--quiet', plain.root);
      const edit = (files: Record<string, string>) => {
        for (const each of [task, plain]) each.write(files);
      };
      const commits = [
        () => call('commit', { threadId, message: 'Work' }),
        () => [plain.git('add', '--all'), plain.git('commit', '--quiet', '--message', 'Work')],
      ] as const;
      // Git reads every file that is as new as the index, until something writes the index in a later second.
      await new Promise((resolve) => setTimeout(resolve, 1100));
      for (const each of [source, task, plain]) each.git('status');

      edit(changes(1));
      for (const commit of commits) await commit();
      const diverge = () => {
        edit(changes(2));
        source.commit(changes(3));
      };
      const rebase = () => plain.git('rebase', '--quiet', '--autostash', 'main');
      const update = () => call('updateWorktree', { threadId });
      const [updated, rebased] = await inTurn(bench, diverge, update, rebase);
      bench.row('Update of a commit and 10 changed files, 10,000 files', { ms: updated }, [
        'git rebase --autostash',
        rebased,
        3,
      ]);
      const [ms, theirs] = await inTurn(bench, () => edit(changes(2)), ...commits);
      bench.row('Commit of 10 files, 10,000 files', { ms }, ['git add -A && git commit', theirs, 3]);

      const tasks = [task];
      while (tasks.length < TASKS) tasks.push(await start());
      const work = () => {
        for (const [at, each] of tasks.entries())
          each.commit({ ...changes(10 + at), [nameOf(5)]: textOf(5, revision) });
        source.commit(changes(3));
      };
      const branches = tasks.map((each) => each.git('branch', '--show-current'));
      const merges = () => {
        for (const [at, each] of tasks.entries()) {
          each.git('status');
          for (const other of ['main', ...branches.slice(at + 1)])
            succeeds(source, 'merge-tree', '--write-tree', branches[at], other);
        }
      };
      const [read, merged] = await inTurn(bench, work, () => call('overlaps', { cwd: source.root }), merges);
      bench.row(`The forecast of ${TASKS} tasks that have all changed, 10,000 files`, { ms: read }, [
        'git status and git merge-tree',
        merged,
        3,
      ]);

      const dirty = () => {
        diverge();
        source.write(changes(4));
      };
      const [brought, without] = await inTurn(bench, dirty, update, rebase);
      bench.row("An Update that also brings 10 uncommitted files of the checkout's", { ms: brought }, [
        'git rebase --autostash',
        without,
      ]);
    } finally {
      await threads.dispose();
    }
  });
}
