import * as z from 'zod/mini';
import type { Line } from '../../base/process/lineSplitter';
import type { Bytes, Range } from '../io/bytes';
import { asBuffer, linesBackward, linesForward } from '../io/lines';
import { type Envelope, parseEnvelope, withoutInstructions } from './envelope';
import { readLongLine, STRING_LIMIT } from './longLine';

/**
 * What a line is for. An `item` is something the user saw, and so is a legacy `commandEnd`. A `call` and its `result`
 * are a tool call as the model saw it, and a `poll` is a call that fetches more of a running command's output.
 */
export type RecordKind =
  | 'header'
  | 'started'
  | 'ended'
  | 'reviewing'
  | 'reviewed'
  | 'rollback'
  | 'context'
  | 'settings'
  | 'tokens'
  | 'goal'
  | 'name'
  | 'compacted'
  | 'user'
  | 'item'
  | 'commandEnd'
  | 'call'
  | 'poll'
  | 'result'
  | 'other'
  | 'corrupt';

const LINE_KINDS = new Map<string, RecordKind>([
  ['session_meta', 'header'],
  ['turn_context', 'context'],
  ['compacted', 'compacted'],
]);
const EVENT_KINDS = new Map<string, RecordKind>([
  ['task_started', 'started'],
  ['turn_started', 'started'],
  ['task_complete', 'ended'],
  ['turn_complete', 'ended'],
  ['turn_aborted', 'ended'],
  ['entered_review_mode', 'reviewing'],
  ['exited_review_mode', 'reviewed'],
  ['thread_rolled_back', 'rollback'],
  ['thread_settings_applied', 'settings'],
  ['token_count', 'tokens'],
  ['thread_goal_updated', 'goal'],
  ['thread_name_updated', 'name'],
  ['user_message', 'user'],
  ['item_completed', 'item'],
  ['agent_message', 'item'],
  ['agent_reasoning', 'item'],
  ['patch_apply_end', 'item'],
  ['mcp_tool_call_end', 'item'],
  ['context_compacted', 'item'],
  ['exec_command_end', 'commandEnd'],
]);
const ITEM_KINDS = new Map<string, RecordKind>([
  ['UserMessage', 'user'],
  // A review's request and result are also written as messages.
  ['EnteredReviewMode', 'reviewing'],
  ['ExitedReviewMode', 'reviewed'],
]);

function callKind(subtype: string): RecordKind {
  if (subtype.endsWith('_call_output') || subtype === 'tool_search_output') return 'result';
  return subtype.endsWith('_call') || subtype === 'agent_message' ? 'call' : 'other';
}

function kindOf(type: string, subtype = '', itemType = ''): RecordKind {
  if (type === 'event_msg') return ITEM_KINDS.get(itemType) ?? EVENT_KINDS.get(subtype) ?? 'other';
  if (type === 'response_item') return callKind(subtype);
  return LINE_KINDS.get(type) ?? 'other';
}

/** Codex writes its keys in a fixed order, so the first bytes of a line tell what it is without parsing it. */
const OPENING =
  /^\{"timestamp":"([^"]*)",(?:"ordinal":(\d+),)?"type":"(\w+)","payload":\{(?:"type":"(\w+)",?)?(?:"id":"[^"]*",)?(?:"name":"(\w+)",)?(?:"call_id":"([^"]*)",)?(?:"(?:thread|process)_id":"[^"]*",)?(?:"turn_id":"([^"]*)"(?:,"item":\{"type":"(\w+)")?)?/;
const OPENING_BYTES = 320;

const labels = z.object({
  type: z.optional(z.string()),
  name: z.nullish(z.string()),
  call_id: z.nullish(z.string()),
  turn_id: z.nullish(z.string()),
  item: z.optional(z.object({ type: z.string() })),
});

