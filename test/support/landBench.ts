// Landing on real Git, with no Codex: the check is run by a plain shell, and a window runs the queue itself.
import { spawn } from 'node:child_process';
import { LandingQueues } from '../../src/threads/landing/landingQueues';
import { Landings } from '../../src/threads/landing/landings';
import { QueueRunner } from '../../src/threads/landing/queueRunner';
import { keepBench } from './keepBench';
import type { Files } from './repository';

export async function landBench(committed: Files) {
  const bench = await keepBench(committed);
  bench.source.git('config', 'user.name', 'Ada');
  bench.source.git('config', 'user.email', 'ada@example.com');
  const project = { check: '', setUp: '', checks: 0, setUps: 0, beforeCheck: async () => {} };
  const closers: (() => Promise<unknown>)[] = [];

  const shell = ({ script, cwd, output, signal }) =>
    new Promise((resolve) => {
      const child = spawn('bash', ['-e', '-c', script], { cwd, signal }).on('error', () => {});
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => output.add('out', bytes));
      child.on('close', resolve);
    });

  function window(side = bench.open()) {
    const queues = new LandingQueues(bench.storage, (text) => bench.warnings.push(text));
    const state = { runs: true };
    const siteOf = async (task) => ({ task, ...task.worktree, checkout: bench.source.root, subfolder: '', env: {} });
    const parts = {
      ...side,
      queues,
      storage: bench.storage,
      jobs: { read: () => null },
      own: { hasKeeper: async () => false },
      timings: { pollMs: 50 },
      trusted: () => state.runs,
      scripts: {
        siteOf,
        checkCommand: ({ folder }) =>
          project.check ? { script: project.check, cwd: folder, seconds: 60, chosen: true } : null,
      },
      setUp: { approvedFor: ({ folder }) => (project.setUp ? { script: project.setUp, cwd: folder } : null) },
      scriptRunner: {
        accessOf: async () => ({}),
        approved: (_site, _purpose, _unseen, run) => ++project.setUps && shell(run),
        check: (_site, _access, run) => project.beforeCheck().then(() => ++project.checks && shell(run)),
      },
    };
    const [landings, runner] = [new Landings(parts), new QueueRunner(parts)];
    queues.watch();
    const polling = setInterval(() => runner.poll(), 50);
    async function close() {
      clearInterval(polling);
      await runner.dispose();
      await queues.dispose();
    }
    closers.push(close);
    async function request(...ids: string[]) {
      const previews = await Promise.all(ids.map((id) => landings.preview(id)));
      await landings.request(previews.map((preview) => ({ preview, message: preview.threadId })));
    }
    const ended = (...ids: string[]) => Promise.all(ids.map((id) => landings.ended(id)));
    const view = (id: string) => landings.viewOf(side.registry.require(id), landings.of(id)?.work);
    const land = (...ids: string[]) => request(...ids).then(() => ended(...ids));
    return { landings, queues, state, close, stop: () => runner.dispose(), request, ended, land, view };
  }

  /** Makes a task for each, with these changes. */
  async function tasks(changes: Record<string, Files>) {
    const made = {};
    for (const [id, files] of Object.entries(changes)) {
      made[id] = await bench.task(id);
      made[id].write(files);
    }
    return made;
  }

  return {
    ...bench,
    ...window(bench),
    project,
    window,
    tasks,
    subjects: () => bench.source.git('log', '--format=%s', 'main').split('\n').slice(0, -1).reverse(),
    placeOf: async (id: string) => (await bench.standings.of(bench.registry.require(id))).place,
    async close() {
      await Promise.all(closers.map((close) => close()));
      await bench.close();
    },
  };
}
