// All that is written to the terminal or read from it. No control character of anybody else's gets through.
import { createInterface } from 'node:readline';
import { escapedJson } from '../base/json';
import { inert } from '../base/words/inert';

const { env, stdout, stderr } = process;
const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
const QUIET_MS = 1000;
const TICK_MS = 250;

export type Style = keyof typeof STYLES;
/** Text, which is made inert as it is written, with the style that it gets in a terminal. */
export type Span = string | { text: string; style?: Style };

const isDrawn = (stream: NodeJS.WriteStream): boolean => stream.isTTY && env.TERM !== 'dumb';
let hasProgressLine = false;
// A reader that has gone must not end the process while it has a message to save.
for (const stream of [stdout, stderr]) stream.on('error', () => {});

function write(stream: NodeJS.WriteStream, spans: Span[]): void {
  clearProgress();
  const painted = spans.map((span) => {
    const { text, style } = typeof span === 'string' ? { text: span, style: undefined } : span;
    return style && isDrawn(stream) && !env.NO_COLOR ? `\x1b[${STYLES[style]}m${inert(text)}\x1b[0m` : inert(text);
  });
  stream.write(painted.join(''));
}

function clearProgress(): void {
  if (hasProgressLine) stderr.write('\r\x1b[K');
  hasProgressLine = false;
}

/** Null when the output is piped. */
export const width = (): number | null => (stdout.isTTY ? stdout.columns || 80 : null);
export const print = (...spans: Span[]): void => write(stdout, spans);
/** A line for the person, which is no part of the result. */
export const tell = (...spans: Span[]): void => write(stderr, [...spans, '\n']);

/** JSON allows DEL, the C1 controls and the bidi marks as they are, and a terminal would act on them. */
export function printJson(value: unknown): void {
  clearProgress();
  stdout.write(`${escapedJson(value ?? null, /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g)}\n`);
}

export async function flushed(): Promise<void> {
  await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))));
}

/** Says what work that takes long is doing, until the function that is returned is called. */
export function showProgress(words: () => string): () => void {
  if (!isDrawn(stderr)) return () => {};
  const start = performance.now();
  const timer = setInterval(() => {
    const ms = performance.now() - start;
    if (ms < QUIET_MS) return;
    const line = `${Math.floor(ms / 1000)} s · ${words()}`.replace(/\s+/g, ' ');
    // With wrapping off, a line of any width stays on the one row that is cleared.
    stderr.write(`\r\x1b[K\x1b[?7l${inert(line)}\x1b[?7h`);
    hasProgressLine = true;
  }, TICK_MS).unref();
  return () => {
    clearInterval(timer);
    clearProgress();
  };
}

export const canAsk = (): boolean => stderr.isTTY && process.stdin.isTTY && !process.stdin.readableEnded;

/** Anything but a yes is a no, as are Ctrl+C and Ctrl+D. */
export async function ask(question: string, signal: AbortSignal): Promise<boolean> {
  write(stderr, [{ text: question, style: 'bold' }, ' [y/N] ']);
  for await (const line of createInterface({ input: process.stdin, signal })) return /^y(es)?$/i.test(line.trim());
  return false;
}
