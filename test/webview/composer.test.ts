import { expect } from 'vitest';
import { MAX_MESSAGE_CHARACTERS } from '../../src/model/messages/message';
import { OPTIONS } from './panelPage';
import { test } from './panelTest';
import { BUSY, message, QUESTIONS, THREAD_ID } from './samples';

const REFUSED = { text: 'Codex is not installed.', inOutbox: false };

test('it says that it is ready and remembers its thread for a reload', async ({ panel }) => {
  await panel.show();
  expect(await panel.posted('ready')).toHaveLength(1);
  expect(await panel.page.evaluate('memory')).toEqual({ threadId: THREAD_ID });
});

test.for([
  { busy: false, enterWhileBusy: 'steer', key: 'Enter', name: 'send' },
  { busy: false, enterWhileBusy: 'queue', key: 'Alt+Enter', name: 'queue' },
  { busy: true, enterWhileBusy: 'steer', key: 'Enter', name: 'steer' },
  { busy: true, enterWhileBusy: 'steer', key: 'Alt+Enter', name: 'queue' },
  { busy: true, enterWhileBusy: 'queue', key: 'Enter', name: 'queue' },
  { busy: true, enterWhileBusy: 'queue', key: 'Alt+Enter', name: 'steer' },
] as const)('$key runs $name when busy is $busy and the setting is $enterWhileBusy', async (row, { panel }) => {
  await panel.show({ busy: row.busy });
  await panel.send({ type: 'options', options: { ...OPTIONS, enterWhileBusy: row.enterWhileBusy } });
  await panel.box.fill('one');
  await panel.box.press('Shift+Enter');
  await panel.box.pressSequentially('two');
  await panel.box.press(row.key);
  expect(await panel.commands()).toEqual([
    { name: row.name, args: { text: 'one\ntwo', messageId: expect.stringMatching(/^[\da-f-]{36}$/) } },
  ]);
  expect(await panel.box.inputValue()).toBe('');
});

test('under codex exec it only queues, and offers Stop only for a run of this window', async ({ panel }) => {
  const buttons = panel.page.locator('.composer-bar .buttons button');
  await panel.show({ ...BUSY, holder: 'exec', execRun: 'own', messages: [message('waits', { state: 'held' })] });
  expect(await buttons.allTextContents()).toEqual(['Stop', 'Queue']);
  await panel.update({ execRun: 'foreign' });
  expect(await buttons.allTextContents()).toEqual(['Queue']);
  expect(await panel.page.getByLabel('Steer Now').count()).toBe(0);
  for (const key of ['Enter', 'Alt+Enter']) {
    await panel.box.fill(key);
    await panel.box.press(key);
  }
  expect((await panel.commands()).map(({ name }) => name)).toEqual(['queue', 'queue']);
});

test('the composer keeps what the running turn uses, and says what applies from the next', async ({ panel }) => {
  const nextTurn = [
    { setting: 'cwd', value: '/home/ada/api' },
    { setting: 'access', value: 'read-only' },
  ];
  await panel.show({ ...BUSY, nextTurn });
  expect(await panel.page.locator('.composer').innerText()).toMatch(
    /From the next turn: folder ~.api · access read-only.*Can edit/s,
  );
});

test('it offers Send when idle, and Stop, Queue and Steer when busy', async ({ panel }) => {
  const buttons = panel.page.locator('.composer-bar .buttons button');
  await panel.show();
  expect(await buttons.allTextContents()).toEqual(['Send']);
  await panel.update({ backgroundCommands: 1 });
  expect(await buttons.allTextContents()).toEqual(['Stop', 'Send']);
  await panel.update(BUSY);
  for (const name of ['Steer', 'Queue', 'Stop']) {
    await panel.box.fill(name);
    await panel.button(name).click();
  }
  expect((await panel.commands()).map(({ name }) => name)).toEqual(['steer', 'queue', 'stop']);
});

test('a double press sends once, and blank text never', async ({ panel }) => {
  await panel.show({}, [], 'once');
  await panel.button('Send').dblclick();
  await panel.box.press('Enter');
  await panel.box.fill(' \n ');
  await panel.box.press('Enter');
  expect(await panel.commands()).toMatchObject([{ args: { text: 'once' } }]);
});

test('an over-long message is refused and kept', async ({ panel }) => {
  const text = ''.padEnd(MAX_MESSAGE_CHARACTERS + 1, `${'x'.repeat(80)}\n`);
  await panel.show({}, [], text);
  await panel.box.press('Enter');
  expect(await panel.text('[role=alert]')).toContain('1,048,577 characters');
  expect(await panel.commands()).toEqual([]);
  expect((await panel.box.inputValue()).length).toBe(text.length);
});

