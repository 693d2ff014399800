import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { Log } from '../../base/log';
import { Signal } from '../../base/signal';
import type { MessageContent } from '../../model/messages/message';
import type { Agency } from '../../model/thread/agent';
import type { Goal } from '../../model/thread/goal';
import type { NamedLimit } from '../../model/thread/limit';
import type { Choices } from '../../model/thread/newThread';
import type { Answer, UserRequest } from '../../model/thread/request';
import type { Mode, ThreadSettings } from '../../model/thread/thread';
import { RefusedError, unlessRefused } from '../errors';
import { toInput } from '../input';
import { type Confinement, type SurroundingsOf, startConfig } from '../threadConfig';
import { isTooOld, TESTED_VERSIONS, tooOld, versionIn } from '../version';
import { resetTime, toLimits } from './limits';
import { type LoadedThread, toLoadedThread, WireLoaded } from './loadedThread';
import { DELTAS, type ThreadEvent, toThreadEvent, WireGoal } from './notifications';
import { CodexQueue, type Request } from './queue';
import { type Call, Rpc, type RpcId } from './rpc';
import { toAsked } from './serverRequests';
import { retainSettings, updateSettings } from './settings';
import { inSandbox, sandboxAfterStart } from './taskAccess';
import type { Transport } from './transport';
import type { Warning } from './warnings';

export type ServerEvent = ThreadEvent | { type: 'request'; request: UserRequest; answer(answer: Answer): void };

export type { LoadedThread };

export interface NewThread extends Choices, Agency {
  cwd: string;
  /** All its settings, in place of the choices and of Codex's config. */
  settings?: ThreadSettings;
}

export type CodexReviewTarget =
  | { type: 'uncommittedChanges' }
  | { type: 'baseBranch'; branch: string }
  | { type: 'commit'; sha: string }
  | { type: 'custom'; instructions: string };

export type ForkCut = { lastTurnId: string } | { beforeTurnId: string } | null;

/** Start, resume and fork get longer deadlines, as Codex may first index its history (36 s for 10,000 threads). */
const LOADING_FACTOR = 6;
const CLOSING_POLL_MS = 100;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

const Done = z.object({});
const Subject = z.object({
  threadId: z.nullish(z.string()),
  thread: z.optional(z.object({ id: z.string() })),
  item: z.optional(z.object({ type: z.string() })),
  message: z.optional(z.string()),
});
const Terminals = z.object({ data: z.array(z.object({ itemId: z.string(), processId: z.string() })) });
const Hooks = z.object({ data: z.array(z.object({ hooks: z.array(z.object({ enabled: z.boolean() })) })) });

export function introduction(clientVersion: string): object {
  const clientInfo = { name: 'codex_threads', title: 'Codex Threads', version: clientVersion };
  return { clientInfo, capabilities: { experimentalApi: true, requestAttestation: false } };
}

/** One connection to a Codex app-server, in this product's terms. */
export class AppServer {
  readonly onEvent = new Signal<{ threadId: string; event: ServerEvent }>();
  readonly onLimits = new Signal<NamedLimit[]>();
  readonly onWarning = new Signal<Warning>();
  /** The warnings that name no thread. Codex repeats the ones about its configuration to each new connection. */
  readonly warnings = new Set<string>();
  readonly id = randomUUID();
  version = '';
  private readonly rpc: Rpc;
  private resetsAt: number | null = null;

  constructor(
    readonly transport: Transport,
    private readonly deadlineMs: number,
    private readonly log: Log,
    private readonly surroundings: SurroundingsOf = async () => ({ env: {} }),
  ) {
    this.rpc = new Rpc(transport, log, (call) => this.receive(call));
  }

  get open(): boolean {
    return this.rpc.open;
  }

  get waiting(): boolean {
    return this.rpc.waiting;
  }

  readonly request: Request = (method, params, schema) => this.requestWithin(1, method, params, schema);

