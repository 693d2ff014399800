import { expect } from 'vitest';
import { test } from './panelTest';
import { agent, BUSY, command, exchanges, NEW_THREAD, SCREENS, turn, user } from './samples';

test('the header has two lines and one action at any width, whatever the thread', async ({ panel }) => {
  const heights = new Set();
  for (const width of [350, 1200]) {
    await panel.page.setViewportSize({ width, height: 700 });
    for (const [id, [view, turns]] of Object.entries(SCREENS)) {
      await panel.show({ id, ...view }, turns);
      heights.add((await panel.page.locator('.header').boundingBox())?.height);
      expect(await panel.page.locator('.header .button').count()).toBeLessThan(2);
    }
  }
  expect([...heights]).toEqual([55]);
});

test("a turn's actions show under the last turn, and on hover or focus", async ({ panel }) => {
  await panel.show({}, exchanges(1, 3));
  const shown = () =>
    panel.page.locator('.turn-actions').evaluateAll((all) => all.map((one) => getComputedStyle(one).opacity));
  expect(await shown()).toEqual(['0', '0', '1']);
  await panel.page.getByText('Reply 1.').hover();
  await panel.button('Fan Out').nth(1).focus();
  expect(await shown()).toEqual(['1', '1', '1']);
});

test("a finished turn's commands fold into a line that shows the failure, and a search unfolds them", async ({
  panel,
}) => {
  const commands = Array.from({ length: 2000 }, (_, n) => command(`step ${n}`, `output ${n}.`, n === 700 ? 2 : 0));
  const items = [
    user('Go'),
    ...commands,
    { ...command('rm -r /', '', null), status: 'declined' as const },
    agent('Done'),
  ];
  const rows = panel.page.locator('.item-command');
  await panel.show(BUSY, [turn('t1', items, { status: 'running' })]);
  expect(await rows.count()).toBe(2001);
  await panel.update({ busy: false, status: 'idle' }, [turn('t1', items)]);
  expect(await panel.text('.command-run')).toMatch(/^\s*2,?001 commands, 1 failed, 1 declined\s+step 700$/);
  expect(await rows.count()).toBe(0);
  await panel.send({ type: 'reveal', turnId: 't1', highlight: 'OUTPUT 1500.' });
  await panel.page.getByText('output 1500.').waitFor();
});

test('a command that outlives its turn is not folded away', async ({ panel }) => {
  const server = { ...command('npm start', '', null), status: 'running' as const };
  await panel.show({}, [turn('t1', [command('ls', '', 0), server])]);
  expect(await panel.page.locator('.item-command').count()).toBe(2);
});

test("a user's code is drawn as code, task lists as lists, and nothing else of a prompt as Markdown", async ({
  panel,
}) => {
  const prompt = 'Use `a_b` in **/*.ts\n```ts\nconst a = 1;\n```\n- [ ] test';
  await panel.show({}, [turn('t1', [user(prompt), agent('- [x] **Fixed** it\n- [ ] Docs\n- [y] Not one')])]);
  expect(await panel.page.locator('.prompt code').allInnerTexts()).toEqual(['a_b', 'const a = 1;']);
  expect(await panel.text('.prompt')).toContain('in **/*.ts');
  const tasks = await panel.page
    .locator('li')
    .evaluateAll((all) => all.map((one) => `${one.querySelector('[role=img]')?.ariaLabel ?? ''}${one.textContent}`));
  expect(tasks).toEqual(['To do:test', 'Done:Fixed it', 'To do:Docs', '[y] Not one']);
});

test('code can be inserted at the cursor, and a command in a terminal', async ({ panel }) => {
  await panel.show({}, [turn('t1', [agent('```ts\nlet a;\n```\n```sh\nnpm test\n```')])]);
  await panel.button('Insert at Cursor').first().click();
  await panel.button('Insert in Terminal').click();
  expect(await panel.posted('insert')).toEqual([
    { type: 'insert', into: 'editor', text: 'let a;' },
    { type: 'insert', into: 'terminal', text: 'npm test' },
  ]);
});

test("only the latest version of a turn's plan is unfolded", async ({ panel }) => {
  const plan = (text: string) => ({ type: 'plan' as const, text: '', steps: [{ text, status: 'pending' as const }] });
  await panel.show({}, [turn('t1', [user('Go'), plan('Old step'), plan('New step')])]);
  expect(await panel.text('.steps')).toContain('New step');
  expect(await panel.text()).not.toContain('Old step');
});

test('the list of commands does not cover the reason why one was refused', async ({ panel }) => {
  await panel.show(NEW_THREAD);
  await panel.box.fill('/goal Ship it');
  await panel.box.press('Enter');
  const [reason, list] = [
    await panel.page.getByRole('alert').boundingBox(),
    await panel.page.getByRole('listbox').boundingBox(),
  ];
  expect(list.y).toBeGreaterThanOrEqual(reason.y + reason.height);
});
