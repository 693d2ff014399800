// Some versions wrote a thread's name into its rollout, and `session_index.jsonl` can lack it.
import * as z from 'zod/mini';
import { type RolloutRecord, records } from '../format/record';
import type { Chain } from '../history/chain';

/** The event has been seen from 0.126, and not from 0.118 or 0.135. */
const NAMING_VERSION = /^0\.1(?:19|2\d|3[0-4])\./;
/** The apps name a thread in its first turn. To look further would have a listing read whole files. */
const HEAD_BYTES = 256 * 1024;

const naming = z.object({ thread_id: z.string(), thread_name: z.nullish(z.string()) });

/** Undefined if the line names another thread, as one that a fork has copied does. */
export async function nameIn(record: RolloutRecord, threadId: string): Promise<string | undefined> {
  const event = naming.safeParse(await record.payload()).data;
  return event?.thread_id === threadId ? (event.thread_name ?? '') : undefined;
}

/** The last name that the thread was given near its start, in the lines from `from` on. */
export async function readEarlyName(chain: Chain, from: number): Promise<string | undefined> {
  if (!NAMING_VERSION.test(chain.header.version ?? '')) return undefined;
  const range = { start: Math.max(from, chain.ownStart), end: Math.min(chain.end, chain.ownStart + HEAD_BYTES) };
  let name: string | undefined;
  for await (const record of records(chain.bytes, range, 'forward', ['name'])) {
    name = (await nameIn(record, chain.file.threadId)) ?? name;
  }
  return name;
}