  async initialize(clientVersion: string): Promise<void> {
    const params = introduction(clientVersion);
    const schema = z.object({ userAgent: z.string().check(z.regex(/\/\d+\.\d+\.\d+/)) });
    const { userAgent } = await this.rpc.request('initialize', params, schema, this.deadlineMs * LOADING_FACTOR);
    this.version = versionIn(userAgent.slice(userAgent.indexOf('/'))) ?? '';
    if (isTooOld(this.version)) throw tooOld(this.version);
    if (!TESTED_VERSIONS.includes(this.version)) {
      this.log.info(`Codex ${this.version} is not among the tested versions (${TESTED_VERSIONS.join(', ')}).`);
    }
    this.rpc.write({ method: 'initialized' });
  }

  async startThread(request: NewThread, confined?: Confinement): Promise<LoadedThread> {
    const { cwd, model, effort, access, mode, agentTools, settings } = request;
    const around = await this.surroundings(cwd, { agentTools });
    if (settings) {
      // A start that may write would make Codex trust the repository.
      const later = !settings.permissionProfile && settings.sandbox?.mode !== 'read-only' && settings.sandbox;
      const thread = await this.load('thread/start', retainSettings({ ...settings, cwd, sandbox: null }, around));
      return this.inMode(later ? await inSandbox(this, thread, later, this.deadlineMs) : thread, mode);
    }
    const config = startConfig(effort, confined, around);
    const sandbox = confined && (await sandboxAfterStart(this.request, cwd, access, confined));
    const thread = await this.load('thread/start', { cwd, model, sandbox: sandbox ? 'read-only' : access, config });
    return this.inMode(sandbox ? await inSandbox(this, thread, sandbox, this.deadlineMs) : thread, mode);
  }

  /** Resuming takes the writer lock and runs waiting messages. Returns null when another process holds the thread. */
  async resume(threadId: string, settings: ThreadSettings): Promise<LoadedThread | null> {
    const retained = retainSettings(settings, await this.surroundings(settings.cwd, { threadId }));
    const thread = await unlessRefused(this.loadOnceClosed({ threadId, ...retained }), /already has an active writer/);
    return thread && this.inMode(thread, settings.mode);
  }

  /** Follows a thread that this server has already loaded. Returns null if the thread has had no turn yet. */
  subscribe(threadId: string): Promise<LoadedThread | null> {
    return unlessRefused(this.loadOnceClosed({ threadId }), /no rollout found/);
  }

  async unsubscribe(threadId: string): Promise<void> {
    await this.request('thread/unsubscribe', { threadId }, Done);
  }

  /** When `cut` has a `path`, the fork takes its history from that file. */
  async fork(threadId: string, cut: ForkCut | { path: string }, settings: ThreadSettings): Promise<LoadedThread> {
    const retained = retainSettings(settings, await this.surroundings(settings.cwd, {}));
    const fork = await this.load('thread/fork', { threadId, excludeTurns: true, ...cut, ...retained });
    if (fork.id === threadId)
      throw new Error('Codex answered the fork with the id of its source, so no fork was made.');
    return this.inMode(fork, settings.mode);
  }

  /**
   * Drops that turn and the later ones, for good. Codex unloads the thread and loads it again, even if it then refuses,
   * which ends its commands and runs its queue.
   */
  async revert(threadId: string, beforeTurnId: string): Promise<void> {
    await this.requestWithin(LOADING_FACTOR, 'thread/revert', { threadId, beforeTurnId }, Done);
  }

  /** Resolves once the events that Codex has sent so far have been heard. Never rejects. */
  async caughtUp(): Promise<void> {
    await this.loadedThreads().catch(() => {});
  }

  async loadedThreads(): Promise<string[]> {
    return (await this.request('thread/loaded/list', {}, z.object({ data: z.array(z.string()) }))).data;
  }

  async updateSettings(threadId: string, settings: ThreadSettings, before: ThreadSettings): Promise<void> {
    await this.request('thread/settings/update', { threadId, ...updateSettings(settings, before) }, Done);
  }

  async compact(threadId: string): Promise<void> {
    await this.request('thread/compact/start', { threadId }, Done);
  }

