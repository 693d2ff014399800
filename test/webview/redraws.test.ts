import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { bundlePanel, PanelPage } from './panelPage';
import { test } from './panelTest';
import { agent, BUSY, exchanges, turn, user } from './samples';

const inject = [fileURLToPath(new URL('drawRecorder.ts', import.meta.url))];
const PARTS_OF_A_TURN = ['Marks', 'Prompt', 'ShowChanges', 'TurnEnd'];

test('a streaming reply redraws neither the composer nor other turns, and typing redraws no turn', async ({
  browser,
}) => {
  const panel = await PanelPage.open(browser, await bundlePanel('thread', { inject, minify: false }));
  const drawn = async (...names: string[]) =>
    (await panel.page.evaluate<string[]>('drawn.splice(0)')).filter((name) => names.includes(name)).sort();
  const history = [turn('t0', [user('Begin.', 'c1')]), ...exchanges(1, 3)];
  const withReply = (text: string) => [
    ...history,
    turn('live', [{ ...agent(text), status: 'running' }], { status: 'running' }),
  ];
  await panel.show(BUSY, withReply('One'));
  expect(new Set(await drawn('Composer', ...PARTS_OF_A_TURN))).toEqual(new Set(['Composer', ...PARTS_OF_A_TURN]));

  await panel.update(null, withReply('One two'));
  expect(await panel.text('.streaming')).toBe('One two');
  expect(await drawn('Composer', ...PARTS_OF_A_TURN)).toEqual([]);

  await panel.update({ contextUsed: 0.5, changedTurns: { t2: { approximate: false } } });
  expect(await drawn(...PARTS_OF_A_TURN)).toEqual(['ShowChanges']);

  await panel.box.press('a');
  await panel.drawn();
  expect(await drawn('Composer', 'Transcript', ...PARTS_OF_A_TURN)).toEqual(['Composer']);
  await panel.page.close();
  expect(panel.faults).toEqual([]);
});
