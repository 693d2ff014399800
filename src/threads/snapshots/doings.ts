// What a turn, and the turns of other threads beside it, are known to have done.

import path from 'node:path';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { realPath } from '../../base/disk/realPath';
import { type Doings, onlyReads, type Writer } from '../../model/forks/authorship';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import type { Snapshot } from '../../model/forks/snapshot';
import { type FileChange, mayWriteAnything } from '../../model/transcript/item';
import type { Turn } from '../../model/transcript/transcript';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import type { FileRecords } from './fileRecords';
import type { SnapshotRecorder } from './snapshotRecorder';

/** Codex reports a command a moment after starting it, so a turn that is stopped can have begun one this long before. */
const UNREPORTED_MS = 10_000;

interface Parts {
  catalog: Catalog;
  recorder: SnapshotRecorder;
  records: FileRecords;
  transcripts: Transcripts;
}
type Span = Pick<Writer, 'from' | 'to'>;

export interface TurnDoings extends Doings, Span {
  /** In order, each with its file's key. */
  edits: (Span & { file: string; change: FileChange })[];
}

/** A turn of another thread. */
export interface Meanwhile extends TurnDoings {
  threadId: string;
  turnId: string;
  /** It is a sub-agent's, whose doings are its parent's. */
  isHelper: boolean;
  folder: string;
}

const keyOf = async (file: string): Promise<string> => pathKey(await realPath(file));

/** `span` is the turn's own, and stands for any time that was not seen. */
export async function doingsOf(
  { recorder }: Parts,
  turn: Turn,
  cwd: string,
  root: string,
  span: Span,
): Promise<TurnDoings> {
  const seen = recorder.conductOf(turn.id);
  const confined = seen?.reach ? await Promise.all(seen.reach.map(keyOf)) : null;
  const doings: Pick<TurnDoings, 'edits' | 'writers'> = { edits: [], writers: [] };
  for (const item of turn.items) {
    if (item.status === 'declined' || item.status === 'unanswered') continue;
    const ran = seen?.ran?.[item.id];
    const when = { from: ran?.from ?? span.from, to: ran?.to ?? span.to };
    if (item.type === 'command') {
      if (!onlyReads(item.command)) doings.writers.push({ ...when, text: item.command, reach: confined });
    } else if (mayWriteAnything(item))
      // The sandbox does not hold for an MCP server.
      doings.writers.push({ ...when, text: item.type === 'tool' ? item.input : '', reach: null });
    for (const change of item.type === 'edit' ? item.changes : [])
      for (const name of new Set([change.path, change.movedTo ?? change.path])) {
        const file = await keyOf(path.resolve(cwd, name));
        // A turn from another folder can name its files in a way that no longer leads to them.
        if (!isWithin(file, pathKey(root))) doings.writers.push({ ...when, text: name, reach: null });
        else if (item.status === 'completed') doings.edits.push({ ...when, file, change });
        else doings.writers.push({ ...when, text: name, reach: [file] });
      }
  }
  // Codex 0.177 records a command only when it ends, so the history lacks one that outlived its turn.
  for (const [id, { from, to }] of Object.entries(seen?.ran ?? {}))
    if (to === null && !turn.items.some((item) => item.id === id))
      doings.writers.push({ text: '', from: from ?? span.from, to: span.to, reach: confined });
  // A turn that did not complete can have started a command that Codex never reported.
  if (turn.status !== 'completed') {
    const from = seen?.ran && turn.status !== 'unfinished' ? span.to - UNREPORTED_MS : span.from;
    doings.writers.push({ text: '', from, to: span.to, reach: confined });
  }
  return { ...doings, ...span, edited: new Set(doings.edits.map(({ file }) => file)) };
}

/** The turns of other threads that can have written in these checkouts, from the first snapshot until a time. */
export async function othersBeside(
  parts: Parts,
  threadId: string,
  starts: Snapshot[],
  until: number,
): Promise<Meanwhile[]> {
  const { catalog, records, transcripts } = parts;
  await catalog.refresh();
  const since = Math.min(...starts.map(({ at }) => at));
  const kin = new Set([threadId]);
  for (const id of kin) kin.add(catalog.threads.get(id)?.forkedFromId ?? id);
  const found: Meanwhile[] = [];
  for (const { id, cwd, createdAt, updatedAt } of [...catalog.threads.values()]) {
    if (!cwd || id === threadId || createdAt > until || (updatedAt < since && !catalog.state(id).working)) continue;
    const folder = await keyOf(cwd);
    const root = starts.find((start) => isWithin(folder, pathKey(start.root)))?.root;
    if (!root) continue;
    const isHelper = catalog.lineage(id).some((parent) => parent !== id && kin.has(parent));
    for (const turn of await transcripts.read(id, RECENT_TURNS)) {
      if (turn.inherited) continue;
      const { start, end } = records.turns.get(turn.id) ?? {};
      const to = end?.at ?? turn.endedAt ?? (turn.status === 'running' ? Date.now() : updatedAt);
      const span = { from: start?.at ?? turn.startedAt ?? to, to };
      const doings = to > since ? await doingsOf(parts, turn, cwd, root, span) : null;
      if (doings?.edits.length || doings?.writers.length)
        found.push({ ...doings, threadId: id, turnId: turn.id, isHelper, folder });
    }
  }
  return found;
}
