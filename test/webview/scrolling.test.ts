import { expect } from 'vitest';
import type { PanelPage } from './panelPage';
import { test } from './panelTest';
import { command, exchanges, turn } from './samples';

const topOf = (panel: PanelPage, text: string) =>
  panel.page.getByText(text).evaluate((element) => element.getBoundingClientRect().top);

const distanceFromEnd = (panel: PanelPage) =>
  panel.page.locator('.scroller').evaluate((box) => Math.floor(box.scrollHeight - box.clientHeight - box.scrollTop));

async function scrollTo(panel: PanelPage, top: number) {
  await panel.page.locator('.scroller').evaluate((box, to) => box.scrollTo(0, to), top);
  await panel.drawn();
}

test('it follows the stream until the user scrolls up, and again once they return', async ({ panel }) => {
  await panel.show({}, exchanges(1, 20));
  await panel.update(null, exchanges(1, 21));
  expect(await distanceFromEnd(panel)).toBeLessThanOrEqual(0);

  await scrollTo(panel, 500);
  const before = await topOf(panel, 'Prompt 6.');
  await panel.update(null, exchanges(1, 25));
  expect(await topOf(panel, 'Prompt 6.')).toBe(before);

  await scrollTo(panel, 1e6);
  await panel.update(null, exchanges(1, 30));
  expect(await distanceFromEnd(panel)).toBeLessThanOrEqual(0);
});

test('a row that the user unfolds stays where it is', async ({ panel }) => {
  await panel.show({}, [...exchanges(1, 20), turn('last', [command('make', 'line\n'.repeat(50), 0)])]);
  const row = panel.page.getByRole('button', { name: 'make' });
  const before = await row.boundingBox();
  await row.click();
  await panel.drawn();
  expect(await row.boundingBox()).toEqual(before);
});

test('reaching the top asks once for earlier turns, which arrive without moving the page', async ({ panel }) => {
  await panel.show({ hasEarlier: true }, exchanges(21, 40));
  await scrollTo(panel, 10);
  await scrollTo(panel, 0);
  expect(await panel.posted('page')).toEqual([{ type: 'page', to: 'earlier' }]);
  const before = await topOf(panel, 'Prompt 21.');
  await panel.update({ hasEarlier: false }, exchanges(1, 40));
  expect(Math.abs((await topOf(panel, 'Prompt 21.')) - before)).toBeLessThan(1);
});

test('from the middle of a thread it pages both ways and goes to the latest turn', async ({ panel }) => {
  await panel.show({ hasEarlier: true, hasLater: true }, exchanges(5, 6));
  for (const name of ['Load earlier turns', 'Load later turns', 'Go to latest']) await panel.button(name).click();
  expect((await panel.posted('page')).map(({ to }) => to)).toEqual(['earlier', 'later', 'latest']);
  await panel.update({ hasLater: false }, exchanges(80, 100));
  expect(await distanceFromEnd(panel)).toBeLessThanOrEqual(0);
});

test('a search result is unfolded, highlighted and in view, even if its turn arrives later', async ({ panel }) => {
  const output = `${'before\n'.repeat(100)}The Needle (1)\n${'after\n'.repeat(100)}`;
  await panel.show({}, exchanges(50, 60));
  await panel.send({ type: 'reveal', turnId: 'hit', highlight: 'needle (1)' });
  await panel.update({ hasLater: true }, [
    ...exchanges(1, 10),
    turn('hit', [command('make', output, 0)]),
    ...exchanges(11, 30),
  ]);
  const found = await panel.page.evaluate(`[...CSS.highlights.get('found')].map((range) => {
    const { x, y } = range.getBoundingClientRect();
    return [String(range), document.elementFromPoint(x + 2, y + 2) === range.startContainer.parentElement];
  })`);
  expect(found).toEqual([['Needle (1)', true]]);
});
