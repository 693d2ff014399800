import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { unseenChanges } from '../../src/threads/tasks/scripts/unseenChanges';
import { keepBench } from '../support/keepBench';
import type { Repository } from '../support/repository';

/** A file's times come from a coarse clock, so this writes until they show that it was written just now. */
function writeLater(folder: Repository, name: string, text: string) {
  const now = Date.now() + 1;
  do folder.write({ [name]: text });
  while (fs.statSync(path.join(folder.root, name)).ctimeMs <= now);
}

async function open() {
  const bench = await keepBench({ mine: 'old', shared: 'old', later: 'old' });
  onTestFinished(bench.close);
  const { records, saves, snapshots, source } = bench;
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  return {
    ...bench,
    async turn({ root }: Repository, work: () => unknown) {
      const start = await snapshots.take(root);
      await records.turns.update(root, () => ({ turnId: root, start, end: null }));
      await work();
      const end = await snapshots.take(root);
      await records.turns.update(root, (turn) => ({ ...turn, end }));
    },
    async save(folder: Repository, name: string, text: string) {
      saves.expect(path.join(folder.root, name));
      folder.write({ [name]: text });
      await saves.note(path.join(folder.root, name));
    },
    async unseen() {
      const site = { task: records.tasks.get('t'), checkout: source.root };
      return (await unseenChanges({ ...bench, jobs: { read: () => null } }, site, 'npm test'))?.files;
    },
  };
}

test("a file that only the user saved in a worktree is not the model's, nor is one committed before a removal", async () => {
  const { files, save, task: start, turn, unseen } = await open();
  const task = await start('t');
  await turn(task, () => writeLater(task, 'shared', 'model'));
  await save(task, 'mine', 'one');
  await save(task, 'mine', 'two');
  await save(task, 'shared', 'model, and the user');
  await save(task, 'later', 'user');
  writeLater(task, 'later', 'a command that was left running');
  expect(await unseen()).toEqual(['later', 'shared']);

  await files.commit('t', 'Work');
  task.write({ later: 'more' });
  await files.removeWorktree('t', true);
  await files.restoreWorktree('t');
  expect(await unseen()).toEqual(['later']);
});

test("a file that only the user saved in the checkout during a turn is not the model's", async () => {
  const { fork, save, source, turn, unseen } = await open();
  await turn(source, async () => {
    source.write({ shared: 'model' });
    await save(source, 'shared', 'model, and the user');
    await save(source, 'mine', 'user');
  });
  await fork('t');
  expect(await unseen()).toEqual(['shared']);
});
