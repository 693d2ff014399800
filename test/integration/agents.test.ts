import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { MOST_STARTED } from '../../src/model/thread/agent';
import { newRepository } from '../support/repository';
import { test } from '../support/shellWorld';
import { callerOf } from '../support/table';
import { environment, startTask, taskProject } from '../support/tasks';
import { HAND_OUT, scriptAgents, TOOLS } from '../tools/demo/agentScript';
import { SHOP } from '../tools/demo/projects';
import { scriptTasks, TASKS } from '../tools/demo/taskScript';

/** The server as another client would start it. `as` gives the calls that Codex would make for a thread. */
async function connect({ program, env }, cwd: string) {
  const client = new Client({ name: 'test', version: '0' });
  await client.connect(new StdioClientTransport({ command: program, args: ['mcp'], env, cwd, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  const as =
    (threadId?: string, sandbox_mode?: string) =>
    async (name: string, args: object = {}) => {
      const _meta = threadId && { threadId, 'x-codex-turn-metadata': { sandbox_mode } };
      const { content, isError } = await client.callTool({ name, arguments: { ...args }, ...(_meta && { _meta }) });
      if (isError) throw new Error(content[0].text);
      return JSON.parse(content[0].text);
    };
  return { client, as };
}

test("a thread with the tools hands out two tasks and reports on them, and Codex's config is untouched", async ({
  world,
  model,
  win,
}) => {
  scriptTasks(model);
  scriptAgents(model);
  taskProject(world, { 'README.md': SHOP['README.md'] });
  const config = () => fs.readFileSync(path.join(world.scratch.home, 'config.toml'), 'utf8');
  const { call } = callerOf(win);
  const id = await win.converse(['hello'], { access: 'read-only' });
  await call('configure', { threadId: id, access: 'workspace-write' });
  const before = config();
  expect(model.requests[0].raw).not.toContain('codex_threads');
  await call('configure', { threadId: id, agentTools: true });
  await win.send(id, HAND_OUT);
  await win.settled(id);
  expect(config()).toBe(before);

  const view = await win.panel(id);
  await expect
    .poll(async () => (await view()).started.map(({ title }) => title))
    .toEqual(['Loyalty points', 'Gift wrapping']);
  const [{ id: child }] = (await view()).started;
  expect((await call('wait', { threadId: id })).answer).toMatch(/Loyalty points.*Gift wrapping.*Wrapping costs/s);
  expect((await call('read', { threadId: child })).turns[0].items[0]).toMatchObject({
    text: TASKS.points,
    byAgent: true,
  });
  expect(await call('export', { threadId: child })).toContain('**An agent**');
  expect(await (await win.panel(child))()).toMatchObject({
    starter: { id },
    agentTools: false,
    access: 'workspace-write',
  });

  // Stop reaches what it started, and the tools can be taken away from a thread that is loaded.
  model.slow('endless');
  model.steps(
    'again',
    (reply) => reply.call('send', { threadId: child, text: 'endless' }, TOOLS),
    (reply) => reply.call('wait', { threadId: child }, TOOLS),
  );
  await win.send(id, 'again');
  await win.reached('endless');
  await call('stop', { threadId: id });
  expect([(await win.turns(id)).at(-1)?.status, await win.statusOf(child)]).toEqual(['interrupted', 'idle']);
  await win.settled(child, 'interrupted');
  await call('configure', { threadId: id, agentTools: false });
  model.steps('once more', (reply) => reply.call('list', {}, TOOLS));
  await win.send(id, 'once more');
  await win.settled(id);
  expect(model.requests.at(-1)?.toolOutputs[0]).not.toContain(child);
});

test('an agent reaches no further than itself, and an unknown one can only read', async ({
  world,
  model,
  shell,
  win,
}) => {
  const shop = taskProject(world, environment({ test: 'touch checked' }));
  const blog = newRepository(path.join(world.scratch.root, 'blog'), { post: '' });
  const [reader, writer, full, foreign, task] = await Promise.all([
    win.converse(['reader'], { access: 'read-only' }),
    win.converse(['writer'], { access: 'workspace-write' }),
    win.converse(['full'], { access: 'danger-full-access' }),
    win.converse(['foreign'], { cwd: blog.root, access: 'read-only' }),
    startTask(world, win, 'task', { byHand: false }),
  ]);
  await win.settled(task.id);
  const { client, as } = await connect(shell, shop.root);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual('list read find new send steer queue fork wait check'.split(' '));
  expect(Object.keys(tools[3].inputSchema.properties ?? {}).sort()).toEqual(
    'access currentFiles cwd effort model name text worktree'.split(' '),
  );

  const requests = model.requests.length;
  const refused: [string | undefined, string, object, RegExp][] = [
    [undefined, 'send', { threadId: writer }, /could change files/],
    [undefined, 'new', { access: 'workspace-write' }, /could change files/],
    ['01a2bfc5-0000-7000-8000-000000000000', 'new', { worktree: true }, /cannot make a worktree/],
    [reader, 'fork', { threadId: writer }, /could change files/],
    [writer, 'queue', { threadId: full }, /no sandbox/],
    [writer, 'new', { access: 'danger-full-access' }, /no sandbox/],
    [full, 'new', { access: 'danger-full-access' }, /Only the user can agree/],
    [full, 'steer', { threadId: foreign }, /outside your repository/],
    [full, 'new', { cwd: blog.root }, /outside your repository/],
    [task.id, 'send', { threadId: writer }, /could write in/],
    [writer, 'send', { threadId: writer }, /your own thread/],
    [writer, 'new', { worktree: true, fix: 3 }, /no field "fix"/],
  ];
  for (const [caller, name, args, reason] of refused)
    await expect(as(caller)(name, { text: 'do it', ...args }), `${name} ${JSON.stringify(args)}`).rejects.toThrow(
      reason,
    );
  await expect(as(writer, 'read-only')('send', { threadId: task.id, text: 'do it' })).rejects.toThrow(/change files/);
  await expect(as(writer)('check', { threadId: task.id, command: 'true' })).rejects.toThrow('no field "command"');
  await expect(as(writer)('check', { threadId: task.id })).rejects.toThrow('has not chosen a check');
  await expect(as(full)('read', { threadId: foreign })).rejects.toThrow('outside your repository');
  expect([model.requests.length, 'checked' in task.files()]).toEqual([requests, false]);
  expect((await as()('list')).map(({ id }) => id).sort()).toEqual([reader, writer, full, task.id].sort());
  expect([
    await as()('find', { query: 'Reply to foreign' }),
    await as()('find', { query: 'Reply to full' }),
  ]).toMatchObject([[], [{ threadId: full }]]);

  const message = { threadId: 'task', text: 'once', messageId: 'a' };
  await Promise.all([as(writer)('send', message), as(writer)('send', message)]);
  expect(await as(writer)('wait', { threadId: task.id })).toEqual({ status: 'idle', answer: 'Reply to once' });
  expect(model.seen(task.id)).toEqual(['task', 'once']);
  await win.tasks.jobs.ended(await win.tasks.startCheck(task.id));
  expect(await as(writer)('check', { threadId: task.id })).toMatchObject({ ok: true });
});

test("what an agent starts has none of the config's wider access, and is limited in depth and number", async ({
  world,
  shell,
  win,
}) => {
  const shop = taskProject(world);
  const root = await win.converse(['root'], { access: 'workspace-write' });
  world.scratch.configure('sandbox_mode = "danger-full-access"\nsandbox_workspace_write.network_access = true');
  const [first, second] = [await connect(shell, shop.root), await connect(shell, shop.root)];
  const child = (await first.as(root)('new', { text: 'child' })).threadId;
  await win.settled(child);
  await win.actions.handOver(child);
  expect((await win.catalog.settings(child)).sandbox).toMatchObject({ mode: 'workspace-write', networkAccess: false });
  const grandchild = (await first.as(child)('fork', { threadId: child, text: 'grandchild' })).threadId;
  await expect(first.as(grandchild)('new', { text: 'deeper' })).rejects.toThrow('handed on only 2 times');
  await expect(first.as(grandchild)('send', { threadId: root, text: 'up' })).rejects.toThrow('handed you work');

  const starts = Array.from({ length: MOST_STARTED }, (_, at) =>
    (at % 2 ? first.as(root) : second.as(child))('new', { text: `more ${at}` }),
  );
  const refusals = (await Promise.allSettled(starts)).flatMap((each) => each.reason?.message ?? []);
  expect(refusals).toEqual(Array(2).fill(expect.stringContaining('which is the most')));
  expect(await win.catalog.list()).toHaveLength(1 + MOST_STARTED);
});
