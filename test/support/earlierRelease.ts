// Leaves a task as the releases did that kept its Keeps and updates in its record, and never moved its branch.
import * as z from 'zod/mini';
import { TASK } from '../../src/threads/storage/fileFormats';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { newRecord } from '../../src/threads/tasks/worktrees/origins';
import type { keepBench } from './keepBench';
import { type Files, type Repository, repositoryAt } from './repository';

type Bench = Awaited<ReturnType<typeof keepBench>>;

/** The thread's id is `t`. `version` is that of the record. */
export async function earlierTask(bench: Bench, version: 3 | 4, from = {}) {
  const { source, snapshots } = bench;
  const origin = await bench.origins.ofTask(source.root, from);
  const worktree = await bench.worktrees.create(origin, 't', async (made) => made);
  const task = repositoryAt(worktree.folder);
  const store = snapshots.store(origin.base.store);
  const format = { ...TASK, upgrades: TASK.upgrades?.slice(0, version - 1), schema: z.looseObject({}) };
  const { id, target, inherited, ...fields } = newRecord('t', worktree, origin);
  let record = { ...fields, keeps: [] as object[], updates: [] as object[] };
  async function save(changes: object) {
    record = { ...record, ...changes };
    const records = new RecordStore(bench.storage, format, () => {});
    await records.update('t', () => record).finally(() => records.dispose());
  }

  async function stepIn(checkout: Repository, files: Files) {
    const then = await snapshots.take(checkout.root);
    checkout.write(files);
    const changes = await store.diff(then.tree, (await snapshots.take(checkout.root)).tree);
    const side = (which: 'before' | 'after') => store.treeOf(changes.map((each) => [each.path, each[which]]));
    const [before, after] = [await side('before'), await side('after')];
    return { root: checkout.root, at: Date.now(), state: 'applied', before, after, conflicts: [], left: [] };
  }

  await save({});
  return {
    ...task,
    /** `written` is what the Keep made of the checkout's files. */
    async keep(written: Files) {
      const { tree } = await snapshots.take(task.root);
      await save({ keeps: [...record.keeps, { ...(await stepIn(source, written)), tree, replacedUntil: 0 }] });
    },
    /** `written` is what the update made of the worktree's files, and `unwritten` what a kill kept it from. */
    async update(written: Files, unwritten?: Files) {
      const now = await snapshots.take(source.root);
      const arrived = await store.diff(origin.base.tree, now.tree);
      const own = origin.apart ? arrived.filter(({ path }) => !(path in written)) : [];
      const base = await store.treeOf(
        own.map(({ path, before }) => [path, before]),
        now.tree,
      );
      const marked = Object.keys(written).filter((name) => String(written[name]).includes('<<<<<<<'));
      const step = { ...(await stepIn(task, written)), from: source.root, head: now.head, base, shared: now.tree };
      task.write(unwritten ?? {});
      const state = unwritten ? 'applying' : 'applied';
      await save({ keeps: [], updates: [...record.updates, { ...step, state, marked, keeps: record.keeps }] });
    },
    async remove() {
      const files = await snapshots.take(task.root);
      source.git('worktree', 'remove', '--force', task.root);
      source.git('branch', '-D', worktree.branch);
      const removal = { branch: worktree.branch, snapshot: true, deleted: [], modes: {} };
      await save({ last: { ...files, unlisted: [], ...(version > 3 && { removal }) } });
    },
  };
}
