import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect } from 'vitest';
import { sendErrand } from '../../src/threads/live/keepers/door';
import { keepersIn } from '../support/keepers';
import { test } from '../support/shellWorld';
import { environment, taskProject } from '../support/tasks';

const ESCAPES = '\x1b]0;title\x07\x1b[2J\x9b31m';

test('with no editor, a turn outlasts the command, and is steered, queued behind, followed and waited for', async ({
  model,
  shell,
}) => {
  const finish = model.slow('first');
  model.on('last', (_request, reply) => reply.say(`Done ${ESCAPES}`));
  const started = await shell.run(['new', '--name', 'Sales tax', 'first']);
  const id = started.stdout.trim();
  await expect.poll(() => model.seen(id)).toEqual(['first']);
  expect(await shell.json('list')).toMatchObject([{ id, title: 'Sales tax', status: 'running' }]);

  const following = shell.run(['follow', id.slice(0, 8), '--json']);
  await expect.poll(() => following.seen.stdout).toContain('"type":"turn"');
  const queue = ['queue', 'sales TAX', '--stdin', '--message-id', 'job-1', '--json'];
  const input = Buffer.from('\ufefflast\r\n', 'utf16le');
  const queued = await Promise.all([shell.run(queue, { input }), shell.run(queue, { input })]);
  expect(queued.map(({ stdout }) => JSON.parse(stdout))).toMatchObject([{ id: 'job-1' }, { id: 'job-1' }]);
  expect(queued.map(({ status }) => status)).toEqual([0, 0]);

  const waiting = shell.run(['wait', id]);
  expect(await shell.json('steer', id, 'use', 'August')).toMatchObject({ as: 'steer', text: 'use August' });
  finish();
  const ended = await waiting;
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining('Done') });
  expect(model.seen(id)).toEqual(['first', 'use August', 'last']);
  const { stdout, status } = await following;
  const events = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([status, events.at(-1)]).toEqual([0, { type: 'end', status: 'idle', answer: `Done ${ESCAPES}` }]);
  for (const text of [ended.stdout, stdout, (await shell.run(['read', id])).stdout])
    expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);

  const late = await shell.run(['steer', id, 'too late']);
  expect(late).toMatchObject({ status: 0, stdout: expect.stringMatching(/queued/i) });
  await expect.poll(() => model.seen(id).at(-1)).toBe('too late');
});

