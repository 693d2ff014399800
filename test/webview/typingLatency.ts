// Measures typing while 2,000 deltas a second stream into a 1,000-turn thread: npx tsx test/webview/typingLatency.ts
import { bundlePanel, launchChromium, PanelPage } from './panelPage';
import { agent, BUSY, FULL_TURN, turn } from './samples';

const BATCH_MS = 40;
const BATCH_CHARACTERS = 80 * 4;
const KEYS = 150;

/** From each key press to the end of the frame that shows it. */
const RECORDER = `window.delays = [];
addEventListener('keydown', ({ timeStamp }) => {
  requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
}, true);`;

async function measure(panel: PanelPage, name: string) {
  await panel.box.pressSequentially(''.padEnd(KEYS, 'typing '), { delay: 60 });
  const delays = (await panel.page.evaluate<number[]>('delays.splice(0)')).sort((a, b) => a - b);
  const at = (share: number) => `${delays[Math.floor(share * (delays.length - 1))]?.toFixed(0)} ms`;
  console.log(`${name}: median ${at(0.5)}, 95th percentile ${at(0.95)}, worst ${at(1)}`);
}

async function main() {
  const browser = await launchChromium();
  const panel = await PanelPage.open(browser, await bundlePanel());
  await panel.page.evaluate(RECORDER);
  await panel.show(BUSY);
  await measure(panel, 'Empty thread');

  const history = Array.from({ length: 999 }, (_, index) => ({ ...FULL_TURN, id: `t${index}` }));
  const live = turn('live', [{ ...agent(''), status: 'running' }], { status: 'running' });
  const started = performance.now();
  await panel.show(BUSY, [...history, live]);
  console.log(`Drawing 1,000 turns at once: ${(performance.now() - started).toFixed(0)} ms`);
  await measure(panel, '1,000 turns');

  const reply = FULL_TURN.items.find((item) => item.type === 'agent')?.text;
  await panel.page.evaluate(
    ({ ids, live, reply, ms, characters }) => {
      const start = performance.now();
      setInterval(() => {
        const text = ''.padEnd(((performance.now() - start) / ms) * characters, `${reply}\n\n`);
        window.postMessage({ type: 'update', turns: [...ids, { ...live, items: [{ ...live.items[0], text }] }] });
      }, ms);
    },
    { ids: history.map(({ id }) => id), live, reply, ms: BATCH_MS, characters: BATCH_CHARACTERS },
  );
  await measure(panel, '1,000 turns, streaming');
  await browser.close();
}

void main();
