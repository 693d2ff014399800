import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Signal } from '../../src/base/signal';
import { Sessions } from '../../src/threads/live/sessions';
import { Sightings } from '../../src/threads/live/sightings';

test('text that was cut short is stored privately, for a month, and never for a thread that Codex does not save', async () => {
  const storage = fs.mkdtempSync(path.join(os.tmpdir(), 'sightings-'));
  onTestFinished(() => fs.rmSync(storage, { recursive: true }));
  const connections = { onEvent: new Signal<object>(), onDidClose: new Signal(), loaded: new Map() };
  const home = { lookup: async (id: string) => id === 'saved' };
  async function open(work = () => {}) {
    const sightings = new Sightings(new Sessions(connections), home, {
      storage,
      warn: expect.unreachable,
      log: console,
    });
    sightings.watch();
    work();
    await sightings.dispose();
    return ['saved', 'ephemeral'].map((id) => sightings.unrecorded(id));
  }
  const server = { transport: { isChild: true } };
  const events = [
    { type: 'turnStarted', turnId: 't', at: 0 },
    { type: 'item', turnId: 't', item: { type: 'agent', id: 'a', status: 'running', text: 'Half', questions: [] } },
    { type: 'turnEnded', turnId: 't', status: 'interrupted', at: 1 },
  ];
  await open(() => {
    for (const threadId of ['saved', 'ephemeral'])
      for (const event of events) connections.onEvent.fire({ server, threadId, event });
  });
  expect(await open()).toMatchObject([[{ text: 'Half' }], []]);
  const folder = path.join(storage, 'sightings');
  if (process.platform !== 'win32')
    expect(fs.readdirSync(folder).map((name) => fs.statSync(path.join(folder, name)).mode & 0o777)).toEqual([0o600]);

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 86_400_000);
  onTestFinished(() => clock.mockRestore());
  expect(await open()).toEqual([[], []]);
});
