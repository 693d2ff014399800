import { timeOfId } from '../../model/thread/id';
import { oneLine, titleOf } from '../../model/thread/prompt';
import type { ThreadSummary } from '../../model/thread/thread';
import { parseCompaction } from '../format/compaction';
import { parseItem, parseObjective } from '../format/items';
import { records } from '../format/record';
import { parseFolder } from '../format/settings';
import type { Chain } from '../history/chain';
import { isOutdatedByHeader } from '../history/latestSettings';
import { Outline, type TurnSpan } from '../history/outline';
import { isStructural } from '../history/turnIndex';
import { type Bookmark, bookmarkAt, stillHolds } from '../io/bytes';
import type { TerminalHistory } from '../legacy/terminalHistory';
import { nameIn, readEarlyName } from '../legacy/threadName';

/** How much of each end of a file a listing may read. Beyond it, the title or folder falls back on the header. */
const BUDGET_BYTES = 32 * 1024 * 1024;

/**
 * What a listing needs from a thread's files, with a bookmark at the end of what was read. The cache stores these, so a
 * change here needs a new cache version.
 */
export interface Digest extends Bookmark, Omit<ThreadSummary, 'name' | 'title' | 'archived'> {
  /** The size and modification time of the current file when it was read. */
  size: number;
  modifiedAt: number;
  rolloutId: string;
  nickname: string | null;
  /** The name that the rollout itself gives the thread. */
  name: string | null;
  prompt: string | null;
}

/** The size and modification time that a stat of a thread's current file reported. */
export type Sighting = Pick<Digest, 'id' | 'size' | 'modifiedAt'>;

/** Given the digest from before an append, it reads little more than the new lines. */
export async function readDigest(
  chain: Chain,
  { size, modifiedAt }: Sighting,
  typed: TerminalHistory,
  old?: Digest,
): Promise<Digest> {
  const { header, file } = chain;
  const known = old?.rolloutId === file.rolloutId && stillHolds(chain.bytes, old) ? old : undefined;
  const tail = await readTail(chain, known);
  const prompt = known?.prompt ?? (await readPrompt(chain, known?.offset ?? 0));
  // An exec run always has a prompt. The TypeScript CLI kept no `history.jsonl`, so that file says nothing of it.
  const mayBeExec = header.terminalOrExec && prompt !== null && file.encoding !== 'json';
  const exec = mayBeExec && (await typed.lacks(file.threadId));
  return {
    id: file.threadId,
    size,
    modifiedAt,
    rolloutId: file.rolloutId,
    ...bookmarkAt(chain.bytes, chain.end),
    kind: exec ? 'exec' : header.kind,
    client: exec ? 'exec' : header.client,
    forkedFromId: header.kind === 'subagent' ? null : header.forkedFromId,
    parentThreadId: header.parentThreadId,
    nickname: header.nickname,
    name: tail.name ?? (await readEarlyName(chain, known?.offset ?? 0)) ?? known?.name ?? null,
    prompt,
    cwd: tail.cwd,
    // The header of a reverted thread has the time of the revert.
    createdAt: (file.rolloutId === file.threadId ? null : timeOfId(file.threadId)) ?? header.createdAt ?? modifiedAt,
    // The last line's time is preferred, because copying or compressing a file changes its modification time.
    updatedAt: tail.lastLineAt ?? modifiedAt,
    lastTurnStatus: tail.lastTurnStatus,
  };
}

async function readPrompt(chain: Chain, from: number): Promise<string | null> {
  const { kind, forkedFromId, reviewsApprovals } = chain.header;
  // Codex writes the reviewer's prompt, which begins alike in every such thread.
  if (reviewsApprovals) return 'Automatic review of approvals';
  const range = { start: Math.max(from, chain.ownStart), end: Math.min(chain.end, chain.ownStart + BUDGET_BYTES) };
  for await (const record of records(chain.bytes, range, 'forward', ['user', 'item', 'goal', 'compacted'])) {
    // A sub-agent that answers before any prompt got its task from its parent, and will never have one.
    if (record.kind === 'item' && kind === 'subagent') break;
    // The compaction of a fork or a sub-agent begins with the prompts of its source.
    const isOwn = record.kind === 'compacted' && !forkedFromId && kind !== 'subagent';
    const [kept] = isOwn ? parseCompaction(await record.payload(), record.start) : [];
    const item = record.kind === 'user' ? parseItem(await record.payload(), record.start) : kept;
    const objective = record.kind === 'goal' ? parseObjective(await record.payload()) : '';
    const prompt = item?.type === 'user' ? titleOf(item.text) : oneLine(objective);
    if (prompt) return prompt;
  }
  return null;
}

async function readTail(
  chain: Chain,
  known: Digest | undefined,
): Promise<Pick<Digest, 'cwd' | 'lastTurnStatus'> & { lastLineAt: number | null; name: string | undefined }> {
  const outline = new Outline(chain.end, chain.ownStart);
  const statusOf = (spans: TurnSpan[]): Digest['lastTurnStatus'] | undefined => {
    const head = spans.find((span) => !span.rolledBack)?.head;
    return head?.inherited ? null : head?.status;
  };
  let status: Digest['lastTurnStatus'] | undefined;
  let cwd: string | null | undefined;
  let lastLineAt: number | null = null;
  let name: string | undefined;
  let restructured = false;
  for await (const record of records(chain.bytes, chain, 'backward')) {
    lastLineAt ??= record.at;
    if (record.kind === 'name') name ??= await nameIn(record, chain.file.threadId);
    if (known && record.start < known.offset) {
      cwd ??= known.cwd;
      if (!restructured) status = known.lastTurnStatus;
    }
    restructured ||= isStructural(record, record.turnId ?? undefined);
    if (status === undefined && record.start < chain.ownStart) status = statusOf(outline.finish()) ?? null;
    // A poll has no bearing on the status, and tracing it to its command would parse every result in between.
    if (status === undefined && record.kind !== 'poll') status = statusOf(await outline.take(record));
    if (cwd === undefined && (record.kind === 'context' || record.kind === 'settings')) {
      cwd = isOutdatedByHeader(record, chain) ? null : (parseFolder(await record.payload()) ?? undefined);
    }
    if (status !== undefined && cwd !== undefined) break;
    if (chain.end - record.start < BUDGET_BYTES) continue;
    if (status === undefined) status = outline.statusSoFar;
    break;
  }
  if (status === undefined) status = statusOf(outline.finish());
  return { cwd: cwd ?? chain.header.cwd, lastTurnStatus: status ?? null, lastLineAt, name };
}
