// Newer models call their tools from JavaScript, and a legacy rollout has only the script and what it printed.
// This file matches what was printed with what the script's text says it would print.
import * as z from 'zod/mini';
import { parseJson } from '../../base/json';
import { escapeRegExp } from '../../model/transcript/phrase';
import { type Result, resultOf, type StoredResult } from './results';
import { Reading } from './scriptReading';
import { type Call, isPlain, Joined, Json, type Print, Returned, uncertain } from './scriptValue';

export type ScriptEnd = 'completed' | 'failed' | 'stopped';

interface Report {
  /** Null if the result is not a script's, as when Codex refuses the call. */
  state: ScriptEnd | 'running' | null;
  cell?: string;
  /** One for each `text(…)`. */
  parts: string[];
}

/** A value that a call returned, or one field of it, as it was printed. */
type Fact = [Returned, unknown];

const HEADING = /^Script (completed|failed|terminated|running)(?: with cell ID (\S+))?.*\n(?:.+\n)*?Output:\n?/;
const STATES: Record<string, Report['state']> = { completed: 'completed', failed: 'failed', running: 'running' };
const UNKNOWN_END: Result = { output: '', exitCode: null, durationMs: null, session: null, instead: null };
const NUMBER = String.raw`(-?\d{1,12}(?:\.\d{1,20})?|undefined|null)`;
/** Each print under a condition doubles the ways in which the parts can be assigned. */
const MOST_OPTIONAL = 8;

const returned = z.object({
  output: z.optional(z.string()),
  exit_code: z.nullish(z.number()),
  session_id: z.nullish(z.number()),
  wall_time_seconds: z.nullish(z.number()),
});

/** Reads the result of `exec` or `wait`. */
export function reportOf(stored: StoredResult): Report {
  const [first = '', ...rest] = Array.isArray(stored)
    ? stored.flatMap(({ text }) => text ?? [])
    : [typeof stored === 'string' ? stored : (stored?.content ?? '')];
  const [heading = '', word, cell] = HEADING.exec(first) ?? [];
  if (!word && resultOf(stored).instead === 'stopped') return { state: 'stopped', parts: [] };
  const parts = first === heading ? rest : [first.slice(heading.length), ...rest];
  return { state: word ? (STATES[word] ?? 'stopped') : null, cell, parts };
}

/** The calls that a script made, each with its result. Null unless all of that is certain. */
export function scriptCalls(source: string, end: ScriptEnd, parts: string[]): (Call & { result: Result })[] | null {
  try {
    const { calls, prints } = new Reading(source);
    // Of several calls, nothing says which one was stopped.
    if (end === 'stopped' && calls.length === 1 && parts.length === 0) {
      return calls.map((call) => ({ ...call, result: { ...UNKNOWN_END, instead: 'stopped' } }));
    }
    if (end !== 'completed' || calls.length === 0) return null;
    if (prints.filter(({ optional }) => optional).length > MOST_OPTIONAL) return null;
    const [facts, other] = assignments(prints, parts);
    return facts && !other ? calls.map((call) => ({ ...call, result: resultFrom(call, facts) })) : null;
  } catch {
    return null;
  }
}

/** Every way in which these prints can have given these parts. */
function* assignments([print, ...later]: Print[], parts: string[]): Generator<Fact[]> {
  const [part, ...rest] = parts;
  if (!print) {
    if (part === undefined) yield [];
    return;
  }
  const facts = part === undefined ? null : inText(print.value, part);
  if (facts) for (const more of assignments(later, rest)) yield [...facts, ...more];
  if (print.optional) yield* assignments(later, parts);
}

/** What a text says of the calls, or null if printing the value cannot have given it. */
function inText(value: unknown, text: string): Fact[] | null {
  if (value instanceof Joined) return inJoined(value.pieces, text);
  if (typeof value !== 'object') return String(value) === text ? [] : null;
  if (value instanceof Returned && value.field === 'output') return [[value, text]];
  if (value instanceof Returned) return [[value, value.field ? parseJson(text) : (parseJson(text) ?? text)]];
  const json = parseJson(text);
  return json === undefined ? null : inJson(value instanceof Json ? value.of : value, json);
}

function inJson(value: unknown, json: unknown): Fact[] | null {
  if (value instanceof Returned) return [[value, json]];
  if (value instanceof Joined || value instanceof Json) return typeof json === 'string' ? inText(value, json) : null;
  if (!isPlain(value)) return value === json ? [] : null;
  if (!isPlain(json)) return null;
  return all(Object.entries(value).map(([key, each]) => inJson(each, json[key])));
}

function inJoined(pieces: unknown[], text: string): Fact[] | null {
  const isNumber = (piece: unknown): boolean => piece instanceof Returned && piece.isNumber;
  const holes = pieces.filter((piece) => typeof piece !== 'string');
  // An output can hold whatever separates it from the next one.
  if (holes.filter((hole) => !isNumber(hole)).length > 1) uncertain();
  const [longest, shortest] = ['(.*)', '(.*?)'].map((any) => {
    const source = pieces.map((each) =>
      typeof each === 'string' ? escapeRegExp(each) : isNumber(each) ? NUMBER : any,
    );
    return new RegExp(`^${source.join('')}$`, 's').exec(text)?.slice(1);
  });
  if (!longest) return null;
  if (longest.some((found, at) => found !== shortest?.[at])) uncertain();
  return all(holes.map((hole, at) => inText(hole, longest[at] ?? '')));
}

function all(found: (Fact[] | null)[]): Fact[] | null {
  return found.every((facts) => facts !== null) ? found.flat() : null;
}

/** `exec_command` and `write_stdin` return an object, and `shell_command` returns the text of an ordinary result. */
function resultFrom(call: Call, facts: Fact[]): Result {
  // These throw if they fail, and the script then does not complete.
  if (call.name === 'apply_patch' || call.name === 'update_plan') return { ...UNKNOWN_END, exitCode: 0 };
  const own = facts.filter(([each]) => each.call === call);
  const whole = own.find(([{ field }]) => field === null)?.[1];
  if (typeof whole === 'string') {
    const result = resultOf(whole);
    return result.instead ? uncertain() : result;
  }
  const fields = returned.parse(whole ?? Object.fromEntries(own.map(([{ field }, value]) => [field, value])));
  const { output, exit_code: exitCode = null, session_id: session = null, wall_time_seconds: seconds } = fields;
  if (output === undefined && exitCode === null && session === null) uncertain();
  const durationMs = seconds == null ? null : Math.round(seconds * 1000);
  return { output: output ?? '', exitCode, session, durationMs, instead: null };
}
