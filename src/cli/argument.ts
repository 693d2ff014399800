// From the words and flags of a call to the argument of its row.
import path from 'node:path';
import untildify from 'untildify';
import { messageOf } from '../base/log';
import { CommandError } from '../commands/errors';
import type { Shape } from '../commands/row';
import { threadNamed } from '../commands/threadName';
import { lengthProblem, MAX_MESSAGE_CHARACTERS } from '../model/messages/message';
import { checkId } from '../model/thread/id';
import type { Threads } from '../threads/threads';
import { flagOf, isList, isRequired, kebab, publicFields } from './flags';

export type Fields = Record<string, unknown>;

const SUBJECTS = ['threadIds', 'threadId', 'taskId', 'taskIds'];
const TEXTS = ['text', 'texts', 'query', 'content'];
/** These are relative to the shell's folder. Other paths are from the repository's root, as in the editor. */
const FILES = ['cwd', 'images', 'outputSchema', 'outputLastMessage'];
const MOST_BYTES = 4 * MAX_MESSAGE_CHARACTERS + 8;

export const wrongCall = (message: string): CommandError => new CommandError('wrongCall', message);

/** The fields that a call's bare words fill: first the `subject`, which is a thread or a task, and then the `rest`. */
export function placesOf(shape: Shape): { subject?: string; rest?: string; takesText: boolean } {
  const fields = publicFields(shape);
  const has = (name: string): boolean => fields.some(([field]) => field === name);
  const needed = fields.flatMap(([name, schema]) =>
    isRequired(schema) && !SUBJECTS.includes(name) && name !== 'cwd' ? name : [],
  );
  const text = TEXTS.find(has);
  const subject = needed.length === 0 && shape.threadId && isRequired(shape.threadId) ? 'threadId' : SUBJECTS.find(has);
  const [only = '', other] = needed;
  const isPlain = (other === undefined || only === 'path') && !['variants', ''].includes(only);
  return { subject, rest: text ?? (isPlain ? only : undefined), takesText: text !== undefined };
}

/** A row that takes a folder as well, and requires neither, can do without a thread. */
function needsSubject(shape: Shape, subject: string): boolean {
  const schema = shape[subject];
  return !shape.cwd || (schema !== undefined && isRequired(schema));
}

export function usageOf(shape: Shape): string {
  const { subject, rest } = placesOf(shape);
  const word = (field: string, name: string): string => {
    const schema = shape[field];
    const dots = schema && isList(schema) ? '...' : '';
    const isNeeded = field === subject ? needsSubject(shape, field) : schema && isRequired(schema);
    return isNeeded ? `<${name}${dots}>` : `[${name}${dots}]`;
  };
  return [subject && word(subject, subject.replace(/Ids?$/, '')), rest && word(rest, kebab(rest))]
    .filter(Boolean)
    .join(' ');
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MOST_BYTES) throw wrongCall('The text on stdin is over 4 MB, so nothing was done. Name a file instead.');
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // Windows PowerShell writes UTF-16 to a file.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replaceAll('\r\n', '\n').trimEnd();
  } catch {
    throw wrongCall('The text on stdin is not UTF-8, so nothing was done.');
  }
}

function checkTexts(field: string, value: unknown): void {
  for (const text of [value].flat().filter((each) => typeof each === 'string')) {
    const problem = text.trim() === '' ? 'The text is empty, so nothing was done.' : undefined;
    const reason = problem ?? (field === 'content' ? undefined : lengthProblem(text));
    if (reason) throw wrongCall(reason);
  }
}

/** It opens nothing but stdin, so a wrong call is refused at once. */
export async function argumentOf(shape: Shape, words: string[], flags: Fields, usesStdin: boolean): Promise<Fields> {
  const { subject, rest, takesText } = placesOf(shape);
  const fields = { ...flags };
  const left = [...words];
  const takesList = (field: string): boolean => Boolean(shape[field] && isList(shape[field]));
  const hasSubject = (): boolean => SUBJECTS.some((field) => field in fields);
  // A file of tasks is a list, and not one long prompt.
  if (usesStdin && shape.list) {
    if ('list' in fields) throw wrongCall('Give the list by --list or by --stdin, not both.');
    return argumentOf(shape, words, { ...flags, list: await readStdin() }, false);
  }
  if (subject && !hasSubject() && left.length > 0) fields[subject] = takesList(subject) ? left.splice(0) : left.shift();
  if (subject && !hasSubject() && needsSubject(shape, subject))
    throw wrongCall(`Name the ${subject.replace(/Ids?$/, '')}, by its id or its name. None is ever guessed.`);
  if (!rest && left.length > 0) throw wrongCall(`There is no place for the argument ${JSON.stringify(left[0])}.`);
  if (rest) {
    const sources = [left.length > 0 && 'the arguments', rest in fields && flagOf(rest), usesStdin && '--stdin'];
    const [one, other] = sources.filter(Boolean);
    if (other) throw wrongCall(`Give the ${kebab(rest)} in ${one} or by ${other}, not both.`);
    if (usesStdin) left.push(await readStdin());
    if (left.length > 0) fields[rest] = takesList(rest) ? left : left.join(' ');
    if (takesText) checkTexts(rest, fields[rest]);
  }
  if (shape.cwd && (isRequired(shape.cwd) || fields.fresh)) fields.cwd ??= '.';
  for (const [field, schema] of publicFields(shape)) {
    if (field in fields || SUBJECTS.includes(field) || !(isRequired(schema) || field === 'content')) continue;
    const how = field === rest ? `as an argument${takesText ? ', or by --stdin' : ''}` : `with ${flagOf(field)}`;
    throw wrongCall(`The ${kebab(field)} is missing. Give it ${how}.`);
  }
  for (const field of FILES.filter((name) => name in fields)) {
    const whole = (file: unknown): string => {
      if (String(file).trim() === '') throw wrongCall(`${flagOf(field)} is empty.`);
      return path.resolve(untildify(String(file).trim()));
    };
    const value = fields[field];
    fields[field] = Array.isArray(value) ? value.map(whole) : whole(value);
  }
  try {
    if (typeof fields.messageId === 'string') checkId(fields.messageId, 'message id');
  } catch (error) {
    throw wrongCall(messageOf(error));
  }
  return fields;
}

/** With an id in the place of each thread's name. */
export async function withIds(threads: Threads, fields: Fields): Promise<Fields> {
  const { threadId, threadIds } = fields;
  const named = { ...fields };
  if (typeof threadId === 'string') named.threadId = await threadNamed(threads, threadId);
  if (Array.isArray(threadIds)) named.threadIds = await Promise.all(threadIds.map((id) => threadNamed(threads, id)));
  return named;
}
