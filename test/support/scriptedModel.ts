// A stand-in for the model API on loopback. Codex is real; only the model's replies are scripted.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';

export interface ModelRequest {
  threadId: string;
  model: string;
  effort: string | undefined;
  /** Every message that a user typed, oldest first, without the context that Codex injects. */
  prompts: string[];
  /** The last of them. */
  prompt: string;
  /** The output of each tool called since that prompt. */
  toolOutputs: string[];
  /** The key or the token that it came with. */
  bearer: string | undefined;
  /** The whole request, as JSON. */
  raw: string;
}

type Matcher = string | RegExp | ((request: ModelRequest) => boolean);
export type Script = (request: ModelRequest, reply: Reply) => unknown;

const INJECTED = /^\s*(<[a-z_]+[ >]|<\/image>|# AGENTS\.md)/;
let serial = 0;
const nextId = (prefix: string) => `${prefix}_${process.pid}_${++serial}`;

/** Something that a script waits for until a test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export class Reply {
  /** Resolves when Codex hangs up, as it does on a steer or Stop. */
  readonly closed: Promise<unknown>;

  constructor(private readonly response: http.ServerResponse) {
    this.closed = once(response, 'close');
  }

  private emit(type: string, fields: object) {
    if (!this.response.headersSent) {
      this.response.writeHead(200, { 'content-type': 'text/event-stream' });
      this.emit('response.created', { response: { id: nextId('resp') } });
    }
    if (!this.response.writableEnded) {
      this.response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    }
  }

  /** Call it before anything is said. */
  header(name: string, value: string | number) {
    this.response.setHeader(name, String(value));
  }

  /** Reports a limit as the ChatGPT backend does with each answer. */
  quota(slot: 'primary' | 'secondary', usedPercent: number, minutes: number, resetsAt: number) {
    this.header(`x-codex-${slot}-used-percent`, usedPercent);
    this.header(`x-codex-${slot}-window-minutes`, minutes);
    this.header(`x-codex-${slot}-reset-at`, Math.ceil(resetsAt / 1000));
  }

  /** The answer to a review, with one finding. */
  finding(title: string, body: string, file: string, line: number) {
    const place = { absolute_file_path: file, line_range: { start: line, end: line + 1 } };
    const findings = [{ title, body, confidence_score: 0.9, priority: 1, code_location: place }];
    const overall = { overall_correctness: 'patch is incorrect', overall_explanation: 'One finding.' };
    this.say(JSON.stringify({ findings, ...overall, overall_confidence_score: 0.9 }));
  }

  item(item: object) {
    this.emit('response.output_item.done', { item });
  }

  /** Opens an answer to write piece by piece. */
  stream() {
    const item = { type: 'message', role: 'assistant', id: nextId('msg') };
    let text = '';
    this.emit('response.output_item.added', { item: { ...item, content: [] } });
    return {
      write: (delta: string) => {
        text += delta;
        this.emit('response.output_text.delta', { delta });
      },
      end: () => this.item({ ...item, content: [{ type: 'output_text', text }] }),
    };
  }

  say(text: string) {
    const answer = this.stream();
    answer.write(text);
    answer.end();
  }

  /** Says `before`, waits, then says `after` in the same answer. */
  async sayAround(before: string, wait: Promise<unknown>, after = ' Done.') {
    const answer = this.stream();
    answer.write(before);
    await Promise.race([wait, this.closed]);
    answer.write(after);
    answer.end();
  }

  think(text: string) {
    const item = { type: 'reasoning', id: nextId('rs') };
    this.emit('response.output_item.added', { item: { ...item, summary: [] } });
    this.emit('response.reasoning_summary_part.added', { summary_index: 0 });
    this.emit('response.reasoning_summary_text.delta', { summary_index: 0, delta: text });
    this.item({ ...item, summary: [{ type: 'summary_text', text }] });
  }

  call(name: string, args: object, fields: object = {}) {
    this.item({ type: 'function_call', call_id: nextId('call'), name, arguments: JSON.stringify(args), ...fields });
  }

  run(cmd: string, options: object = {}) {
    this.call('exec_command', { cmd, login: false, ...options });
  }

  /** A command that needs the user's approval under the `on-request` policy. */
  runEscalated(cmd: string, justification: string) {
    this.run(cmd, { sandbox_permissions: 'require_escalated', justification });
  }

  /** `body` is what stands between "*** Begin Patch" and "*** End Patch". */
  patch(body: string) {
    this.run(`apply_patch <<'EOF'\n*** Begin Patch\n${body}\n*** End Patch\nEOF`);
  }

  fail(status: number, error: object, headers: Record<string, string> = {}) {
    this.response.writeHead(status, { 'content-type': 'application/json', ...headers });
    this.response.end(JSON.stringify({ error }));
  }

  /** `resetsAt` is in milliseconds since the epoch. */
  usageLimit(resetsAt: number) {
    const seconds = Math.ceil(resetsAt / 1000);
    this.fail(
      429,
      { type: 'usage_limit_reached', message: 'The usage limit has been reached', resets_at: seconds },
      {
        'x-codex-primary-used-percent': '100',
        'x-codex-primary-window-minutes': '300',
        'x-codex-primary-reset-at': String(seconds),
      },
    );
  }

  /** Ends the stream without completing it, which Codex retries. */
  cut() {
    this.response.end();
  }

  finish() {
    if (this.response.writableEnded) return;
    const usage = { input_tokens: 12_000, output_tokens: 50, total_tokens: 12_050 };
    this.emit('response.completed', { response: { id: nextId('resp'), usage } });
    this.response.end();
  }
}

