// Makes the demo's threads by driving the real `codex app-server`. It has a client of its own, so that the extension
// meets them as it would meet another program's.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import readline from 'node:readline';
import { PINNED_CODEX } from '../../support/scratchCodex';
import { SAMPLE } from './script';
import type { TurnRecorder } from './turnRecorder';

export async function connect(env: NodeJS.ProcessEnv) {
  const server = spawn(process.execPath, [PINNED_CODEX, 'app-server'], { env: { ...process.env, ...env } });
  const messages = new EventEmitter();
  const gone = new AbortController();
  let stderr = '';
  server.stderr.on('data', (chunk) => {
    stderr = (stderr + chunk).slice(-4000);
  });
  const closed = once(server, 'close').then(() => gone.abort());
  readline.createInterface(server.stdout).on('line', (line) => {
    const message = JSON.parse(line);
    // `error` is the name of a notification too, and an emitter throws on that name.
    messages.emit(message.method ? `on ${message.method}` : `answer ${message.id}`, message);
  });

  const next = (event: string) =>
    once(messages, event, { signal: gone.signal }).then(
      ([message]) => message,
      () => Promise.reject(new Error(`codex app-server exited early:\n${stderr}`)),
    );
  const incoming = async (method: string) => (await next(`on ${method}`)).params;
  let lastId = 0;
  async function request(method: string, params: object) {
    server.stdin.write(`${JSON.stringify({ id: ++lastId, method, params })}\n`);
    const { result, error } = await next(`answer ${lastId}`);
    if (error) throw new Error(`Codex refused ${method}: ${error.message}`);
    return result;
  }

  await request('initialize', { clientInfo: { name: 'codex_threads_demo', version: '1' } });
  return {
    request,
    incoming,
    send: (threadId: string, text: string) => request('turn/start', { threadId, input: [{ type: 'text', text }] }),
    async close() {
      server.stdin.end();
      await closed;
    },
  };
}

export async function createSampleThreads(env: NodeJS.ProcessEnv, shop: string, blog: string, record: TurnRecorder) {
  const codex = await connect(env);
  async function ask(cwd: string, threadId: string, ...prompts: string[]) {
    for (const prompt of prompts) {
      await record(cwd, threadId, async () => {
        const [{ turn }] = await Promise.all([codex.incoming('turn/completed'), codex.send(threadId, prompt)]);
        if (turn.status !== 'completed') throw new Error(`The sample turn "${prompt}" failed: ${turn.error?.message}`);
        return turn.id;
      });
    }
    return threadId;
  }
  async function start(cwd: string, name: string, ...prompts: string[]) {
    const { thread } = await codex.request('thread/start', { cwd });
    await ask(cwd, thread.id, ...prompts);
    await codex.request('thread/name/set', { threadId: thread.id, name });
    return thread.id as string;
  }
  async function fork(threadId: string, prompt: string) {
    const { thread } = await codex.request('thread/fork', { threadId });
    return ask(shop, thread.id, prompt);
  }

  try {
    const post = await start(blog, 'Announce the discount', SAMPLE.post);
    const tour = await start(shop, 'Project tour', SAMPLE.tour);
    const checkout = await start(shop, 'Fix the checkout total', SAMPLE.diagnose, SAMPLE.fix);
    const cents = await fork(checkout, SAMPLE.cents);
    const decimal = await fork(checkout, SAMPLE.decimal);
    return { post, tour, checkout, cents, decimal };
  } finally {
    await codex.close();
  }
}