test('the keeper takes a message for its running turn, only with the token, and once though its answer is lost', async ({
  world,
  model,
  shell,
  win,
}) => {
  const finish = model.slow('first');
  const id = await win.start('first');
  const bundle = path.join(path.dirname(shell.program), 'programs.js');
  fs.renameSync(bundle, `${bundle}.away`);
  const queue = ['queue', id, `by errand ${ESCAPES}`, '--message-id', 'job-1'];
  expect(await shell.run(queue)).toEqual({ status: 0, stdout: 'Queued. Message id: job-1\n', stderr: '' });
  expect(await shell.json(...queue)).toEqual({ id: 'job-1', text: queue[2], state: 'queued', as: 'queue' });
  fs.renameSync(`${bundle}.away`, bundle);
  expect(await shell.run(['steer', id, ' '])).toMatchObject({ status: 2, stderr: expect.stringContaining('empty') });

  const twice = await shell.run(['steer', id, 'twice', '--message-id', 'a', '--message-id', 'b']);
  expect(twice).toMatchObject({ status: 2, stderr: expect.stringContaining('twice') });
  const other = await win.converse(['other']);
  const cache = path.join(world.scratch.env.HOME, '.codex-threads/cache');
  await shell.json('queue', other, 'fills the cache');
  const [cached] = fs.readdirSync(cache).map((name) => path.join(cache, name));
  const code = fs.readFileSync(cached);
  fs.writeFileSync(cached, code.fill('Z', code.length >> 1, (code.length >> 1) + 4096));
  const taken = await shell.run(['queue', other, 'same id', '--message-id', 'job-1']);
  expect(taken).toMatchObject({ status: 1, stderr: expect.stringContaining('another thread has the id job-1') });

  const [{ file, server }] = keepersIn(world.storage);
  const request = JSON.stringify({ intent: 'queue', threadId: id, text: 'stranger', messageId: 'job-2' });
  const stranger = net.connect(server.door, '127.0.0.1').resume();
  stranger.write(`?challenge\n${'0'.repeat(server.token.length)}${request}\n`);
  await once(stranger, 'close');
  expect(await sendErrand(server.door, server.token, '{"intent":"stop"}')).toBe('');

  let lost = 0;
  const relay = net.createServer((near) => {
    const far = net.connect(server.door, '127.0.0.1');
    near.on('error', () => {}).pipe(far);
    far.on('data', (bytes) => (bytes.includes('"message"') ? ++lost && near.destroy() : near.write(bytes)));
  });
  await once(relay.listen(0, '127.0.0.1').unref(), 'listening');
  const record = fs.readFileSync(file, 'utf8');
  fs.writeFileSync(`${file}.new`, record.replace(`"door":${server.door}`, `"door":${relay.address().port}`));
  fs.renameSync(`${file}.new`, file);
  expect([(await shell.json('queue', id, 'unanswered')).state, lost]).toEqual(['queued', 1]);
  relay.close();

  finish();
  await expect.poll(() => model.seen(id).at(-1)).toBe('unanswered');
  await win.settled(id);
  expect(model.seen(id)).toEqual(['first', queue[2], 'unanswered']);
});

test('a wrong call names its cause, ends with 2 and sends nothing', async ({ model, shell, win }) => {
  const [one] = await Promise.all([win.converse(['a'], { name: 'Twin' }), win.converse(['b'], { name: 'Twin' })]);
  const calls: [string[], RegExp, string?][] = [
    [['send'], /Name the thread/],
    [['send', 'Nobody', 'hello'], /No thread has the id or name "Nobody"/],
    [['send', 'Twin', 'hello'], new RegExp(`2 threads match.*${one}`, 's')],
    [['send', one, 'hello', '--thred', 'x'], /unknown option '--thred'/],
    [['send', one, 'hello', '--stdin'], /not both/, 'also'],
    [['send', one, '--stdin'], /empty/, ' \n'],
    [['new', '--access', 'danger-full-access', 'hello'], /no terminal to ask in.*--yes/],
    [['open-in-terminal', one], /needs a screen/],
  ];
  for (const [args, stderr, input] of calls)
    expect(await shell.run([...args, '--json'], { input }), args.join(' ')).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(stderr),
    });
  expect(model.requests).toHaveLength(2);
});

