import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import type { Client, ThreadKind } from '../../model/thread/thread';
import type { Bytes } from '../io/bytes';
import { records } from './record';

const text = z.nullish(z.string());
const spawn = z.object({ thread_spawn: z.object({ parent_thread_id: z.string(), agent_nickname: text }) });
const guardian = z.object({ other: z.literal('guardian') });
const source = z.union([z.string(), z.object({ subagent: z.optional(z.unknown()) })]);
const meta = compiled(
  z.object({
    id: z.string(),
    timestamp: text,
    cwd: text,
    originator: text,
    cli_version: text,
    source: z.nullish(source),
    model_provider: text,
    forked_from_id: text,
    parent_thread_id: text,
    agent_nickname: text,
    agent_path: text,
    subagent_history_start_ordinal: z.nullish(z.number()),
    history_mode: text,
    history_base: z.nullish(z.object({ thread_id: z.string(), end_byte_offset: z.int().check(z.gte(0)) })),
  }),
);

/** A rollout's first line. Any later `session_meta` line is a copy of an ancestor's. */
export interface Header {
  /** Where the second line starts. */
  end: number;
  createdAt: number | null;
  cwd: string | null;
  version: string | null;
  modelProvider: string | null;
  kind: ThreadKind;
  client: Client;
  /** Up to 0.42, `codex exec` and the terminal UI write the very same lines. */
  terminalOrExec: boolean;
  /** Sub-agents can have one too. */
  forkedFromId: string | null;
  parentThreadId: string | null;
  nickname: string | null;
  /** It is the sub-agent that answers approvals in the user's place. */
  reviewsApprovals: boolean;
  /** In a sub-agent, lines with a lower ordinal are its parent's context. */
  firstOwnOrdinal: number | null;
  /** Codex can revert only such a thread. */
  paginated: boolean;
  /** The file whose first `size` bytes come before this one's lines. */
  base: { rolloutId: string; size: number } | null;
}

export class NoHeaderError extends Error {}

export async function readHeader(bytes: Bytes): Promise<Header> {
  for await (const record of records(bytes, { start: 0, end: bytes.size }, 'forward')) {
    const fields = record.kind === 'header' ? meta.safeParse(await record.payload()).data : undefined;
    if (!fields) throw new Error('its first line is not a session header');
    return toHeader(fields, record.end);
  }
  throw new NoHeaderError(bytes.size === 0 ? 'it is empty' : 'its first line is incomplete');
}

function toHeader(fields: z.infer<typeof meta>, end: number): Header {
  const subagent = typeof fields.source === 'object' ? fields.source?.subagent : undefined;
  const spawned = subagent ? spawn.safeParse(subagent).data?.thread_spawn : undefined;
  const parentThreadId = spawned?.parent_thread_id ?? fields.parent_thread_id ?? null;
  const client = clientOf(fields);
  // `thread_source` also says "subagent" of a thread that the desktop app started for another, which the user then owns.
  const isSubagent = subagent || parentThreadId;
  const base = fields.history_base;
  return {
    end,
    createdAt: Date.parse(fields.timestamp ?? '') || null,
    cwd: fields.cwd ?? null,
    version: fields.cli_version ?? null,
    modelProvider: fields.model_provider ?? null,
    kind: isSubagent ? 'subagent' : client === 'exec' ? 'exec' : 'interactive',
    client,
    terminalOrExec: !fields.source && (fields.cli_version ? fields.originator === 'codex_cli_rs' : !fields.cwd),
    forkedFromId: fields.forked_from_id ?? null,
    parentThreadId,
    nickname: fields.agent_nickname ?? spawned?.agent_nickname ?? fields.agent_path ?? null,
    reviewsApprovals: subagent !== undefined && guardian.safeParse(subagent).success,
    firstOwnOrdinal: fields.subagent_history_start_ordinal ?? null,
    paginated: fields.history_mode === 'paginated',
    base: base ? { rolloutId: base.thread_id, size: base.end_byte_offset } : null,
  };
}

/** Every app-server client has the source "vscode", so the originator decides. Only the terminal predates it. */
function clientOf({ source, originator }: z.infer<typeof meta>): Client {
  if (source === 'exec' || originator === 'codex_exec') return 'exec';
  if (source === 'cli' || !originator || /^codex[-_](cli|tui)/.test(originator)) return 'terminal';
  if (/desktop/i.test(originator)) return 'desktop';
  return /vscode|codex[-_]threads|jetbrains|xcode/i.test(originator) ? 'editor' : 'other';
}
