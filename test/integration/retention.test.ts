import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { gate } from '../support/scriptedModel';
import { onOldest, type TestWindow, test, type World } from '../support/world';

/** A thread with nothing to lose is let go at once. When that one has been unloaded, any earlier one would have been too. */
async function staysLoaded(world: World, win: TestWindow, threadId: string) {
  world.scratch.configure('');
  const plain = await win.converse(['plain']);
  // Codex 0.149 unloads nothing while its server has another thread.
  await (onOldest ? expect.poll(() => win.parts.sessions.live(plain)).toBeNull() : world.released(plain));
  expect(fs.existsSync(world.lockOf(threadId))).toBe(true);
}

test('a thread with an MCP server stays loaded through a reload, until it is released', async ({ world }) => {
  const starts = path.join(world.scratch.root, 'starts');
  const desk = path.join(PROJECT_ROOT, 'test/support/mcpDesk.mjs');
  const args = JSON.stringify(['-c', 'echo >> "$0"; exec "$1" "$2"', starts, process.execPath, desk]);
  world.scratch.configure(`mcp_servers.desk = { command = "sh", args = ${args} }`);
  const win = world.open({ kept: true });
  const id = await win.converse(['one']);
  await win.dispose();
  const reloaded = world.open({ kept: true });
  await staysLoaded(world, reloaded, id);
  await reloaded.send(id, 'two');
  await reloaded.settled(id);
  expect(fs.readFileSync(starts, 'utf8')).toBe('\n');

  expect(await reloaded.actions.handOver(id)).toBe('nobody');
  expect((await world.cli('exec', 'resume', '--skip-git-repo-check', id, 'three')).exitCode).toBe(0);
});

test('an approval for the session is not asked for again after a pause', async ({ world, model }) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps('add', (reply) => reply.patch('*** Add File: a.txt\n+one'));
  model.steps('change', (reply) => reply.patch('*** Update File: a.txt\n@@\n-one\n+two'));
  const win = world.open({ kept: true });
  // The keeper sleeps through the turn, as it can on a busy machine.
  await win.parts.own.get();
  const [{ pid }] = win.parts.keepers.local();
  process.kill(pid, 'SIGSTOP');
  let id = '';
  try {
    id = await win.start('add', { access: 'read-only' });
    win.actions.answer(id, (await win.request(id)).id, { choice: 'acceptForSession' });
    await win.settled(id);
    await win.parts.reconciler.look(id);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await staysLoaded(world, win, id);
  await win.send(id, 'change');
  await win.settled(id);
  expect(fs.readFileSync(path.join(world.scratch.project, 'a.txt'), 'utf8')).toBe('two\n');
});

test('a thread with hooks stays loaded for its idle time, and is then let go', async ({ world }) => {
  const hooks = { hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'true' }] }] } };
  const file = path.join(world.scratch.home, 'hooks.json');
  fs.writeFileSync(file, JSON.stringify(hooks));
  const win = world.open({ kept: false });
  const id = await win.converse(['one']);
  await win.statusOf(id);
  fs.rmSync(file);
  await staysLoaded(world, win, id);
  win.parts.timings.lingerMs = 0;
  await world.released(id);
});

test.for([
  ['mock', { message: 'child task' }, 'multi_agent_v1'],
  ['gpt-6.3-astra', { task_name: 'child', message: 'child task' }, 'collaboration'],
] as const)(
  "a sub-agent's late result reaches its parent (%s)",
  async ([name, args, namespace], { world, model, skip }) => {
    skip(onOldest && name !== 'mock');
    const finish = gate();
    const win = world.open({ kept: true });
    let parent = '';
    model.on(/(?:)/, async ({ threadId, prompt, toolOutputs }, reply) => {
      parent ||= threadId;
      if (threadId !== parent && prompt !== 'plain') await finish.opened.then(() => reply.say('The answer is 42'));
      else if (prompt === 'delegate' && toolOutputs.length === 0) reply.call('spawn_agent', args, { namespace });
      else reply.say('Fine');
    });
    const id = await win.converse(['delegate'], { model: name });
    await staysLoaded(world, win, id);
    const child = String(model.requests.find(({ threadId }) => threadId !== id)?.threadId);
    await win.catalog.refresh();
    await expect.poll(() => win.catalog.state(id)).toMatchObject({ status: 'idle', goesOn: 'subagent' });
    finish.open();
    await win.item(child, { text: 'The answer is 42', status: 'completed' });
    await expect.poll(() => win.catalog.state(id).goesOn).toBeNull();
    await staysLoaded(world, win, id);
    // With the second kind, Codex 0.177 hands the result over after the model's next answer.
    for (const text of ['and?', 'so?']) await win.send(id, text).then(() => win.settled(id));
    expect(model.requests.findLast(({ threadId }) => threadId === id)?.raw).toContain('The answer is 42');
  },
);

test('a message waits for a thread that Codex is still unloading', async ({ world, model }) => {
  const win = world.open({ kept: false });
  const id = await win.converse(['one']);
  await expect.poll(() => win.parts.sessions.live(id)).toBeNull();
  // The words of Codex 0.177, which says them only for as long as a thread's MCP servers take to end.
  const message = `thread ${id} is closing; retry thread/resume after the thread is closed`;
  win.faults.next('thread/resume', { error: { code: -32600, message } });
  await win.send(id, 'two');
  await win.settled(id);
  expect(model.seen(id)).toEqual(['one', 'two']);
});
