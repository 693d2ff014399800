import { expect, onTestFinished, vi } from 'vitest';
import { AppServer } from '../../src/codex/appServer/appServer';
import { gate } from '../support/scriptedModel';
import { test } from '../support/world';

test("a window whose answer to joining a turn is overtaken by the turn's end lets the thread go", async ({
  world,
  model,
  win,
}) => {
  const finish = model.slow('one');
  const id = await win.start('one');
  const { resume } = AppServer.prototype;
  const { open, opened } = gate();
  const spy = vi.spyOn(AppServer.prototype, 'resume').mockImplementationOnce(async function (this: AppServer, ...args) {
    await opened;
    const thread = await resume.apply(this, args);
    return thread && { ...thread, active: true };
  });
  onTestFinished(() => spy.mockRestore());
  const late = world.open();
  await expect.poll(() => spy.mock.calls.length).toBe(1);
  finish();
  await expect.poll(() => late.parts.connections.loaded.get(id)?.active).toBe(false);
  open();
  await world.released(id);
  expect(await late.statusOf(id)).toBe('idle');
});
