import { expect } from 'vitest';
import { NO_DRAFT } from '../../src/model/messages/draft';
import { OPTIONS, type PanelPage } from './panelPage';
import { test } from './panelTest';
import { BUSY, exchanges, NEW_THREAD, THREAD_ID } from './samples';

const options = (panel: PanelPage) => panel.page.getByRole('option').allInnerTexts();
const texts = async (panel: PanelPage) => (await panel.commands()).map(({ name, args }) => [name, args.text]);

async function enter(panel: PanelPage, text: string) {
  await panel.box.pressSequentially(text);
  await panel.box.press('Enter');
}

test('a slash lists the commands, and each runs what the palette would', async ({ panel }) => {
  await panel.show();
  await panel.box.press('/');
  expect(await options(panel)).toHaveLength(10);
  await panel.box.press('ArrowDown');
  await panel.box.press('Enter');
  for (const text of ['/mo', '/plan', '/goal Pass every test', '/review', '/compact', '/fork', '/new', '/new Fix it'])
    await enter(panel, text);
  expect(await panel.commands()).toEqual([
    { name: 'configure', args: { ask: 'access' } },
    { name: 'configure', args: { ask: 'model' } },
    { name: 'configure', args: { mode: 'plan' } },
    { name: 'goal', args: { objective: 'Pass every test' } },
    ...['review', 'compact', 'fork', 'new'].map((name) => ({ name, args: {} })),
    { name: 'new', args: { draft: 'Fix it' } },
  ]);
  await enter(panel, '/status');
  expect(await panel.text('.details')).toContain(THREAD_ID);
  expect(await panel.box.inputValue()).toBe('');
});

test('text that only looks like a command or a skill is sent as typed', async ({ panel }) => {
  await panel.show();
  await panel.send({
    type: 'skills',
    skills: [{ name: 'release', description: 'Tags a release', path: '/s/SKILL.md' }],
  });
  const typed = ['/usr/bin', '/status is down', 'Look in $HOME', 'It costs 5 $'];
  for (const text of typed) await enter(panel, text);
  await panel.box.pressSequentially('/review page');
  await panel.button('Run').waitFor();
  await panel.box.press('Escape');
  await enter(panel, ' is broken');
  expect(await texts(panel)).toEqual([...typed, '/review page is broken'].map((text) => ['send', text]));

  await panel.box.pressSequentially('Use $re');
  expect(await options(panel)).toEqual([expect.stringMatching(/\$release\s+Tags a release/)]);
  await panel.box.press('Enter');
  expect(await panel.box.inputValue()).toBe('Use $release ');
});

test("a command's text comes back if it fails, and /plan sends only once the mode is on", async ({ panel }) => {
  await panel.show(BUSY);
  await enter(panel, '/ask Why cents?');
  expect(await panel.text('.aside')).toContain('Asking Codex');
  await panel.finish({ text: 'Codex is too old.', inOutbox: false });
  expect(await panel.box.inputValue()).toBe('/ask Why cents?');
  expect(await panel.page.locator('.aside').count()).toBe(0);

  await panel.box.fill('/plan Free shipping');
  for (const _ of [1, 2]) await panel.box.press('Enter');
  expect((await texts(panel)).slice(1)).toEqual([['configure', undefined]]);
  await panel.finish();
  expect((await texts(panel)).slice(2)).toEqual([['queue', 'Free shipping']]);
});

test('a first message stays in the composer until its thread has it, and what is typed meanwhile goes along', async ({
  panel,
}) => {
  await panel.show(NEW_THREAD, [], '', { images: ['/a.png'] });
  await enter(panel, '/fork');
  expect(await panel.text('.banner')).toContain('needs a thread that has started');
  await panel.box.fill('Fix it');
  await panel.box.press('Enter');
  await panel.finish({ text: 'Codex was not found.', inOutbox: false });
  expect(await panel.box.inputValue()).toBe('Fix it');

  for (const _ of [1, 2]) await panel.box.press('Enter');
  await panel.button('Starting…').waitFor();
  await panel.page.keyboard.type(' and then');
  const carried = { text: 'Fix it', images: ['/a.png'] };
  expect((await panel.commands()).map(({ args }) => args)).toMatchObject([carried, carried]);
  await panel.send({ type: 'show', threadId: THREAD_ID, draft: NO_DRAFT, options: OPTIONS, carried });
  await panel.page.keyboard.type(' test');
  expect(await panel.box.inputValue()).toBe('and then test');

  await panel.reload();
  await panel.reopen(NEW_THREAD);
  expect([await panel.box.inputValue(), await panel.page.locator('.chip').count()]).toEqual(['', 0]);
  await panel.reopen({}, exchanges(1, 1));
  expect([await panel.box.inputValue(), await panel.page.locator('.chip').count()]).toEqual(['and then test', 0]);
});

test("images are part of the draft, and another page's changes to it show without being saved again", async ({
  panel,
}) => {
  await panel.show();
  await panel.send({ type: 'draft', threadId: THREAD_ID, changes: { text: 'From the tab', images: ['/a.png'] } });
  await panel.send({ type: 'draft', threadId: 'other', changes: { text: 'Not this' } });
  expect(await panel.box.inputValue()).toBe('From the tab');
  await panel.send({ type: 'compose', text: '', images: ['/b.png'] });
  await panel.reload();
  await panel.reopen();
  expect(await panel.box.inputValue()).toBe('');
  await panel.box.press('Enter');
  expect(await panel.commands()).toMatchObject([{ args: { images: ['/a.png', '/b.png'] } }]);
});

test('a menu is used by keyboard, and gives the focus back', async ({ panel }) => {
  await panel.show();
  const focused = () => panel.page.evaluate('document.activeElement.ariaLabel ?? document.activeElement.innerText');
  await panel.button('Attach').press('Enter');
  await expect.poll(focused).toBe('File…');
  await panel.page.keyboard.press('Escape');
  expect(await focused()).toBe('Attach');
  await panel.page.keyboard.press('Enter');
  await expect.poll(focused).toBe('File…');
  await panel.page.keyboard.press('ArrowUp');
  await panel.page.keyboard.press('Enter');
  expect(await panel.posted('choose')).toEqual([{ type: 'choose', what: 'selection' }]);
  expect(await panel.page.getByRole('menu').count()).toBe(0);
});
