import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_FORK_SETTINGS } from '../../src/threads/snapshots/settings';
import { RecordedSettings } from '../../src/threads/tasks/recordedSettings';

function workspaces() {
  const storage = fs.mkdtempSync(path.join(os.tmpdir(), 'settings-'));
  onTestFinished(() => fs.rmSync(storage, { recursive: true }));
  return (workspace: string) => new RecordedSettings({ storage, workspace, warn: expect.unreachable });
}

const editor = (fork: object, more = {}) => ({
  executable: () => '/bin/codex',
  forkSettings: () => ({ ...DEFAULT_FORK_SETTINGS, ...fork }),
  ...more,
});
const checking = (folder: string, setting: string) => ({
  checkSettings: () => ({ setting: '', seconds: 600, folders: [{ folder, setting, seconds: 5 }] }),
});

test('a keeper follows its own workspace’s settings, and the machine’s as any window last had them', async () => {
  const at = workspaces();
  expect(at('/shop').source().forkSettings()).toMatchObject(DEFAULT_FORK_SETTINGS);
  await at('/shop').write(editor({ snapshots: false, copyToWorktrees: ['.env'] }));
  const keeper = at('/shop').source();
  expect(at('/unknown').source().forkSettings()).toMatchObject(DEFAULT_FORK_SETTINGS);
  await at('/blog').write(editor({ snapshotMegabytes: 50 }, { executable: () => '/other/codex' }));
  expect(keeper.forkSettings()).toMatchObject({ snapshots: false, copyToWorktrees: ['.env'], snapshotMegabytes: 50 });
  expect(['/shop', '/unknown'].map((name) => at(name).source().executable())).toEqual(['/bin/codex', '/other/codex']);
  await at('/shop').write(editor({}));
  expect(keeper.forkSettings()).toMatchObject(DEFAULT_FORK_SETTINGS);
});

test('a workspace’s check command holds only in its own folders, and never over another workspace’s choice there', async () => {
  const at = workspaces();
  await at('/shop').write(editor({}, checking('/shop', '')));
  await at('/all.code-workspace').write(editor({}, checking('/shop', 'make')));
  const commandIn = (workspace: string, folder: string) =>
    at(workspace).checkIn(folder, at(workspace).source().checkSettings()).setting;
  expect(commandIn('/all.code-workspace', '/shop/api')).toBe('make');
  expect(commandIn('/all.code-workspace', '/shopping')).toBe('');
  expect(commandIn('/shop', '/shop')).toBe('');
  expect(commandIn('/blog', '/blog')).toBe('');
  expect(commandIn('/blog', '/shop')).toBe('make');
});

test('a setting of the wrong type gets its default, and the others still arrive', async () => {
  const at = workspaces();
  await at('/shop').write(editor({ snapshots: false, copyToWorktrees: '.env', snapshotDays: Number.NaN }));
  expect(at('/shop').source().forkSettings()).toMatchObject({ ...DEFAULT_FORK_SETTINGS, snapshots: false });
});
