// What a review needs before VS Code can show its list and its first diff, against Git's own list.
import assert from 'node:assert';
import { openThreads } from '../../src/threads/threads';
import { wire } from '../../src/threads/wiring';
import { newRepository, repositoryAt } from '../support/repository';
import type { Bench } from './bench';
import { FILES, inTurn, nameOf, optionsFor, textOf } from './forkFiles';

const CHANGED = 1000;

export function review(bench: Bench) {
  return bench.withHome(async (scratch) => {
    const source = newRepository(scratch.project);
    source.git('config', 'gc.auto', '0');
    source.commit(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [nameOf(n), textOf(n, 0)])));
    source.git('gc', '--quiet');
    const options = optionsFor(scratch);
    const parts = wire(options);
    const threads = openThreads(options, parts);
    try {
      const { threadId, cwd } = await threads.actions.startTask({ cwd: source.root, text: 'task' });
      const session = parts.sessions.of(threadId);
      await session.until(() => session.latest?.status === 'completed', 60_000);
      await parts.recorder.drained();
      const task = repositoryAt(cwd);
      // Git reads every file that is as new as the index, until something writes the index in a later second.
      await new Promise((resolve) => setTimeout(resolve, 1100));
      task.git('status');
      let revision = 0;
      const edit = (count: number) => {
        revision++;
        const numbers = Array.from({ length: count }, (_, at) => (at * FILES) / CHANGED);
        task.write(Object.fromEntries(numbers.map((n) => [nameOf(n), textOf(n, revision)])));
      };
      /** A turn's end takes a snapshot, and its task's row is read, and with it the list, before anyone chooses Review. */
      const endTurn = async (count: number) => {
        edit(count);
        await parts.snapshots.take(cwd);
        await parts.inspections.read(parts.registry.require(threadId));
        await parts.seen.drained();
      };
      const open = async () => {
        const { store, files } = await threads.tasks.seen.list(threadId);
        assert.equal(files.length, CHANGED);
        await threads.files.read(store, files.find(({ news }) => news).news.before.id);
      };
      const row = async (work: string, prepare: () => unknown, limit?: number) => {
        const [ms, theirs] = await inTurn(bench, prepare, open, () => task.git('diff', '--stat'));
        bench.row(work, { ms }, ['git diff --stat', theirs, limit]);
      };
      await row('The list and first file of a review of 1,000 files, 10,000 files', () => endTurn(CHANGED), 2);
      await row('The same, when nothing has read the files yet', () => edit(CHANGED));
      const fix = () => threads.tasks.seen.markPaths(threadId).then(() => endTurn(1));
      await row('The same, with all viewed and one changed again', fix, 2);
    } finally {
      await threads.dispose();
    }
  });
}
