// What Codex's items mean. The app-server, a rollout and `codex exec` spell the same item in three ways, mostly only
// by the case of its names. The schema here is the app-server's, and the others respell what differs by more.

import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { showJson } from '../../base/json';
import { newsIn } from '../messages/dropNote';
import type { Item, ItemContent } from './item';
import { endedByStop } from './outcome';

const text = z.nullish(z.string());
const texts = z.nullish(z.array(z.string()));
const count = z.nullish(z.number());
const json = z.optional(z.unknown());
const kind = z.object({ type: z.enum(['add', 'delete', 'update']), move_path: text });
const parts = z.array(z.object({ type: text, text, path: text, uri: text, resource: z.nullish(z.object({ text })) }));

const CodexItem = z.discriminatedUnion('type', [
  z.object({ type: z.literal('userMessage'), clientId: text, content: parts }),
  z.object({
    type: z.literal('agentMessage'),
    text: z.string(),
    questions: z.nullish(z.array(z.object({ title: z.string(), options: texts }))),
  }),
  z.object({ type: z.literal('reasoning'), summary: texts, content: texts }),
  z.object({ type: z.literal('plan'), text: z.string() }),
  z.object({
    type: z.literal('commandExecution'),
    command: z.string(),
    aggregatedOutput: text,
    exitCode: count,
    durationMs: count,
  }),
  z.object({ type: z.literal('fileChange'), changes: z.array(z.object({ path: z.string(), diff: z.string(), kind })) }),
  z.object({
    type: z.literal('mcpToolCall'),
    server: z.string(),
    tool: z.string(),
    arguments: json,
    result: z.nullish(z.object({ content: parts, structuredContent: json, structured_content: json })),
    error: z.nullish(z.object({ message: z.string() })),
  }),
  z.object({ type: z.literal('dynamicToolCall'), tool: z.string(), arguments: json, contentItems: z.nullish(parts) }),
  z.object({
    type: z.literal(['collabAgentToolCall', 'collabToolCall']),
    tool: z.string(),
    prompt: text,
    agentsStates: z.nullish(z.record(z.string(), z.object({ status: z.string(), message: text }))),
  }),
  z.object({ type: z.literal('subAgentActivity'), kind: z.string(), agentPath: text }),
  z.object({ type: z.literal('webSearch'), query: text }),
  z.object({ type: z.literal('imageView'), path: z.string() }),
  z.object({
    type: z.literal('imageGeneration'),
    revisedPrompt: text,
    savedPath: text,
    result: text,
    failure: z.nullish(z.object({ type: z.string() })),
  }),
  z.object({ type: z.literal('hookPrompt'), fragments: parts }),
  z.object({ type: z.literal('functionCallOutput'), name: z.string(), output: z.union([z.string(), parts]) }),
  z.object({ type: z.literal('sleep'), durationMs: z.number() }),
  z.object({ type: z.literal(['contextCompaction', 'enteredReviewMode', 'exitedReviewMode']) }),
]);
const fast = compiled(CodexItem);

export const ITEM_KINDS = CodexItem.def.options.flatMap(({ shape }) => shape.type.def.values);

/** Fields of an item as the schema above spells them. */
export type Respelt = Partial<z.infer<typeof CodexItem>>;

/** Null for an item that shows nothing. A kind that we do not know, or that has changed its shape, is shown as JSON. */
export function itemContent(raw: { type: string; [field: string]: unknown }, respelt?: Respelt): ItemContent | null {
  const { type, id, status, ...fields } = raw;
  const named: Record<string, unknown> = { type: camelCase(type) };
  for (const name in fields) named[camelCase(name)] = fields[name];
  const known = fast.safeParse(Object.assign(named, respelt)).data;
  return known ? contentOf(known) : { type: 'unknown', name: type, text: JSON.stringify(fields) };
}

/** The item as it stands when Codex has finished with it. */
export function endedItem(content: ItemContent, id: string, raw: Record<string, unknown>): Item {
  const { status } = raw;
  const item: Item = { ...content, id, status: status === 'failed' || status === 'declined' ? status : 'completed' };
  // Codex gives the exit code -1 both to a command that it was told to end and to one that it could not start. Only the
  // first has a process.
  const ended = item.type === 'command' && item.exitCode === -1 && (raw.processId ?? raw.process_id);
  return ended ? endedByStop(item) : item;
}

