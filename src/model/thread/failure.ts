import { parseJson } from '../../base/json';
import { once } from '../../base/once';

/** Why a turn failed, in the classes that have different remedies. */
export interface Failure {
  cause: 'signIn' | 'usageLimit' | 'network' | 'contextFull' | 'other';
  /** The server's own words. */
  message: string;
  /** When a usage limit lifts, in milliseconds since the epoch, if Codex said. */
  resetsAt: number | null;
}

/** `info` is Codex's error class as JSON: camelCase from the app-server, snake_case in a rollout. */
export function classifyFailure(message: string, info: unknown): Failure {
  return { cause: causeOf(message, info), message: serverWords(message), resetsAt: null };
}

function causeOf(message: string, info: unknown): Failure['cause'] {
  const text = JSON.stringify(info ?? '')
    .replaceAll('_', '')
    .toLowerCase();
  if (text.includes('usagelimitexceeded')) return 'usageLimit';
  if (text.includes('contextwindowexceeded')) return 'contextFull';
  // Codex 0.149 has the status only in the message.
  if (/unauthorized|"httpstatuscode":401/.test(text) || message.startsWith('unexpected status 401')) return 'signIn';
  if (/"httpstatuscode":null|streamdisconnected/.test(text) || message.startsWith('stream disconnected')) {
    return 'network';
  }
  return 'other';
}

/** For an HTTP 400 Codex passes on the raw JSON body. */
function serverWords(message: string): string {
  const inner = (parseJson(message) as { error?: { message?: unknown } } | null | undefined)?.error?.message;
  return typeof inner === 'string' ? inner : message;
}

/** A format is slow to make, and each turn of a page needs one. It keeps its time zone, so the key ends in the offset. */
const clockOf = once((key) => {
  const day = key.startsWith('today') ? {} : ({ month: 'short', day: 'numeric' } as const);
  return new Intl.DateTimeFormat(undefined, { ...day, hour: 'numeric', minute: '2-digit' });
});

/** "14:05" today, with the date on any other day. */
export function clockTime(time: number, now: number): string {
  const today = new Date(time).toDateString() === new Date(now).toDateString();
  return clockOf(`${today ? 'today' : 'dated'} ${new Date(time).getTimezoneOffset()}`).format(time);
}

/** A few words for the cause, and a sentence for what to do about it. */
export function explainFailure(failure: Failure, now: number): { summary: string; remedy: string } {
  switch (failure.cause) {
    case 'signIn':
      return { summary: 'not signed in', remedy: 'Run "codex login" in a terminal, then retry.' };
    case 'usageLimit':
      return {
        summary: failure.resetsAt ? `usage limit, resets ${clockTime(failure.resetsAt, now)}` : 'usage limit',
        remedy: 'Retry once the limit has reset.',
      };
    case 'network':
      return { summary: 'network failure', remedy: 'Check your connection, then retry.' };
    case 'contextFull':
      return { summary: 'context is full', remedy: 'Compact the thread or fork it from an earlier turn.' };
    case 'other':
      return { summary: failure.message, remedy: 'Retry, or send a different message.' };
  }
}
