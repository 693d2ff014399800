// A time or a repeat in the user's own words, and back.
import { clockTime } from '../thread/failure';
import { localZone, nextRun } from './schedule';

export type When = { at: number } | { cron: string };

export const NO_SUCH_TIME = 'That is no time to come. Try “in 2 hours”, “tomorrow at 9” or “every weekday at 7:30”.';

export const WHEN_EXAMPLES = [
  'in 1 hour',
  'tonight',
  'tomorrow at 9:00',
  'every hour',
  'every day at 2:00',
  'every weekday at 9:00',
  'every Monday at 9:00',
];

const DAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const DAY = /\b(sun|mon|tue|wed|thu|fri|sat)(?:s|rs?|(?:s|nes|rs|ur)?days?)?\b/g;
const TIME = /(?:^|\s)(?:at )?(?:(noon|midnight)|(\d{1,2})(?:[:.](\d\d))? ?(?:([ap])\.?m\.?)?)(?=\s|$)/;
const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };
const [MORNING, NIGHT] = [9, 2];

/** The hour and the minute among the words, and the rest of them. Null for a time that no clock shows. */
function timeIn(words: string): { time: [number, number] | null; rest: string } | null {
  const [found, named, hours, minutes = '0', half] = TIME.exec(words) ?? [];
  if (found === undefined) return { time: null, rest: words };
  const [typed, minute] = [Number(hours), Number(minutes)];
  if (typed > (half ? 12 : 23) || minute > 59) return null;
  const hour = named ? (named === 'noon' ? 12 : 0) : half ? (typed % 12) + (half === 'p' ? 12 : 0) : typed;
  return { time: [hour, minute], rest: words.replace(found, '').trim() };
}

/** Null unless the words are nothing but days of the week. */
function daysIn(words: string): number[] | null {
  const days = [...words.matchAll(DAY)].map(([, name]) =>
    DAYS.findIndex((day) => day.toLowerCase().startsWith(name ?? '')),
  );
  return days.length > 0 && /^(\s|,|and|on)*$/.test(words.replace(DAY, '')) ? [...new Set(days)].sort() : null;
}

function repeatIn(words: string): string | null {
  const [, count = '1', unit] = /^(?:(\d+) ?)?(h|m)(?:ours?|in(?:ute)?s?)?$/.exec(words) ?? [];
  const step = count === '1' ? '*' : `*/${count}`;
  // Cron starts afresh each hour or day, so any other step would be uneven.
  if (unit)
    return (unit === 'h' ? 24 : 60) % Number(count) !== 0 || Number(count) >= (unit === 'h' ? 24 : 60)
      ? null
      : unit === 'h'
        ? `0 ${step} * * *`
        : `${step} * * * *`;
  const { time, rest } = timeIn(words) ?? {};
  if (rest === undefined) return null;
  const named: Record<string, string> = {
    day: '*',
    night: '*',
    morning: '*',
    weekday: '1-5',
    weekend: '0,6',
    week: '1',
  };
  const key = rest.replace(/s$/, '');
  const days = Object.hasOwn(named, key) ? named[key] : daysIn(rest.replace(/^week /, ''))?.join();
  const [hour, minute] = time ?? [rest === 'night' ? NIGHT : MORNING, 0];
  return days ? `${minute} ${hour} * * ${days}` : null;
}

function momentIn(words: string, now: number): number | null {
  const [, count, unit = ''] = /^in (\d+(?:\.\d+)?|an?) ?(m|h|d)(?:in(?:ute)?s?|ours?|ays?)?$/.exec(words) ?? [];
  if (count) return now + (count.startsWith('a') ? 1 : Number(count)) * (UNIT_MS[unit] ?? 0);
  const { time, rest } = timeIn(words) ?? {};
  if (rest === undefined || !(time || rest)) return null;
  const days = daysIn(rest.replace(/^next /, ''));
  const date = /^(?:on )?(\d{4}-\d\d-\d\d)$/.exec(rest)?.[1];
  if (!(days || date || ['', 'today', 'tonight', 'tomorrow'].includes(rest))) return null;
  const [typed, minute] = time ?? [rest === 'tonight' ? NIGHT : MORNING, 0];
  const hour = rest === 'tonight' && typed >= 6 && typed < 12 && !/\d ?a/.test(words) ? typed + 12 : typed;
  const day = date ? new Date(`${date}T12:00`) : new Date(now);
  if (date && day.getDate() !== Number(date.slice(8))) return null;
  for (let ahead = rest === 'tomorrow' ? 1 : 0; ahead <= (date || rest === 'today' ? 0 : 7); ahead++) {
    const then = new Date(day.getFullYear(), day.getMonth(), day.getDate() + ahead, hour, minute);
    if (then.getTime() > now && (days?.includes(then.getDay()) ?? true)) return then.getTime();
  }
  return null;
}

/** In this process's time zone. Null for words that name no time to come. */
export function readWhen(typed: string, now: number): When | null {
  const usual: Record<string, string> = {
    hourly: 'hour',
    daily: 'day',
    nightly: 'night',
    weekly: 'week',
    weekdays: 'weekday',
  };
  const words = typed
    .trim()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^(hourly|daily|nightly|weekly|weekdays)\b/, (word) => `every ${usual[word]}`);
  const every = /^(?:every|each) (.*)/.exec(words)?.[1];
  const [cron, at] = every ? [repeatIn(every), null] : [null, momentIn(words, now)];
  return cron ? { cron } : at === null ? null : { at };
}

/** Such as "every weekday at 9:00". Cron that has no such words is given as it is. */
export function repeatWords(cron: string): string {
  const [, step = '1'] = /^(?:0 )?\*(?:\/(\d+))?(?: \*){3,4}$/.exec(cron) ?? [];
  if (/^0 \*(\/\d+)? \* \* \*$/.test(cron)) return step === '1' ? 'every hour' : `every ${step} hours`;
  if (/^\*(\/\d+)? \* \* \* \*$/.test(cron)) return step === '1' ? 'every minute' : `every ${step} minutes`;
  const [, minute, hour, days] = /^(\d+) (\d+) \* \* (\*|1-5|[0-7](?:,[0-7])*)$/.exec(cron) ?? [];
  if (!minute || !days) return `cron ${cron}`;
  const names = days.split(',').map((day) => DAYS[Number(day) % 7]);
  const which = days === '*' ? 'day' : days === '1-5' ? 'weekday' : names.join(', ');
  return `every ${which} at ${Number(hour)}:${minute.padStart(2, '0')}`;
}

/** What a choice comes to, such as "Every day at 2:00, next Jan 5, 2:00 AM". */
export function whenWords(when: When, zone: string, now: number): string {
  if ('at' in when) return `Starts ${clockTime(when.at, now)}`;
  const next = nextRun({ ...when, zone, since: now });
  return `Runs ${repeatWords(when.cron)}${next === null ? '' : `, next ${clockTime(next, now)}`}`;
}

/** The words as a command takes them. None are no wait, and null is for words that are not understood. */
export function termsOf(words: string, now: number): { at: string; repeat: string; zone: string } | null {
  const when = words.trim() === '' || /^now$/i.test(words.trim()) ? {} : readWhen(words, now);
  if (!when) return null;
  const at = 'at' in when && typeof when.at === 'number' ? new Date(when.at).toISOString() : '';
  return { at, repeat: 'cron' in when ? String(when.cron) : '', zone: localZone() };
}

/** Words that `readWhen` reads as this time, to the minute. */
export function momentWords(at: number): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString();
  return `${local.slice(0, 10)} at ${local.slice(11, 16)}`;
}