function parseRequest(raw: string, headers: http.IncomingHttpHeaders): ModelRequest {
  const body = JSON.parse(raw);
  const prompts: string[] = [];
  let toolOutputs: string[] = [];
  for (const item of body.input) {
    if (item.type?.endsWith('_output')) {
      toolOutputs.push(typeof item.output === 'string' ? item.output : JSON.stringify(item.output));
    }
    if (item.role !== 'user') continue;
    const typed = item.content.filter((part) => part.type === 'input_text' && !INJECTED.test(part.text));
    if (typed.length === 0) continue;
    prompts.push(typed.map((part) => part.text).join('\n'));
    toolOutputs = [];
  }
  const threadId = String(headers['thread-id'] ?? body.prompt_cache_key);
  const prompt = prompts.at(-1) ?? '';
  const bearer = headers.authorization?.replace('Bearer ', '');
  return { threadId, model: body.model, effort: body.reasoning?.effort, prompts, prompt, toolOutputs, bearer, raw };
}

export type ScriptedModel = Awaited<ReturnType<typeof startScriptedModel>>;

/** With no script for a prompt, the model answers "Reply to <prompt>". */
export async function startScriptedModel() {
  const requests: ModelRequest[] = [];
  const scripts: { matches: Matcher; script: Script }[] = [];

  const server = http.createServer(async (incoming, response) => {
    if (incoming.method !== 'POST') return void response.writeHead(404).end();
    const chunks = await incoming.toArray().catch(() => null);
    if (!chunks) return;
    const request = parseRequest(Buffer.concat(chunks).toString(), incoming.headers);
    requests.push(request);
    const reply = new Reply(response);
    const found = scripts.findLast(({ matches }) =>
      typeof matches === 'function'
        ? matches(request)
        : typeof matches === 'string'
          ? matches === request.prompt
          : matches.test(request.prompt),
    );
    await (found ? found.script(request, reply) : reply.say(`Reply to ${request.prompt}`));
    reply.finish();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    /** Scripts the replies to a prompt. The latest match wins. */
    on(matches: Matcher, script: Script) {
      scripts.push({ matches, script });
    },
    /** Scripts one step for each request that follows the prompt, then answers "Finished <prompt>". */
    steps(prompt: string, ...steps: ((reply: Reply) => unknown)[]) {
      this.on(prompt, (request, reply) => {
        const step = steps[request.toolOutputs.length];
        return step ? step(reply) : reply.say(`Finished ${prompt}`);
      });
    },
    /** Makes the reply to a prompt stream until the returned function is called. */
    slow(prompt: string) {
      const { open, opened } = gate();
      this.on(prompt, (_request, reply) => reply.sayAround(`Working on ${prompt}.`, opened));
      return open;
    },
    /** The user's side of a thread, as the model last saw it. */
    seen: (threadId: string) => requests.findLast((request) => request.threadId === threadId)?.prompts ?? [],
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