export function isImage({ type }: { type?: string | null }): boolean {
  return type === 'image' || type === 'localImage' || type === 'local_image';
}

export function joinText(list: { text?: string | null }[], separator: string): string {
  return list.flatMap((part) => part.text ?? []).join(separator);
}

export function tool(name: string, input: unknown, output = '', images: (string | null)[] = []): ItemContent {
  return { type: 'tool', name, input: showJson(input), output, ...(images.length > 0 && { images }) };
}

function contentOf(item: z.infer<typeof CodexItem>): ItemContent | null {
  switch (item.type) {
    case 'userMessage': {
      const images = item.content.filter(isImage).map((part) => part.path ?? null);
      const drops = item.content.length > 1 ? newsIn(item.content.at(-1)) : undefined;
      const text = joinText(drops ? item.content.slice(0, -1) : item.content, '\n');
      return { type: 'user', text, clientId: item.clientId ?? null, images, ...(drops && { drops }) };
    }
    case 'agentMessage': {
      const questions = (item.questions ?? []).map(({ title, options }) => ({ title, options: options ?? [] }));
      return { type: 'agent', text: item.text, questions };
    }
    case 'reasoning':
      return { type: 'reasoning', text: item.summary?.join('\n\n') || (item.content ?? []).join('\n\n') };
    case 'plan':
      return { type: 'plan', text: item.text, steps: [] };
    case 'commandExecution': {
      const { command, aggregatedOutput, exitCode = null, durationMs = null } = item;
      return { type: 'command', command, output: aggregatedOutput ?? '', exitCode, durationMs };
    }
    case 'fileChange': {
      const changes = item.changes.map(({ path, diff, kind: { type: kind, move_path: movedTo = null } }) => {
        // The app-server ends the diff of a moved file with a sentence.
        return { path, kind, movedTo, diff: diff.replace(`\n\nMoved to: ${movedTo}`, '') };
      });
      // A rollout has them in no fixed order.
      return { type: 'edit', changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)) };
    }
    case 'mcpToolCall': {
      const { content, structuredContent, structured_content } = item.result ?? {};
      const output =
        item.error?.message ??
        (resultText(content?.filter((part) => !isImage(part))) || showJson(structuredContent ?? structured_content));
      const images = (content ?? []).filter(isImage).map(() => null);
      return tool(`${item.server}.${item.tool}`, item.arguments, output, images);
    }
    case 'dynamicToolCall':
      return tool(item.tool, item.arguments, resultText(item.contentItems));
    case 'collabAgentToolCall':
    case 'collabToolCall': {
      const states = Object.entries(item.agentsStates ?? {}).map(([agent, { status, message }]) =>
        `${agent}: ${words(status)}\n${message ?? ''}`.trimEnd(),
      );
      return tool(`sub-agent: ${words(item.tool)}`, item.prompt, states.sort().join('\n'));
    }
    case 'subAgentActivity':
      return tool(`sub-agent: ${words(item.kind)}`, item.agentPath);
    case 'webSearch':
      return tool('web search', item.query);
    case 'imageView':
      return tool('view image', item.path, '', [item.path]);
    case 'imageGeneration': {
      // A saved file can be deleted, so the copy in the rollout comes first.
      const images = item.result ? [null] : item.savedPath ? [item.savedPath] : [];
      return tool(
        'generate image',
        item.revisedPrompt,
        item.failure ? words(item.failure.type) : (item.savedPath ?? ''),
        images,
      );
    }
    case 'hookPrompt':
      return { type: 'notice', text: `A hook told Codex: ${joinText(item.fragments, '\n')}` };
    case 'functionCallOutput':
      return tool(item.name, '', typeof item.output === 'string' ? item.output : resultText(item.output));
    case 'sleep':
      return tool('sleep', `${item.durationMs} ms`);
    case 'contextCompaction':
      return { type: 'compaction' };
    // A review's request and result also come as messages.
    case 'enteredReviewMode':
    case 'exitedReviewMode':
      return null;
  }
}

/** A part that is no text, such as a sound, is only named. */
function resultText(result: z.infer<typeof parts> | null | undefined): string {
  return (result ?? []).map((part) => part.text ?? part.resource?.text ?? part.uri ?? `[${part.type}]`).join('\n');
}

function camelCase(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1).replace(/_([a-z])/g, (_, next) => next.toUpperCase());
}

export function words(name: string): string {
  return camelCase(name).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}
