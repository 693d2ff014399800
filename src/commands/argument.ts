import * as z from 'zod/mini';
import { timeOfId } from '../model/thread/id';
import type { Threads } from '../threads/threads';
import { CommandError } from './errors';
import type { ArgsOf, Shape } from './row';

/** The fields of a command's one optional object. A null counts as left out, as programs often write it. */
export function fieldsOf(name: string, argument: unknown): Record<string, unknown> {
  const given = argument ?? {};
  if (typeof given !== 'object')
    throw new CommandError('wrongCall', `codexThreads.${name} takes one object, not a ${typeof given}.`);
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null && value !== undefined));
}

/** A command that takes a `threadId` takes a `taskId` in its place. */
export function withTaskThread(
  { backlog, files }: Threads,
  name: string,
  shape: Shape,
  fields: Record<string, unknown>,
): Record<string, unknown> {
  const { taskId, ...rest } = fields;
  if (taskId === undefined || !('threadId' in shape) || 'taskId' in shape) return fields;
  if (typeof taskId !== 'string') throw refusal(name, ['"taskId" must be of type string']);
  const threadId = files.byId(taskId.trim())?.threadId;
  if (!threadId && backlog.find(taskId))
    throw new CommandError('noThread', `The task ${taskId.trim()} is waiting, and has no thread yet.`);
  if (!threadId) throw new CommandError('noThread', `No task has the id ${JSON.stringify(taskId)}.`);
  if ((rest.threadId ?? threadId) !== threadId) throw refusal(name, ['"taskId" and "threadId" name different threads']);
  return { ...rest, threadId };
}

/** Unknown fields are dropped, unless the caller is held to be `strict`. */
export function parseArgument<Fields extends Shape>(
  name: string,
  shape: Fields,
  fields: Record<string, unknown>,
  strict = false,
): ArgsOf<Fields> {
  const parsed = z.object(shape).safeParse(fields);
  const unknown = strict ? Object.keys(fields).filter((key) => !Object.hasOwn(shape, key)) : [];
  if (parsed.success && unknown.length === 0) return parsed.data as ArgsOf<Fields>;
  throw refusal(name, [
    ...(parsed.error?.issues ?? []).map(explain),
    ...unknown.map((key) => `it has no field ${JSON.stringify(key)}`),
  ]);
}

const LIKE_THREAD_ID = /^(id|(session|conversation)(id)?|t[hr]{1,2}[ae]{1,2}d.{0,3})$/;

/** A command that is given no `threadId` takes the thread in view, so a misspelt one must not pass for none. */
export function refuseMisspeltThread(name: string, shape: Shape, fields: Record<string, unknown>): void {
  if (!('threadId' in shape) || 'threadId' in fields) return;
  for (const [key, value] of Object.entries(fields)) {
    const isCodexId = typeof value === 'string' && timeOfId(value.trim().toLowerCase()) !== null;
    const looksMeant = isCodexId || LIKE_THREAD_ID.test(key.toLowerCase().replace(/[^a-z]/g, ''));
    if (looksMeant && !Object.hasOwn(shape, key))
      throw refusal(name, [`it has no field ${JSON.stringify(key)}. A thread is named by "threadId"`]);
  }
}

function refusal(name: string, reasons: string[]): CommandError {
  return new CommandError('wrongCall', `codexThreads.${name} cannot use its argument: ${reasons.join('; ')}.`);
}

function explain(issue: z.core.$ZodIssue): string {
  const field = `"${issue.path.join('.')}"`;
  if (issue.code === 'invalid_type') return `${field} must be of type ${issue.expected}`;
  return issue.code === 'invalid_value'
    ? `${field} must be one of ${issue.values.join(', ')}`
    : `${field} is not valid`;
}
