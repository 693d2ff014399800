import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod/mini';
import { nameIn } from '../../../base/disk/nameIn';
import { parseJson } from '../../../base/json';
import { type MendingChange, mendingChangeOf, wordsOfCheck } from '../../../model/forks/mending';
import { type Change, sameEntry } from '../../../model/forks/snapshot';
import { CHECK_FAILS, CONTINUE } from '../../../model/messages/ourPrompts';
import type { Turn } from '../../../model/transcript/transcript';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Transcripts } from '../../status/transcripts';
import type { Changes } from '../changes';
import type { Jobs } from '../jobs/jobs';

export interface MendingParts {
  files: Pick<Changes, 'liveChanges' | 'turnChanges'>;
  jobs: Pick<Jobs, 'of'>;
  snapshots: Snapshots;
  transcripts: Pick<Transcripts, 'read'>;
}

const Package = z.object({ scripts: z.record(z.string(), z.string()) });

/** Those that were sent a failed check, and those that went on with one that was cut off. */
function mendingTurns(turns: Turn[]): Turn[] {
  let isMending = false;
  return turns.filter(({ items }) => {
    const prompts = items.flatMap((item) => (item.type === 'user' ? item.text : []));
    isMending = prompts.some((text) => text.startsWith(CHECK_FAILS)) || (isMending && prompts[0] === CONTINUE);
    return isMending;
  });
}

async function namedByCheck({ jobs }: MendingParts, threadId: string, root: string | null): Promise<Set<string>> {
  const job = jobs.of('check', threadId);
  if (!job || !root) return new Set();
  const manifest = await fs.readFile(path.join(job.cwd, 'package.json'), 'utf8').catch(() => '');
  const words = wordsOfCheck(job.script, Package.safeParse(parseJson(manifest)).data?.scripts ?? {});
  return new Set([...words].map((word) => nameIn(root, path.resolve(job.cwd, word))));
}

/**
 * The changes to tests and to the check's own files that were made while mending a failed check, and that the files still
 * have. `mayWeakenCheck` tells those that a person should see before the work lands.
 */
export async function mendingChanges(parts: MendingParts, threadId: string): Promise<MendingChange[]> {
  const { files, transcripts } = parts;
  const turns = mendingTurns(await transcripts.read(threadId));
  if (turns.length === 0) return [];
  const live = await files.liveChanges(threadId);
  const work = new Set(live.changes.map((change) => change.path));
  const first = new Map<string, Change>();
  for (const { id } of turns) {
    // With no snapshots of the turn, any of the work may be its doing.
    const { changes } = await files.turnChanges(threadId, id).catch(() => live);
    for (const change of changes)
      first.set(change.path, { ...change, before: (first.get(change.path) ?? change).before });
  }
  const named = await namedByCheck(parts, threadId, live.root);
  const now = await parts.snapshots.store(live.store).entriesIn(live.tree, [...first.keys()]);
  return [...first.values()].flatMap((change) => {
    const after = now.get(change.path) ?? null;
    // A turn that takes back the task's own test leaves nothing of that file in the work.
    const stands =
      !sameEntry(change.before, after) && (work.has(change.path) || (work.size > 0 && sameEntry(change.after, after)));
    return (stands && mendingChangeOf({ ...change, after }, named)) || [];
  });
}