/** One line of a rollout. Read its payload before asking for the next record, which may reuse its memory. */
export class RolloutRecord implements Range {
  readonly start: number;
  readonly end: number;
  kind: RecordKind = 'corrupt';
  ordinal: number | null = null;
  /** Set for `context` and `commandEnd` lines and paginated items, but not answers: a review's answer names a turn that never started. */
  turnId: string | null = null;
  /** Set for a `result`. */
  callId: string | null = null;
  /** The payload lacks the middle of some long string. */
  abridged = false;
  private timestamp: string | undefined;
  private envelope: Envelope | null | undefined;

  constructor(
    private readonly bytes: Bytes,
    private readonly line: Line,
  ) {
    this.start = line.offset;
    this.end = line.offset + (line.type === 'line' ? line.bytes.length : line.length) + 1;
  }

  get at(): number | null {
    return Date.parse(this.timestamp ?? '') || null;
  }

  /** Undefined if the line is corrupt, or too long even with its strings cut to `limit` bytes. */
  async payload(limit = STRING_LIMIT): Promise<unknown> {
    if (this.envelope !== undefined) return this.envelope?.payload;
    const { line } = this;
    const read =
      line.type === 'line'
        ? { text: this.decode(asBuffer(line.bytes)), abridged: false }
        : await readLongLine(this.bytes, this, limit);
    this.abridged = read?.abridged ?? false;
    this.envelope = read && parseEnvelope(read.text);
    return this.envelope?.payload;
  }

  labelByOpening(): boolean {
    const head = asBuffer(this.line.type === 'line' ? this.line.bytes : this.line.head);
    const match = OPENING.exec(head.toString('latin1', 0, OPENING_BYTES));
    if (!match) return false;
    const [, timestamp, ordinal, type = '', subtype, name, callId, turnId, itemType] = match;
    if (subtype ? subtype === 'item_completed' && !itemType : type === 'event_msg' || type === 'response_item') {
      return false;
    }
    const kind = kindOf(type, subtype, itemType);
    if (
      (kind === 'result' && !callId) ||
      (kind === 'commandEnd' && !turnId) ||
      (subtype === 'function_call' && !name)
    ) {
      return false;
    }
    this.label(kind, { name, call_id: callId, turn_id: turnId }, itemType);
    this.timestamp = timestamp;
    this.ordinal = ordinal ? Number(ordinal) : null;
    return true;
  }

  async labelByParsing(): Promise<void> {
    const payload = labels.safeParse(await this.payload()).data;
    if (!this.envelope) return;
    this.label(kindOf(this.envelope.type, payload?.type, payload?.item?.type), payload ?? {}, payload?.item?.type);
    this.timestamp = this.envelope.timestamp;
    this.ordinal = this.envelope.ordinal ?? null;
    // Its reader may want more of it than the usual limit gave.
    if (this.abridged) this.envelope = undefined;
  }

  private decode(line: Buffer): string {
    return this.kind === 'header' ? withoutInstructions(line) : line.toString();
  }

  private label(kind: RecordKind, { name, call_id, turn_id }: z.infer<typeof labels>, itemType?: string): void {
    this.kind = kind === 'call' && name === 'write_stdin' ? 'poll' : kind;
    if (kind === 'result') this.callId = call_id ?? null;
    const placed = kind === 'context' || kind === 'commandEnd' || (itemType && itemType !== 'AgentMessage');
    if (placed) this.turnId = turn_id ?? null;
  }
}

/** The records of the given kinds, or of all kinds, in a range of whole lines. */
export async function* records(
  bytes: Bytes,
  range: Range,
  direction: 'forward' | 'backward',
  kinds?: readonly RecordKind[],
): AsyncGenerator<RolloutRecord> {
  for await (const lines of (direction === 'forward' ? linesForward : linesBackward)(bytes, range)) {
    for (const line of lines) {
      const record = new RolloutRecord(bytes, line);
      if (record.end === record.start + 1) continue;
      if (!record.labelByOpening()) await record.labelByParsing();
      if (!kinds || kinds.includes(record.kind)) yield record;
    }
  }
}
