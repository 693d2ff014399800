import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { bundleWindow, windowProcess } from '../soak/windowProcess';
import { newRepository } from '../support/repository';
import { test } from '../support/world';

test.for(['thread/name/set', 'turn/start'])(
  'attempts whose window is killed at %s start or leave nothing',
  async (method, { world }) => {
    const source = newRepository(world.scratch.project, { a: '1' });
    const killed = windowProcess(bundleWindow(world.scratch), world.scratch, () => {});
    world.onClose(() => killed.end('kill'));
    killed.faults.next(method, { request: 'lose' });
    const variants = ['a', 'b', 'c'].map((name) => ({ name, text: `try ${name}` }));
    killed.call('startAttempts', { cwd: world.scratch.project, variants }).catch(() => {});
    // Two of them run, and the window is killed while the third is still starting.
    await expect.poll(() => world.model.requests.length).toBe(2);
    await expect.poll(() => killed.faults.written().filter((each) => each.method === method)).toHaveLength(3);
    await killed.end('kill');

    const later = world.open({ timings: { missingMs: 300 } });
    await expect.poll(() => fs.readdirSync(path.join(world.storage, 'launches'))).toEqual([]);
    const started = world.model.requests.map(({ threadId }) => threadId).sort();
    const listed = (await later.catalog.list()).flatMap(({ id, archived }) => (archived ? [] : id));
    later.parts.records.tasks.refresh();
    const tasks = later.parts.records.tasks.values().map(({ threadId }) => threadId);
    expect([listed.sort(), tasks.sort(), later.warnings]).toEqual([started, started, []]);
    await expect.poll(() => later.parts.outbox.all()).toEqual([]);
    expect([source.git('branch'), source.git('worktree', 'list')].map((text) => text.split('\n').length)).toEqual([
      3, 3,
    ]);
  },
);
