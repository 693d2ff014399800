// The part of the table that a model may call, and the terms on which it may.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod/mini';
import { AGENT_PREFIX } from '../model/messages/agentMessage';
import { type Access, withChange } from '../model/thread/thread';
import { type Agent, type Claim, NotAllowedError, type Threads } from '../threads/threads';
import { fieldsOf, parseArgument } from './argument';
import { callCommand } from './call';
import { coded } from './errors';
import type { Caller, Shape } from './row';
import { type Args, rowOf } from './table';
import { threadNamed } from './threadName';

const MESSAGE = ['threadId', 'text', 'messageId'] as const;
const OPENING = ['text', 'name', 'model', 'effort', 'access', 'worktree', 'currentFiles'] as const;
/** A field that a row gains is closed to agents until it is named here. */
const FIELDS = {
  list: [],
  read: ['threadId', 'lastTurns'],
  find: ['query', 'promptsOnly', 'changedFile'],
  new: [...OPENING, 'cwd'],
  send: MESSAGE,
  steer: MESSAGE,
  queue: MESSAGE,
  fork: ['threadId', ...OPENING, 'afterTurnId', 'beforeTurnId'],
  wait: ['threadId', 'timeoutSeconds'],
  check: ['threadId'],
} as const;
/** Results go into the model's context. */
export const MOST_LISTED = 50;
export const TURNS_READ = 3;

export type AgentCommand = keyof typeof FIELDS;
export const AGENT_COMMANDS = Object.keys(FIELDS) as AgentCommand[];

export function agentInput(name: AgentCommand): Shape {
  const allowed: readonly string[] = FIELDS[name];
  const fields = Object.entries(rowOf(name).input).filter(([field]) => allowed.includes(field));
  // An agent has a folder to go by, and no issue to take its text from.
  return { ...Object.fromEntries(fields), ...(name === 'new' && { cwd: z.optional(z.string()), text: z.string() }) };
}

interface Call {
  threads: Threads;
  agent: Agent;
  caller: Caller;
}

const messageIdOf = ({ id, isThread }: Agent, own: string = randomUUID()): string =>
  `${AGENT_PREFIX}${isThread ? id : 'unknown'}:${own.trim()}`;

/** The first so many whose threads are in the agent's repository. */
async function inReach<T>({ threads, agent }: Call, all: T[], idOf: (each: T) => string): Promise<T[]> {
  const folders = new Map<string, boolean>();
  const found: T[] = [];
  for (const each of all) {
    const folder = threads.catalog.threads.get(idOf(each))?.cwd ?? '';
    if (!folders.has(folder)) folders.set(folder, await threads.actions.isInReach(agent, threads.files.homeOf(folder)));
    if (folders.get(folder) && found.push(each) === MOST_LISTED) break;
  }
  return found;
}

async function requireReadable({ threads, agent }: Call, threadId: string): Promise<void> {
  const { cwd } = await threads.catalog.settings(threadId);
  if (!(await threads.actions.isInReach(agent, threads.files.homeOf(cwd ?? ''))))
    throw new NotAllowedError('That thread is outside your repository.');
}

/** Waiting for itself would never end, and messages to the thread above could go round for ever. */
function requireOther({ threads, agent }: Call, threadId: string): void {
  if (threads.actions.chainOf(agent.id).includes(threadId))
    throw new NotAllowedError('That is your own thread, or one that handed you work. Say it in your answer instead.');
}

async function requireWithin({ threads, agent }: Call, threadId: string): Promise<void> {
  await threads.actions.requireWithin(agent, await threads.catalog.settings(threadId), { threadId });
}

function message(name: 'send' | 'steer' | 'queue'): (call: Call, args: Args<'send'>) => Promise<unknown> {
  return async (call, args) => {
    requireOther(call, args.threadId);
    await requireWithin(call, args.threadId);
    return callCommand(
      call.threads,
      name,
      { ...args, messageId: messageIdOf(call.agent, args.messageId) },
      call.caller,
    );
  };
}

/** Only the user gives a thread full access, so it is not handed on. */
const handedOn = (asked: Access | undefined, own: Access | undefined): Access | undefined =>
  asked ?? (own === 'danger-full-access' ? 'workspace-write' : undefined);

const TERMS: { [Name in AgentCommand]: (call: Call, args: Args<Name>) => Promise<unknown> } = {
  async list(call) {
    const all = await callCommand(call.threads, 'list', {}, call.caller);
    return inReach(
      call,
      all.filter(({ archived }) => !archived),
      ({ id }) => id,
    );
  },
  async read(call, { threadId, lastTurns = TURNS_READ }) {
    await requireReadable(call, threadId);
    return callCommand(call.threads, 'read', { threadId, lastTurns }, call.caller);
  },
  find: async (call, args) =>
    inReach(call, await callCommand(call.threads, 'find', args, call.caller), ({ threadId }) => threadId),
  async new({ threads, agent, caller }, args) {
    const cwd = path.resolve(agent.settings.cwd, args.cwd?.trim() ?? '');
    const access = handedOn(args.access, agent.settings.sandbox?.mode);
    const settings = withChange(agent.settings, { ...args, access, cwd });
    await threads.actions.requireWithin(agent, settings, { worktree: args.worktree });
    const starts = { startedBy: agent.id, messageId: messageIdOf(agent), settings };
    return threads.actions.startUnder(agent, () =>
      callCommand(threads, 'new', { ...args, cwd }, { ...caller, starts }),
    );
  },
  send: message('send'),
  steer: message('steer'),
  queue: message('queue'),
  async fork({ threads, agent, caller }, args) {
    const source = await threads.catalog.settings(args.threadId);
    const access = handedOn(args.access, source.sandbox?.mode);
    await threads.actions.requireWithin(agent, withChange(source, { access }), args);
    const starts = { startedBy: agent.id, messageId: messageIdOf(agent) };
    return threads.actions.startUnder(agent, () =>
      callCommand(threads, 'fork', { ...args, access }, { ...caller, starts }),
    );
  },
  async wait(call, args) {
    requireOther(call, args.threadId);
    await requireReadable(call, args.threadId);
    return callCommand(call.threads, 'wait', args, call.caller);
  },
  async check(call, args) {
    await requireWithin(call, args.threadId);
    // Running a check for the first time is the user's approval of its command.
    if (!(await call.threads.tasks.checkCommand(args.threadId))?.chosen)
      throw new NotAllowedError('The user has not chosen a check for this project, so none was run.');
    return callCommand(call.threads, 'check', args, call.caller);
  },
};

export async function callAsAgent(
  threads: Threads,
  name: AgentCommand,
  argument: unknown,
  claim: Claim,
  own: Omit<Caller, 'kind' | 'confirm'>,
): Promise<unknown> {
  try {
    const args: Record<string, unknown> = parseArgument(name, agentInput(name), fieldsOf(name, argument), true);
    const agent = await threads.actions.agentOf(claim);
    if (typeof args.threadId === 'string')
      args.threadId = await threads.catalog.require(await threadNamed(threads, args.threadId));
    const caller: Caller = { ...own, kind: 'agent', confirm: async () => false };
    return await (TERMS[name] as (call: Call, args: unknown) => Promise<unknown>)({ threads, agent, caller }, args);
  } catch (error) {
    throw coded(error);
  }
}