test('wait ends with 4 for an approval, Ctrl+C leaves the turn, and the sandbox is named as the obstacle', async ({
  world,
  model,
  shell,
  win,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps(
    'tag',
    (reply) => reply.runEscalated('true', 'Why not'),
    (reply) => reply.closed,
  );
  const id = await win.start('tag');
  expect(await shell.run(['wait', id])).toMatchObject({ status: 4 });
  const [request] = await shell.json('requests', id);
  const answer = ['answer', id, request.id, '--choice'];
  expect((await shell.run([...answer, 'accept', '--dry-run'])).stdout).toMatch(/with: Allow\?\s+\$ true\n.*Why not/s);
  expect(await shell.run([...answer, 'acept', '--yes'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('accept,'),
  });
  await shell.json('answer', id, request.id, '--choice', 'accept', '--yes');
  const following = shell.run(['follow', id]);
  await expect.poll(() => following.seen.stdout).toContain('$ true');
  following.child.kill('SIGINT');
  expect([(await following).status, await win.statusOf(id)]).toEqual([130, 'running']);
  expect(keepersIn(world.storage)).toHaveLength(1);

  model.steps('inside', (reply) => reply.run(`${shell.program} steer ${id} sneaked`));
  await win.converse(['inside'], { access: 'workspace-write' });
  expect(model.requests.at(-1)?.toolOutputs[0]).toContain("inside Codex's sandbox");
  expect(await win.messagesOf(id)).toEqual([]);
});

test('a script starts three tasks, steers one, waits and lands them, from a subfolder, and a window sees it all', async ({
  world,
  model,
  shell,
  win,
}) => {
  const shop = taskProject(world, { 'src/keep': '' });
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  model.slow('Think');
  const script = `set -e
    for name in a b; do codex-threads new --worktree --access workspace-write --name $name "\\$ touch $name"; done
    codex-threads steer "$(codex-threads new --worktree --access workspace-write --name c Think)" '$ touch c'
    for name in a b c; do codex-threads wait $name; done
    codex-threads land a b c --dry-run
    test "$(git rev-list --count main)" = 1
    codex-threads land a b c --yes`;
  const { status, stdout, stderr } = await shell.start('bash', ['-c', script], { cwd: path.join(shop.root, 'src') });
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/Land 3 tasks on main\?.*Landed “a”.*Landed “b”.*Landed “c”/s);
  expect([fs.readdirSync(path.join(shop.root, 'src')), shop.git('status', '--short')]).toEqual([
    ['a', 'b', 'c', 'keep'],
    '',
  ]);
  expect((await win.tasks.list([shop.root])).map(({ state }) => state)).toEqual(['landed', 'landed', 'landed']);
  expect((await shell.run(['board'])).stdout.match(/Landed/g)).toHaveLength(3);
});

test('a call that only looks knows of a set-up that waits and a check that failed', async ({ world, shell }) => {
  taskProject(world, environment({ setup: 'echo ready', test: 'false' }));
  const started = await shell.run(['new', '--worktree', '--access', 'workspace-write', '--name', 'Tax', '$ touch tax']);
  expect(started.stderr).toMatch(/codex-threads set-up \S+ --choice run/);
  expect(await shell.json('board')).toMatchObject([{ group: 'needsYou', stand: 'setupHeld' }]);
  const agree = ['set-up', 'Tax', '--choice', 'run'];
  expect((await shell.json(...agree, '--dry-run')).detail).toMatch(/# Set-up\necho ready\n\n# Check.*\nfalse/);

  await shell.json(...agree, '--yes');
  const followed = await shell.run(['follow', 'Tax']);
  expect([followed.status, followed.stdout.match(/\(turn \w+\)/g)]).toEqual([1, ['(turn completed)']]);
  expect(await shell.json('status', 'Tax')).toMatchObject({ stand: 'checkFailed' });
  expect(await shell.json('tasks')).toMatchObject([{ state: 'needsYou' }]);
  expect((await shell.run(['complete', '--', 'wait', 'T'])).stdout).toBe('Tax\n');

  const fork = await shell.json('fork', 'Tax', 'Try a table');
  await shell.run(['wait', fork.threadId]);
  const { title } = (await shell.json('list')).find(({ id }) => id === fork.threadId);
  expect([title, (await shell.json('read', 'Tax')).turns.length]).toEqual(['Try a table', 1]);
  expect((await shell.json('read', title)).turns).toHaveLength(2);
});

test('a file of tasks is handed over as a list, and wait follows one from before it has a thread', async ({
  world,
  shell,
}) => {
  taskProject(world);
  const input = Buffer.from('- first\r\n- second (after 1)\r\n');
  const [, { taskId }] = JSON.parse((await shell.run(['new-tasks', '--stdin', '--json'], { input })).stdout);
  expect(await shell.run(['wait', taskId])).toMatchObject({ status: 0, stdout: 'Reply to second\n' });
  const later = (await shell.run(['new', '--worktree', '--at', '2099-01-01T00:00', 'later'])).stdout.trim();
  expect(await shell.run(['wait', later, '--timeout-seconds', '0'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Jan 1'),
  });
});
