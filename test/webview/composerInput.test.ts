import { expect } from 'vitest';
import type { PanelPage } from './panelPage';
import { test } from './panelTest';
import { THREAD_ID, turn, user } from './samples';

const prompts = (...texts: string[]) => texts.map((text, index) => turn(`t${index}`, [user(text)]));

function give(panel: PanelPage, how: 'paste' | 'drop', type: string) {
  return panel.box.evaluate(
    (box, [how, type]) => {
      const data = new DataTransfer();
      data.items.add(new File(['bytes'], 'shot', { type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      box.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, init) : new DragEvent(how, init));
    },
    [how, type],
  );
}

test('@ offers files, a late answer is ignored, and Enter completes without sending', async ({ panel }) => {
  await panel.show();
  await panel.box.pressSequentially('me@x see @ca');
  expect((await panel.posted('findFiles')).map(({ query }) => query)).toEqual(['', 'c', 'ca']);
  await panel.send(
    { type: 'files', query: 'ca', paths: ['cart.js', 'my café.js'] },
    { type: 'files', query: 'c', paths: ['late'] },
  );
  await panel.box.press('ArrowDown');
  expect(await panel.page.getByRole('option', { selected: true }).innerText()).toBe('my café.js');
  await panel.box.press('Enter');
  expect([await panel.box.inputValue(), await panel.commands()]).toEqual(['me@x see "my café.js" ', []]);
  expect(await panel.page.getByRole('listbox').count()).toBe(0);
});

test('Up and Down walk through earlier prompts, and leave typed text alone', async ({ panel }) => {
  await panel.show({}, prompts('one', 'two', 'two'));
  const after = async (key: string) => panel.box.press(key).then(() => panel.box.inputValue());
  expect([
    await after('ArrowUp'),
    await after('ArrowUp'),
    await after('ArrowUp'),
    await after('ArrowDown'),
    await after('ArrowDown'),
  ]).toEqual(['two', 'one', 'one', 'two', '']);
  await panel.box.fill('mine');
  expect(await after('ArrowUp')).toBe('mine');
});

test.for(['paste', 'drop'] as const)(
  'an image that comes by %s goes with the message, and returns with it after a refusal',
  async (how, { panel }) => {
    await panel.show();
    await give(panel, how, 'text/html');
    await expect.poll(() => panel.text('[role=alert]')).toContain('not a PNG');
    await give(panel, how, 'image/png');
    await expect
      .poll(() => panel.posted('attach'))
      .toEqual([{ type: 'attach', threadId: THREAD_ID, mime: 'image/png', base64: btoa('bytes') }]);
    await panel.send({ type: 'attached', threadId: THREAD_ID, path: '/saved.png' });
    await panel.box.press('Enter');
    expect(await panel.commands()).toMatchObject([{ name: 'send', args: { text: '', images: ['/saved.png'] } }]);
    expect(await panel.button('Remove image 1').count()).toBe(0);
    await panel.finish({ text: 'Disk full.', inOutbox: false });
    await panel.button('Remove image 1').click();
    await panel.box.press('Enter');
    expect(await panel.commands()).toHaveLength(1);
  },
);

test("a chord's second key is not typed", async ({ panel }) => {
  await panel.show();
  await panel.box.press('Control+k');
  await panel.box.pressSequentially('ghi');
  expect(await panel.box.inputValue()).toBe('hi');
});
