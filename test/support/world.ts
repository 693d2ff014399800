// The fixture of the integration tests: a scratch Codex home, the scripted model, and windows on them.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { test as base, expect, onTestFinished, type TestContext, vi } from 'vitest';
import { Rpc } from '../../src/codex/appServer/rpc';
import { findWriter, lockFile } from '../../src/rollouts/io/writerLocks';
import type { ThreadsOptions } from '../../src/threads/threads';
import { faultyCodex } from './faults';
import { faultyDaemon } from './faultyDaemon';
import { installCachedKeeper, keeperLogs, killKeepers } from './keepers';
import { CODEX, oldestCodex, QUICK_START, scratchCodex, withoutScript } from './scratchCodex';
import { scratchThreads } from './scratchThreads';
import { startScriptedModel } from './scriptedModel';

export const onOldest = process.env.CODEX_UNDER_TEST !== undefined && CODEX === oldestCodex();

/** Stands for the relay of a window that has none, so that no assertion about the relay passes for lack of one. */
const NO_RELAY = new Proxy({} as ReturnType<typeof faultyCodex>, {
  get() {
    throw new Error('This window uses a keeper. For `faults`, take the `relayed` fixture or open with `kept: false`.');
  },
});

/** Resolves when no process holds the thread. Codex can leave the lock's file behind, so the file alone says nothing. */
export const released = (home: string, threadId: string) =>
  expect.poll(() => findWriter(home, threadId, async () => false)).toBeNull();

/** Until the test ends, its windows give up sooner on this request. The rest keep the time that a loaded machine needs. */
export function shortenDeadline(method: string, ms: number) {
  const { request } = Rpc.prototype;
  const spy = vi.spyOn(Rpc.prototype, 'request').mockImplementation(function (this: Rpc, name, params, schema, usual) {
    return request.call(this, name, params, schema, name === method ? ms : usual);
  });
  onTestFinished(() => spy.mockRestore());
}

export type World = Awaited<ReturnType<typeof createWorld>>;
export type TestWindow = ReturnType<World['open']>;

