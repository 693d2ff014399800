// From Enter to the model's first request, and what waiting tasks cost.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NO_DRAFT } from '../../src/model/messages/draft';
import { Projects } from '../../src/threads/threads';
import { endKeepers, installKeeper } from '../support/keepers';
import { newRepository } from '../support/repository';
import { CODEX, type ScratchCodex } from '../support/scratchCodex';
import { scratchThreads } from '../support/scratchThreads';
import { environment } from '../support/tasks';
import { type Bench, median, timed } from './bench';
import { UPDATE_MS, VIEWER } from './board';
import { nameOf, textOf } from './forkFiles';

const SECONDS = 5;
/** The page saves what is typed this long after the first key. */
const SAVE_MS = 250;

async function firstRequest(bench: Bench, scratch: ScratchCodex, count: number) {
  const files = Object.fromEntries(Array.from({ length: count }, (_, n) => [nameOf(n), textOf(n, 0)]));
  const source = newRepository(scratch.project);
  source.git('config', 'gc.auto', '0');
  source.commit({ ...files, ...environment({ setup: `sleep ${SECONDS}` }) });
  source.git('gc', '--quiet');
  const keeper = installKeeper(path.join(scratch.root, 'extension'));
  const threads = scratchThreads(scratch, CODEX, { keeperProgram: () => keeper, worktreeSetup: () => 'always' });
  let arrived = () => {};
  bench.model.on('Add the tax', (_request, reply) => [arrived(), reply.say('Done.')]);
  const place = { worktree: true };
  const enter = () =>
    timed(async () => {
      const arrival = new Promise<void>((resolve) => (arrived = resolve));
      await Promise.all([arrival, threads.newThreads.start(source.root, { text: 'Add the tax', place }, {})]);
    });
  const page = threads.views.watchNew(source.root);
  await enter();
  const theirs: number[] = [];
  const ms = await bench.repeat(async () => {
    await sleep(2000);
    theirs.push(
      await timed(() => source.git('worktree', 'add', '--quiet', path.join(scratch.root, `plain${theirs.length}`))),
    );
    threads.newThreads.prepare(source.root, { ...NO_DRAFT, text: 'Add', place });
    await sleep(1000 * SECONDS - SAVE_MS);
    return enter();
  });
  const baseline: [string, number] = ['git worktree add and the set-up', median(theirs) + 1000 * SECONDS];
  bench.row(`From Enter to a task's first request, ${count.toLocaleString('en')} files`, { ms }, [...baseline, 0.25]);
  bench.row('The same, with no time to type', { ms: await enter() }, baseline);
  page.dispose();
  await threads.dispose();
  endKeepers(path.join(scratch.root, 'storage'));
}

/** One process runs the backlog, as a keeper does, and draws the board, while the first task streams. */
async function waitingCost(bench: Bench, scratch: ScratchCodex, count: number) {
  const { root: cwd } = newRepository(scratch.project, { file: '' });
  bench.model.on(/^waiting/, async (_request, reply) => {
    const answer = reply.stream();
    while ((await Promise.race([sleep(50, 'word '), reply.closed])) === 'word ') answer.write('word ');
  });
  const threads = scratchThreads(scratch, CODEX, { tasksAtOnce: () => 1 });
  const prompts = Array.from({ length: count }, (_, n) => ({
    text: `waiting ${n}`,
    after: n % 4 === 3 ? [n - 1] : [],
  }));
  await threads.backlog.add({ cwd, prompts });
  const board = threads.views.board({ attention: threads.views.attention(VIEWER), projects: new Projects([]) });
  const updates = setInterval(() => JSON.stringify(board.view(true)), UPDATE_MS);
  await sleep(6000);
  const ms = await bench.repeat(async () => {
    const start = process.cpuUsage();
    await sleep(3000);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  clearInterval(updates);
  board.dispose();
  await threads.dispose();
  return ms;
}

export async function starting(bench: Bench) {
  for (const count of [100, 10_000]) await bench.withHome((scratch) => firstRequest(bench, scratch, count));
}

export async function waiting(bench: Bench) {
  const ms = await bench.withHome((scratch) => waitingCost(bench, scratch, 200));
  const few = await bench.withHome((scratch) => waitingCost(bench, scratch, 20));
  bench.row('Processor time in 3 s, with the board and 200 waiting tasks', { ms }, ['with 20', few, 1.2]);
}
