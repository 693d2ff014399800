import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { parseJson } from '../../base/json';

const envelope = compiled(
  z.object({
    timestamp: z.optional(z.string()),
    ordinal: z.optional(z.number()),
    type: z.string(),
    payload: z.unknown(),
  }),
);

export type Envelope = z.infer<typeof envelope>;

const part = z.object({ text: z.optional(z.string()), image_url: z.optional(z.string()) });
const bareLine = z.object({
  type: z.optional(z.string()),
  id: z.nullish(z.string()),
  role: z.optional(z.string()),
  content: z.nullish(z.array(part)),
  summary: z.nullish(z.array(part)),
});

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
const INSTRUCTIONS = Buffer.from('"base_instructions":{"text":"');
const INJECTED = /^\s*(<(environment_context|user_instructions|turn_aborted)>|# AGENTS\.md instructions)/;
const FOLDER = /^\s*<environment_context>[\s\S]*?(?:<cwd>(.*)<\/cwd>|Current working directory: (.*))/;

/** A header's text but for Codex's instructions, which are 22 KB of it and a fifth of the cost of a listing. */
export function withoutInstructions(header: Buffer): string {
  const found = header.indexOf(INSTRUCTIONS);
  if (found < 0) return header.toString();
  const start = found + INSTRUCTIONS.length;
  let end = header.indexOf(QUOTE, start);
  while (end >= 0 && isEscaped(header, end)) end = header.indexOf(QUOTE, end + 1);
  return header.toString('utf8', 0, start) + header.toString('utf8', Math.max(start, end));
}

function isEscaped(text: Buffer, index: number): boolean {
  let first = index;
  while (text[first - 1] === BACKSLASH) first--;
  return (index - first) % 2 === 1;
}

/** A line as `{type, payload}`, or null if it is corrupt. */
export function parseEnvelope(text: string): Envelope | null {
  const json = parseJson(text);
  if (typeof json !== 'object' || json === null) return null;
  return 'payload' in json ? (envelope.safeParse(json).data ?? null) : wrapBareLine(json);
}

/** Up to 0.29 Codex stored only what the model saw, unwrapped. This gives the line that a later version would write. */
function wrapBareLine(json: object): Envelope {
  const line = bareLine.safeParse(json).data;
  if (line?.id && !line.type) return { type: 'session_meta', payload: json };
  const parts = line?.summary ?? line?.content ?? [];
  const text = parts.flatMap((each) => each.text ?? []).join('\n');
  const event = (payload: object): Envelope => ({ type: 'event_msg', payload });
  if (line?.type === 'reasoning') return event({ type: 'agent_reasoning', text });
  if (line?.role === 'assistant') return event({ type: 'agent_message', message: text });
  if (line?.role === 'user' && !INJECTED.test(text)) {
    return event({ type: 'user_message', message: text, images: parts.flatMap((each) => each.image_url ?? []) });
  }
  const [, tagged, labelled] = FOLDER.exec(text) ?? [];
  const cwd = tagged ?? labelled;
  return cwd ? { type: 'turn_context', payload: { cwd } } : { type: 'response_item', payload: json };
}
