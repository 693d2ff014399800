import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { recordsFolder, storageFor } from '../../src/threads/threads';
import { repositoryAt } from '../support/repository';
import { CODEX } from '../support/scratchCodex';
import { scratchThreads } from '../support/scratchThreads';
import { type Demo, startDemo } from '../tools/demo/demo';
import { SHOP } from '../tools/demo/projects';
import { connect } from '../tools/demo/sampleThreads';
import { FAN_OUT, SAMPLE, TRY } from '../tools/demo/script';

let demo: Demo;
let codex: Awaited<ReturnType<typeof connect>>;

beforeAll(async () => {
  demo = await startDemo();
  codex = await connect(demo.env);
});

afterAll(async () => {
  await codex?.close();
  await demo?.close();
});

const read = async (threadId) => (await codex.request('thread/read', { threadId, includeTurns: true })).thread;
const itemsOf = (thread, type) => thread.turns.flatMap((turn) => turn.items).filter((item) => item.type === type);
const newThread = async () => (await codex.request('thread/start', { cwd: demo.folder })).thread.id;

test('the checkout thread reasons, fails the tests, edits the cart and passes them', async () => {
  const thread = await read(demo.threads.checkout);
  expect(thread).toMatchObject({ name: 'Fix the checkout total', cwd: demo.folder });
  expect(itemsOf(thread, 'reasoning')).toHaveLength(1);
  expect(itemsOf(thread, 'commandExecution')).toMatchObject([
    { exitCode: 1, aggregatedOutput: expect.stringContaining('expected 95, got 86') },
    { exitCode: 0 },
    { exitCode: 0, aggregatedOutput: expect.stringContaining('ok    applies a discount once') },
  ]);
  expect(itemsOf(thread, 'fileChange')).toMatchObject([{ status: 'completed' }]);
  expect(demo.model.requests.findLast(({ prompt }) => prompt === SAMPLE.fix)?.toolOutputs[0]).toBe('Plan updated');
});

test.each(['cents', 'decimal'])('the %s fork adds its own prompt to the checkout thread', async (fork) => {
  expect((await read(demo.threads[fork])).forkedFromId).toBe(demo.threads.checkout);
  expect(demo.model.seen(demo.threads[fork])).toEqual([SAMPLE.diagnose, SAMPLE.fix, SAMPLE[fork]]);
});

test('one thread belongs to another project', async () => {
  expect((await read(demo.threads.post)).cwd).toMatch(/blog$/);
});

/** The extension, on the storage that an editor gets from the demo. */
function openWindow() {
  const storage = storageFor(recordsFolder(demo.env), demo.scratch.home);
  const win = scratchThreads(demo.scratch, CODEX, { storage });
  onTestFinished(() => win.dispose());
  return win;
}

test('the sample fix shows its changes, and can be forked with the files as they were before it', async () => {
  const threadId = demo.threads.checkout;
  const [diagnosis, fix] = (await read(threadId)).turns;
  const win = openWindow();
  expect(await win.files.turnChanges(threadId, fix.id)).toMatchObject({ changes: [{ path: 'src/cart.js' }] });
  const fork = await win.actions.fork({ threadId, afterTurnId: diagnosis.id, worktree: true });
  expect(repositoryAt(fork.cwd).files()).toEqual(SHOP);
  expect(fork.notice).toMatch(
    /^The repository's set-up script did not run[^.]*\. Choose Run Set-up in the thread's menu\.$/,
  );
});

test('the prompts for Fan Out edit the shop differently, and any two conflict in just one hunk of the cart', async () => {
  const win = openWindow();
  const threadId = demo.threads.checkout;
  const afterTurnId = (await read(threadId)).turns.at(-1).id;
  const variants = Object.values(FAN_OUT).map((text) => ({ text }));
  const results = await win.actions.fanOut({ threadId, afterTurnId, variants });
  const forks = results.map((fork) => ('error' in fork ? expect.fail(fork.error) : fork));
  for (const fork of forks) {
    const lastItem = async () => (await win.transcripts.read(fork.threadId)).at(-1)?.items.at(-1);
    await expect.poll(lastItem).toMatchObject({ text: expect.stringContaining('The tests pass.') });
  }
  const before = repositoryAt(demo.folder).files();
  const changed = forks.map(({ cwd }) =>
    Object.entries(repositoryAt(cwd).files()).flatMap(([name, text]) => (text === before[name] ? [] : name)),
  );
  expect(changed).toEqual([
    ['src/cart.js', 'test/cart.test.js'],
    ['README.md', 'src/cart.js'],
    ['src/cart.js', 'src/shipping.js'],
  ]);

  const cart = (folder: string) => path.join(folder, 'src/cart.js');
  for (const first of forks) {
    for (const second of forks.filter((fork) => fork !== first)) {
      const sides = [first.cwd, demo.folder, second.cwd].map(cart);
      const merge = (...options: string[]) => spawnSync('git', ['merge-file', '--stdout', ...options, ...sides]);
      expect(merge().status).toBe(1);
      expect(merge('--ours').stdout.length).toBeGreaterThan(fs.statSync(cart(first.cwd)).size);
    }
  }
});

test('the slow prompt streams, and can be steered', async () => {
  const threadId = await newThread();
  const [{ turnId }] = await Promise.all([codex.incoming('item/agentMessage/delta'), codex.send(threadId, TRY.slow)]);
  const input = [{ type: 'text', text: 'Only shipping' }];
  await Promise.all([
    codex.incoming('turn/completed'),
    codex.request('turn/steer', { threadId, expectedTurnId: turnId, input }),
  ]);
  expect(demo.model.seen(threadId)).toEqual([TRY.slow, 'Only shipping']);
});

test('the limit prompt fails its turn with a usage limit', async () => {
  const threadId = await newThread();
  const [{ turn }] = await Promise.all([codex.incoming('turn/completed'), codex.send(threadId, TRY.limit)]);
  expect(turn).toMatchObject({ status: 'failed', error: { codexErrorInfo: 'usageLimitExceeded' } });
});

test('the approval prompt asks before it runs its command', async () => {
  const threadId = await newThread();
  const asked = codex.incoming('item/commandExecution/requestApproval');
  await codex.send(threadId, TRY.approval);
  expect((await asked).command).toContain('git tag');
});