/** `usual` is the CLI of the windows that name none. */
export async function createWorld(usual = CODEX, features = '') {
  const model = await startScriptedModel();
  const scratch = scratchCodex(model.url, '', features);
  const env = { PATH: process.env.PATH, ...scratch.env };
  const storage = path.join(scratch.root, 'storage');
  const cleanups: (() => unknown)[] = [];

  /**
   * One editor window's worth of the extension, without the editor. It uses a keeper, as users do. With `kept: false`
   * it has a private server instead, behind the relay that `faults` control.
   */
  function open({
    codex = usual,
    kept = true,
    ...options
  }: Partial<ThreadsOptions> & { codex?: string; kept?: boolean } = {}) {
    const faults = kept ? NO_RELAY : faultyCodex(scratch.root, codex);
    const logged: string[] = [];
    const warnings: string[] = [];
    const threads = scratchThreads(scratch, kept ? codex : faults.executable, {
      keeperProgram: () => (kept ? installCachedKeeper(path.join(scratch.root, 'extension')) : null),
      warn: (text) => warnings.push(text),
      log: { info: (line) => logged.push(line), warn: (line) => logged.push(`WARN ${line}`) },
      ...options,
      env: { ...(kept ? {} : faults.env), ...options.env },
      timings: { pollMs: 300, ...options.timings },
    });
    cleanups.push(() => threads.dispose());

    const status = async (threadId: string) => (await threads.messages.status(threadId)).status;
    const messages = async (threadId: string) => (await threads.messages.status(threadId)).messages;
    const turns = (threadId: string) => threads.transcripts.read(threadId);
    const reached = (prompt: string) =>
      expect.poll(() => model.requests.some((request) => request.prompt === prompt)).toBe(true);
    const settled = async (threadId: string, last = 'completed') =>
      expect
        .poll(async () => [
          (await messages(threadId)).filter(({ state }) => state !== 'notSent'),
          (await turns(threadId)).at(-1)?.status,
        ])
        .toEqual([[], last]);
    async function start(text: string, request: object = {}) {
      const { threadId } = await threads.actions.start({ cwd: scratch.project, text, ...request });
      await reached(text);
      return threadId;
    }
    return Object.assign(threads, {
      faults,
      logged,
      warnings,
      turns,
      reached,
      /** Puts the thread's messages in Codex's own queue, as the daemon does, while `faults` still work. */
      async useDaemon() {
        const close = await faultyDaemon(faults, env);
        cleanups.push(close);
        await expect.poll(() => threads.parts.servers.daemon()).not.toBeNull();
        return close;
      },
      statusOf: status,
      messagesOf: messages,
      /** Each undelivered message as "text: state". */
      states: async (threadId: string) => (await messages(threadId)).map(({ text, state }) => `${text}: ${state}`),
      /** Waits until nothing is left to run, and the last turn has this status. */
      settled,
      /** Resolves once the model has the first prompt. */
      start,
      /** A thread with a finished turn for each prompt. */
      async converse([first, ...rest]: string[], request: object = {}) {
        const threadId = await start(first, request);
        await settled(threadId);
        for (const text of rest) {
          await threads.messages.submit('send', { threadId, text });
          await settled(threadId);
        }
        return threadId;
      },
      send: (threadId: string, text: string) => threads.messages.submit('send', { threadId, text }),
      steer: (threadId: string, text: string) => threads.messages.submit('steer', { threadId, text }),
      queue: (threadId: string, text: string) => threads.messages.submit('queue', { threadId, text }),
      async item(threadId: string, shape: object) {
        const items = async () => (await turns(threadId)).flatMap((turn) => turn.items);
        await expect.poll(items).toContainEqual(expect.objectContaining(shape));
      },
      async request(threadId: string) {
        await expect.poll(() => threads.actions.requests(threadId).length).toBe(1);
        return threads.actions.requests(threadId)[0];
      },
      /** A function that gives what a panel on the thread shows now. */
      async panel(threadId: string) {
        const watched = await threads.views.watch(threadId);
        cleanups.push(() => watched.dispose());
        return async () => (await watched.snapshot()).view;
      },
    });
  }

  const lockOf = (threadId: string) => lockFile(scratch.home, threadId);
  return {
    model,
    scratch,
    env,
    storage,
    open,
    lockOf,
    rolloutOf(threadId: string) {
      const sessions = path.join(scratch.home, 'sessions');
      const names = fs.readdirSync(sessions, { recursive: true, encoding: 'utf8' });
      return path.join(sessions, String(names.find((name) => name.includes(threadId))));
    },
    onClose: (cleanup: () => unknown) => cleanups.push(cleanup),
    /** Runs the real CLI, as a user would in a terminal. */
    cli(...args: string[]) {
      const child = execa(CODEX, args, { env, extendEnv: false, cwd: scratch.project, stdin: 'ignore', reject: false });
      cleanups.push(() => child.kill() && child);
      return child;
    },
    released: (threadId: string) => released(scratch.home, threadId),
    /** `app-server --listen unix://` has the daemon's socket and behaviour, without its install and updater. */
    async daemon(codex = CODEX) {
      const child = spawn(codex, ['app-server', '--listen', 'unix://'], { env, stdio: 'ignore', detached: true });
      const exited = once(child, 'exit');
      const kill = async () => {
        if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
        await exited;
      };
      cleanups.push(kill);
      return { kill, alive: () => child.exitCode === null && child.signalCode === null };
    },
    async close() {
      for (const cleanup of cleanups.reverse()) await cleanup();
      await killKeepers(storage);
      await model.close();
      scratch.remove();
    },
  };
}

const windowFixture =
  (options: { kept: boolean }) =>
  async ({ world, onTestFailed }: TestContext & { world: World }, use: (win: TestWindow) => Promise<void>) => {
    const win = world.open(options);
    onTestFailed(() => console.log(win.logged.slice(-40).join('\n')));
    await use(win);
  };

const worldFixture =
  (...how: Parameters<typeof createWorld>) =>
  async ({ task }: TestContext, use: (world: World) => Promise<void>) => {
    const world = await createWorld(...how);
    await use(world);
    if (task.result?.state === 'fail' && fs.existsSync(path.join(world.storage, 'keepers')))
      console.log(keeperLogs(world.storage).slice(-40).join('\n'));
    await world.close();
  };

/** `win` uses a keeper. `relayed` has a private server, and `faults`. */
export const test = base.extend<{ world: World; model: World['model']; win: TestWindow; relayed: TestWindow }>({
  world: worldFixture(withoutScript(CODEX), QUICK_START),
  model: ({ world }, use) => use(world.model),
  win: windowFixture({ kept: true }),
  relayed: windowFixture({ kept: false }),
});

/** For tests of Codex's processes or its installation: it runs behind npm's script, and takes its snapshots of the shell. */
export const testAsInstalled = test.extend({ world: worldFixture() });
