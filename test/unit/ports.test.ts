import { once } from 'node:events';
import fs from 'node:fs';
import net, { type AddressInfo } from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TASK } from '../../src/threads/storage/fileFormats';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { Ports, portsToTry } from '../../src/threads/tasks/app/ports';
import { removeFolder, scratchFolder } from '../support/scratchCodex';

/** Windows on the Codex homes of one user. All try the same ports in the same order, so they collide if they can. */
function machine(first: number[] = []) {
  const root = scratchFolder('ports');
  const order = [...first, ...portsToTry([32_768, 65_535])].slice(0, 50);
  const opened: { dispose(): Promise<void> }[] = [];
  onTestFinished(() => Promise.all(opened.map((each) => each.dispose())).then(() => removeFolder(root)));
  return (home: string) => {
    const storage = path.join(root, home);
    const tasks = new RecordStore(storage, TASK, expect.unreachable);
    const ports = new Ports(storage, tasks, { info() {}, warn: expect.unreachable }, () => order);
    opened.push(ports, tasks);
    return { storage, tasks, ports };
  };
}

test.for<[number, number]>([
  [32_768, 60_999],
  [15_000, 65_000],
])('a port is above those that browsers refuse, and outside the ephemeral %i to %i', ([first, last]) => {
  const tried = [...portsToTry([first, last])].slice(0, 4000);
  expect(tried.filter((port) => port <= 10_080 || (port >= first && port <= last))).toEqual([]);
});

test('worktrees that start at once in two homes get different ports, and none that is in use', async () => {
  const busy = net.createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  onTestFinished(() => void busy.close());
  const { port } = busy.address() as AddressInfo;
  const open = machine([port]);
  const given = await Promise.all(['a', 'a', 'b', 'b'].map((home, at) => open(home).ports.give(`/tasks/${at}`)));
  expect(new Set([...given, port]).size).toBe(5);
});

test("an earlier release's task gets one port, keeps it under another thread, and frees it when its record goes", async () => {
  const open = machine();
  const [one, other] = [open('a'), open('a')];
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v5-task'), one.storage, { recursive: true });
  one.tasks.refresh();
  const [old] = one.tasks.values();
  const [port, same] = await Promise.all([one.ports.of(old), other.ports.of(old)]);
  expect([same, other.tasks.get(old.threadId)]).toEqual([port, { ...old, port }]);

  const given = async () => {
    await one.ports.dispose();
    return (await open('b').ports.surroundings(old.worktree.folder)).env;
  };
  await one.tasks.update('heir', () => ({ ...old, port, threadId: 'heir' }));
  await one.tasks.update(old.threadId, () => null);
  expect(await given()).toEqual({ PORT: String(port) });
  await one.tasks.update('heir', () => null);
  expect(await given()).toEqual({});
});