  async setName(threadId: string, name: string): Promise<void> {
    await this.request('thread/name/set', { threadId, name }, Done);
  }

  /** Tells the model something without starting a turn. Codex then records the settings, as it otherwise does only at a turn. */
  async inform(threadId: string, text: string): Promise<void> {
    const items = [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }];
    await this.request('thread/inject_items', { threadId, items }, Done);
  }

  async setArchived(threadId: string, archived: boolean): Promise<void> {
    const method = archived ? 'thread/archive' : 'thread/unarchive';
    // Codex 0.177.3 says "not found" of a thread that it unloads at the same moment.
    await this.onceClosed(() => this.request(method, { threadId }, Done).then(() => true), /thread \S+ not found/);
  }

  /** Returns the turn's id. On a busy thread Codex steers instead, and returns the running turn's. */
  async startTurn(threadId: string, content: MessageContent, clientId: string | null): Promise<string> {
    const params = { threadId, input: toInput(content), clientUserMessageId: clientId };
    return (await this.request('turn/start', params, z.object({ turn: z.object({ id: z.string() }) }))).turn.id;
  }

  async steer(threadId: string, turnId: string, content: MessageContent, clientId: string): Promise<void> {
    const params = { threadId, expectedTurnId: turnId, input: toInput(content), clientUserMessageId: clientId };
    await this.request('turn/steer', params, z.object({ turnId: z.string() }));
  }

  /** Does nothing when that turn has already ended. A review that `isStillRunning` goes by a second id, which Codex names. */
  async interrupt(threadId: string, turnId: string, isStillRunning: () => boolean = () => false): Promise<void> {
    await this.request('turn/interrupt', { threadId, turnId }, Done).catch(async (error: unknown) => {
      if (!(error instanceof RefusedError && /no active turn|expected active turn/.test(error.message))) throw error;
      const other = /but found `?([\w-]+)/.exec(error.message)?.[1];
      if (other && isStillRunning()) await this.interrupt(threadId, other);
    });
  }

  /** The commands that are still running, in this turn or from earlier ones. */
  async commands(threadId: string): Promise<z.infer<typeof Terminals>['data']> {
    return (await this.request('thread/backgroundTerminals/list', { threadId }, Terminals)).data;
  }

  /** The thread need not be loaded. A config without goals refuses. */
  async goal(threadId: string): Promise<Goal | null> {
    return (await unlessRefused(this.request('thread/goal/get', { threadId }, WireGoal), /./))?.goal ?? null;
  }

  /** Null clears it. The model is told of a change that is the user's. */
  async setGoal(
    threadId: string,
    goal: Partial<Goal> | null,
    origin: 'user' | 'automatic' = 'user',
  ): Promise<Goal | null> {
    const method = goal ? 'thread/goal/set' : 'thread/goal/clear';
    return (await this.request(method, { threadId, origin, ...goal }, WireGoal)).goal ?? null;
  }

  /** Returns the turn's id. */
  async review(threadId: string, target: CodexReviewTarget): Promise<string> {
    return (await this.request('review/start', { threadId, target }, z.object({ turn: z.object({ id: z.string() }) })))
      .turn.id;
  }

  /** The model answers from the thread's history, which stays as it is. `turnId` has to be its last turn. */
  async ask(threadId: string, turnId: string, prompt: string): Promise<string> {
    const params = { threadId, expectedTurnId: turnId, allowInProgressTurn: true, prompt };
    return (
      (await this.requestWithin(LOADING_FACTOR, 'thread/sample', params, z.object({ text: z.nullish(z.string()) })))
        .text ?? ''
    );
  }

  async hasHooks(cwd: string): Promise<boolean> {
    const listed = await unlessRefused(this.request('hooks/list', { cwds: [cwd] }, Hooks), /./);
    return listed?.data.some(({ hooks }) => hooks.some(({ enabled }) => enabled)) ?? false;
  }

  /** Ends the commands whose item ids `chosen` accepts. It is needed because an interrupt leaves commands running. */
  async endCommands(threadId: string, chosen: (itemId: string) => boolean): Promise<void> {
    for (const { processId } of (await this.commands(threadId)).filter(({ itemId }) => chosen(itemId))) {
      await this.request('thread/backgroundTerminals/terminate', { threadId, processId }, Done);
    }
  }

  queue(threadId: string): CodexQueue {
    return new CodexQueue(this.request, threadId);
  }

  private loadOnceClosed(params: object): Promise<LoadedThread> {
    return this.onceClosed(() => this.load('thread/resume', { ...params, excludeTurns: true }), /is closing/);
  }

  /** Codex refuses some requests about a thread while it is unloading it, which takes seconds if the thread has MCP servers. */
  private async onceClosed<T>(request: () => Promise<T>, refusal: RegExp): Promise<T> {
    for (const end = performance.now() + this.deadlineMs; performance.now() < end; await sleep(CLOSING_POLL_MS)) {
      const answer = await unlessRefused(request(), refusal);
      if (answer) return answer;
    }
    return request();
  }

  private async requestWithin<T>(
    deadlines: number,
    method: string,
    params: object | undefined,
    schema: z.ZodMiniType<T>,
  ): Promise<T> {
    return this.rpc.request(method, params, schema, this.deadlineMs * deadlines).catch((error: unknown) => {
      if (!(error instanceof RefusedError && error.message.includes(`unknown variant \`${method}\``))) throw error;
      throw new RefusedError(
        `Codex ${this.version} cannot do that (${method}). Update it to ${TESTED_VERSIONS.at(-1)} or newer.`,
      );
    });
  }

  /** A start and a fork take no mode, and begin in the default one. So does a resume that names none, as in 0.149. */
  private async inMode(thread: LoadedThread, mode: Mode | null = null): Promise<LoadedThread> {
    if (thread.settings.mode !== null) return thread;
    const settings = { ...thread.settings, mode: mode ?? 'default' };
    if (mode === 'plan') await this.updateSettings(thread.id, settings, thread.settings);
    return { ...thread, settings };
  }

  private async load(method: string, params: object): Promise<LoadedThread> {
    return toLoadedThread(await this.requestWithin(LOADING_FACTOR, method, params, WireLoaded));
  }

  private receive({ method, params, id }: Call): void {
    const subject = Subject.safeParse(params).data;
    const threadId = subject?.threadId ?? subject?.thread?.id;
    if (!DELTAS[method]) {
      this.log.info(`[${threadId ?? 'server'}] ${method} ${subject?.item?.type ?? subject?.message ?? ''}`.trim());
    }
    if (method === 'account/rateLimits/updated') {
      const limits = toLimits(params);
      this.resetsAt = resetTime(limits);
      this.onLimits.fire(limits);
    }
    const event =
      id === undefined ? toThreadEvent(method, params, this.resetsAt) : this.toRequest(id, method, params, threadId);
    if (event?.type === 'warning' && !subject?.message) this.log.info(`[${threadId ?? 'server'}] ${event.text}`);
    if (event && threadId) this.onEvent.fire({ threadId, event });
    else if (event?.type === 'warning') {
      this.warnings.add(event.text);
      this.onWarning.fire(event);
    }
  }

  private toRequest(id: RpcId, method: string, params: unknown, threadId: string | undefined): ServerEvent | null {
    try {
      const asked = threadId ? toAsked(String(id), method, params) : null;
      if (asked) {
        const answer = (given: Answer): void => this.rpc.write({ id, result: asked.resultFor(given) });
        return { type: 'request', request: asked.request, answer };
      }
      this.decline(id, METHOD_NOT_FOUND, `Codex Threads does not support ${method}.`);
    } catch {
      this.decline(id, INVALID_PARAMS, `Codex Threads could not read the parameters of ${method}.`);
    }
    return null;
  }

  /** Only a server's parent replies, because an error would fail the request for the other clients too. */
  private decline(id: RpcId, code: number, message: string): void {
    this.log.warn(message);
    if (this.transport.isChild) this.rpc.write({ id, error: { code, message } });
  }
}