test('refused text returns ahead of what was typed since, unless the outbox has it', async ({ panel }) => {
  await panel.show({}, [], 'first');
  await panel.box.press('Enter');
  await panel.box.fill('second');
  await panel.finish(REFUSED);
  expect(await panel.text('[role=alert]')).toContain(REFUSED.text);
  expect(await panel.box.inputValue()).toBe('first\n\nsecond');
  expect((await panel.posted('draft')).at(-1)?.text).toBe('first\n\nsecond');

  await panel.box.press('Enter');
  await panel.finish({ text: 'Timed out.', inOutbox: true });
  expect(await panel.text('[role=alert]')).toContain('Timed out.');
  expect(await panel.box.inputValue()).toBe('');
});

test.for(['before', 'after'])(
  'a failed send is reported once, in view, when its row comes %s the error',
  async (when, { panel }) => {
    const waiting = Array.from({ length: 30 }, (_, index) => message(`m${index}`));
    await panel.show({ messages: waiting }, [], 'Fix it');
    await panel.button('30 waiting').click();
    await panel.box.press('Enter');
    const [{ args }] = await panel.commands();
    const id = 'messageId' in args ? args.messageId : '';
    const steps = [
      () =>
        panel.update({
          messages: [...waiting, message(id, { text: 'Fix it', state: 'notSent', label: 'Not sent: Timed out.' })],
        }),
      () => panel.finish({ text: 'Timed out. The message was not sent; its text is in the Outbox.', inOutbox: true }),
    ];
    for (const step of when === 'before' ? steps : steps.toReversed()) await step();

    const alert = panel.page.getByRole('alert');
    expect(await alert.allInnerTexts()).toEqual(['Not sent: Timed out.']);
    const [said, box] = [await alert.boundingBox(), await panel.box.boundingBox()];
    expect(said?.y).toBeLessThan(Number(box?.y));
    expect(await panel.box.inputValue()).toBe('');
    await panel.update({ messages: waiting });
    expect(await alert.count()).toBe(0);
  },
);

test('drafts and refused text never cross to another thread', async ({ panel }) => {
  await panel.show({}, [], 'sent');
  await panel.box.press('Enter');
  await panel.box.fill('half typed');
  await panel.show({ id: 'other' }, [], 'its own');
  await panel.finish(REFUSED);
  expect(await panel.box.inputValue()).toBe('its own');
  expect(await panel.page.getByRole('alert').count()).toBe(0);
  expect(await panel.posted('draft')).toEqual([
    { type: 'draft', threadId: THREAD_ID, text: '' },
    { type: 'draft', threadId: THREAD_ID, text: 'half typed' },
  ]);
});

test('a draft is saved while typing and on blur, and the host can add to it', async ({ panel }) => {
  const saved = async () => (await panel.posted('draft')).at(-1)?.text;
  await panel.show();
  await panel.box.fill('a');
  await expect.poll(saved).toBe('a');
  await panel.box.fill('ab');
  await panel.box.blur();
  expect(await saved()).toBe('ab');
  await panel.send({ type: 'compose', text: 'quoted' });
  await panel.page.keyboard.type('!');
  expect(await panel.box.inputValue()).toBe('ab\n\nquoted!');
});

test('a panel that loads late leaves the focus where the user has taken it, and has it in the composer on their return', async ({
  panel,
}) => {
  const { page } = panel;
  const body = '<input aria-label="Palette"><iframe src="/" width="700" height="600"></iframe>';
  await page.route('**/workbench', (route) => route.fulfill({ body, contentType: 'text/html' }));
  await page.goto(new URL('workbench', page.url()).href);
  await panel.show();
  const frame = page.frameLocator('iframe');
  await frame.getByRole('button', { name: 'Fork…' }).focus();
  await page.getByLabel('Palette').focus();
  await panel.send({ type: 'compose', text: '' });
  await page.keyboard.type('command');
  expect(await page.getByLabel('Palette').inputValue()).toBe('command');

  await page.evaluate('frames[0].focus()');
  await page.keyboard.type('prompt');
  expect(await frame.getByRole('textbox', { name: 'Message', exact: true }).inputValue()).toBe('prompt');
});

test('Enter that belongs to an input method sends nothing from any text box', async ({ panel }) => {
  await panel.show({ ...BUSY, requests: [QUESTIONS], messages: [message('a')] });
  await panel.button('Edit').click();
  const boxes = await panel.page.locator('textarea, input[type=password]').all();
  expect(boxes).toHaveLength(4);
  for (const box of boxes) await box.fill('にほん');
  for (const box of boxes) {
    await box.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await box.dispatchEvent('keydown', { key: 'Enter', keyCode: 229 });
  }
  expect(await panel.commands()).toEqual([]);

  for (const box of boxes.toReversed()) await box.dispatchEvent('keydown', { key: 'Enter', keyCode: 13 });
  expect((await panel.commands()).map(({ name }) => name)).toEqual(['steer', 'editMessage', 'answer']);
});

test('an archived thread offers Unarchive in place of the composer', async ({ panel }) => {
  await panel.show({ archived: true });
  expect(await panel.box.count()).toBe(0);
  await panel.button('Unarchive').click();
  expect(await panel.commands()).toEqual([{ name: 'unarchive', args: {} }]);
});
