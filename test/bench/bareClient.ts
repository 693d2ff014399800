// The least that can talk to `codex app-server`: a baseline for the benchmark, and a writer of rollouts for tests.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { LineSplitter } from '../../src/base/process/lineSplitter';

export type BareClient = Awaited<ReturnType<typeof startBareClient>>;

export async function startBareClient(codex: string, env: Record<string, string>) {
  const child = spawn(process.execPath, [codex, 'app-server'], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const messages = new EventEmitter();
  const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
  child.stdout.on('data', (chunk) => {
    for (const line of splitter.push(chunk)) {
      if (line.type !== 'line') continue;
      const message = JSON.parse(new TextDecoder().decode(line.bytes));
      messages.emit(message.method ? `on ${message.method}` : `answer ${message.id}`, message);
    }
  });
  const next = async (name: string) => {
    const died = exited.then(() => Promise.reject(new Error(`Codex exited while we waited for "${name}".`)));
    return (await Promise.race([once(messages, name), died]))[0];
  };
  const write = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);

  let serial = 0;
  async function request(method: string, params: object) {
    write({ id: ++serial, method, params });
    const { result, error } = await next(`answer ${serial}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  await request('initialize', { clientInfo: { name: 'bare', version: '1' }, capabilities: { experimentalApi: true } });
  write({ method: 'initialized' });
  return {
    request,
    /** Calls `listener` with the parameters of each such notification. */
    on: (method: string, listener: (params) => void) => messages.on(`on ${method}`, ({ params }) => listener(params)),
    /** Gives this result to each such request from Codex. */
    answer: (method: string, result: object) => messages.on(`on ${method}`, ({ id }) => write({ id, result })),
    /** Runs a turn to its end, and returns its id. */
    async turn(threadId: string, text: string, params: object = {}): Promise<string> {
      const [, { turn }] = await Promise.all([
        next('on turn/completed'),
        request('turn/start', { threadId, input: [{ type: 'text', text }], ...params }),
      ]);
      return turn.id;
    },
    async close() {
      child.stdin.end();
      await exited;
    },
  };
}
