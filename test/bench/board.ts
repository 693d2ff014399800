// The board: typing on it while threads stream, drawing a large family, what it costs hidden, and the forecast.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Projects } from '../../src/threads/threads';
import { newRepository } from '../support/repository';
import { CODEX, type ScratchCodex } from '../support/scratchCodex';
import { scratchThreads } from '../support/scratchThreads';
import { boardOf, boardRow } from '../webview/boardSamples';
import { bundlePanel, launchChromium, PanelPage } from '../webview/panelPage';
import { type Bench, median, timed } from './bench';
import { KEY_RECORDER, typingDelays } from './keyDelays';
import { SyntheticHome } from './syntheticHome';

const [STREAMING, FORKS, TURNS, TASKS] = [20, 200, 5000, 8];
/** As `BoardPanel` sends them. */
export const UPDATE_MS = 200;
/** A window that shows no thread. */
export const VIEWER = {
  inPanel: () => false,
  inComparison: () => false,
  inWorkspace: () => true,
  unread: [],
  saveUnread() {},
};
const SAMPLE_MS = 10_000;

type Open = () => Promise<PanelPage>;

async function typing(bench: Bench, open: Open) {
  const panel = await open();
  await panel.page.evaluate(KEY_RECORDER);
  const rows = (words: string) =>
    Array.from({ length: STREAMING }, (_, n) => boardRow(`Task ${n}`, { working: true, lastTurn: 'running', words }));
  await panel.send(boardOf(rows('thinking')));
  const box = panel.page.getByRole('textbox').first();
  const still = await typingDelays(panel.page, box);
  await panel.page.evaluate(
    ({ json, ms }) => {
      let sent = 0;
      setInterval(
        () => window.postMessage({ ...JSON.parse(json.replaceAll('WORDS', `step ${++sent}`)), now: Date.now() }),
        ms,
      );
    },
    { json: JSON.stringify(boardOf(rows('WORDS'))), ms: UPDATE_MS },
  );
  const streaming = await typingDelays(panel.page, box);
  bench.row(
    `Typing on the board, ${STREAMING} threads streaming, 95th percentile`,
    { ms: streaming(0.95) },
    ['none streaming', still(0.95)],
    ['a fixed limit', 50, 1],
  );
  await panel.page.close();
}

async function graph(bench: Bench, open: Open, scratch: ScratchCodex) {
  const { id } = new SyntheticHome(scratch.home).addFamily(FORKS, TURNS);
  const threads = scratchThreads(scratch, CODEX);
  await threads.catalog.refresh();
  const [reading, drawing]: number[][] = [[], []];
  const ms = await bench.repeat(async () => {
    const [panel, family] = [await open(), threads.views.graph(id)];
    reading.push(await timed(() => family.lanes()));
    const message = boardOf([], await family.lanes());
    drawing.push(await timed(() => panel.send(message)));
    if ((await panel.page.locator('.lane').count()) !== FORKS + 1) throw new Error('The graph lacks lanes.');
    family.dispose();
    await panel.page.close();
    return (reading.at(-1) ?? 0) + (drawing.at(-1) ?? 0);
  });
  const size = `${FORKS} forks and ${TURNS.toLocaleString('en')} turns`;
  bench.row(`Drawing the graph of ${size}`, { ms: median(drawing) }, ['a fixed limit', 500, 1]);
  bench.row('The same, with the first read of its rollouts', { ms }, ['a fixed limit', 500]);
  await threads.dispose();
}

async function processorTime() {
  const start = process.cpuUsage();
  await sleep(SAMPLE_MS);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** A board that is hidden has disposed of what it follows. */
async function hidden(bench: Bench, scratch: ScratchCodex) {
  bench.model.on('stream', async (_request, reply) => {
    const answer = reply.stream();
    while (isStreaming) answer.write(await sleep(50, 'word '));
    answer.end();
  });
  let isStreaming = true;
  const threads = scratchThreads(scratch, CODEX);
  const attention = threads.views.attention(VIEWER);
  for (let n = 0; n < STREAMING; n++) await threads.actions.start({ cwd: scratch.project, text: 'stream' });
  await processorTime();
  const none = await processorTime();
  const board = threads.views.board({ attention, projects: new Projects([]) });
  const updates = setInterval(() => JSON.stringify(board.view(false)), UPDATE_MS);
  const shown = await processorTime();
  clearInterval(updates);
  board.dispose();
  bench.row(
    `Processor time in 10 s with ${STREAMING} threads streaming, the board hidden`,
    { ms: await processorTime() },
    ['no board', none],
  );
  bench.row('The same, the board in view', { ms: shown }, ['no board', none]);
  isStreaming = false;
  await threads.dispose();
}

async function forecast(bench: Bench, scratch: ScratchCodex) {
  const text = (line: number, words: string) =>
    Array.from({ length: 40 }, (_, at) => `${at === line ? words : at}\n`).join('');
  const names = Array.from({ length: 5 }, (_, n) => `file${n}`);
  const source = newRepository(scratch.project, Object.fromEntries(names.map((name) => [name, text(-1, '')])));
  const threads = scratchThreads(scratch, CODEX);
  const edits: ((words: string) => void)[] = [];
  for (let n = 0; n < TASKS; n++) {
    const { cwd } = await threads.actions.startTask({ cwd: source.root, text: `task ${n}` });
    edits.push((words) =>
      source.write(
        Object.fromEntries(names.map((name) => [path.relative(source.root, path.join(cwd, name)), text(4 * n, words)])),
      ),
    );
  }
  let revision = 0;
  const after = (changed: typeof edits) =>
    bench.repeat(() => {
      for (const edit of changed) edit(`revision ${++revision}`);
      return timed(() => threads.files.forecast.read(source.root));
    });
  const all = await after(edits);
  bench.row(
    `The forecast of ${TASKS} tasks that share 5 files, after one has changed`,
    { ms: await after(edits.slice(0, 1)) },
    ['after all have', all],
  );
  bench.row('The same, after none has', { ms: await after([]) }, ['after all have', all]);
  await threads.dispose();
}

export async function board(bench: Bench) {
  const [browser, files] = await Promise.all([launchChromium(), bundlePanel('board')]);
  const open = () => PanelPage.open(browser, files);
  try {
    await typing(bench, open);
    await bench.withHome((scratch) => graph(bench, open, scratch));
  } finally {
    await browser.close();
  }
  await bench.withHome((scratch) => hidden(bench, scratch));
  await bench.withHome((scratch) => forecast(bench, scratch));
}
