// What the user saw: `event_msg` lines, in their legacy and their paginated spelling.

import { fileURLToPath } from 'node:url';
import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { withoutNote } from '../../model/messages/dropNote';
import { endedItem, isImage, itemContent, joinText, type Respelt } from '../../model/transcript/codexItem';
import type { Item } from '../../model/transcript/item';
import { scriptOf } from './shellCommand';

const text = z.nullish(z.string());
const texts = z.nullish(z.array(z.string()));
const parts = z.array(z.object({ type: z.string(), text, image_url: text, data: text, mimeType: text }));
const toolResult = z.union([z.string(), z.object({ content: parts })]);
const goal = z.object({ goal: z.object({ objective: z.string() }) });
const changes = z.record(
  z.string(),
  z.object({ type: z.enum(['add', 'delete', 'update']), content: text, unified_diff: text, move_path: text }),
);

const event = compiled(
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('user_message'),
      message: z.string(),
      client_id: text,
      images: texts,
      local_images: texts,
    }),
    z.object({ type: z.literal('agent_message'), message: z.string() }),
    z.object({ type: z.literal('agent_reasoning'), text: z.string() }),
    z.object({ type: z.literal('context_compacted') }),
    z.object({ type: z.literal('patch_apply_end'), call_id: z.string(), success: z.boolean(), status: text, changes }),
    z.looseObject({ type: z.literal('exec_command_end'), call_id: z.string(), command: z.array(z.string()) }),
    z.object({
      type: z.literal('mcp_tool_call_end'),
      call_id: z.string(),
      invocation: z.looseObject({}),
      result: z.object({ Ok: z.optional(z.looseObject({})), Err: text }),
    }),
    z.object({ type: z.literal('item_completed'), item: z.looseObject({ type: z.string(), id: text }) }),
  ]),
);

const ownSpelling = compiled(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('AgentMessage'), content: parts }),
    z.object({ type: z.literal('Reasoning'), summary_text: texts, raw_content: texts }),
    z.object({
      type: z.literal('CommandExecution'),
      command: z.array(z.string()),
      duration: z.nullish(z.object({ secs: z.number(), nanos: z.number() })),
    }),
    z.object({ type: z.literal('FileChange'), changes }),
    z.object({
      type: z.literal('CollabAgentToolCall'),
      agents_states: z.record(z.string(), z.union([z.string(), z.record(z.string(), text)])),
    }),
    z.object({ type: z.literal('ImageView'), path: z.string() }),
    z.object({ type: z.literal('Extension'), kind: z.string() }),
  ]),
);

/** What a rollout calls an extension's item is a kind of its own on the app-server. */
const EXTENSIONS: Record<string, Respelt> = {
  'clock.sleep': { type: 'sleep' },
  'web.search': { type: 'webSearch' },
  'image_gen.generation': { type: 'imageGeneration' },
};

/** The id of an item that was stored without one. */
export function itemIdAt(offset: number): string {
  return `line-${offset}`;
}

/** Null for a line that is corrupt or shows nothing. */
export function parseItem(payload: unknown, offset: number): Item | null {
  const found = event.safeParse(payload).data;
  const common = { id: itemIdAt(offset), status: 'completed' } as const;
  switch (found?.type) {
    case undefined:
      return null;
    case 'user_message': {
      const images = [...(found.images ?? []).map(() => null), ...(found.local_images ?? [])];
      return { ...common, type: 'user', ...withoutNote(found.message), clientId: found.client_id ?? null, images };
    }
    case 'agent_message':
      return { ...common, type: 'agent', text: found.message, questions: [] };
    case 'agent_reasoning':
      return found.text ? { ...common, type: 'reasoning', text: found.text } : null;
    case 'context_compacted':
      return { ...common, type: 'compaction' };
    case 'patch_apply_end': {
      const status = found.status ?? (found.success ? 'completed' : 'failed');
      return toItem({ type: 'FileChange', changes: found.changes, status }, found.call_id);
    }
    case 'exec_command_end': {
      // Some versions also write this event for each poll of a running command.
      if (found.source === 'unified_exec_interaction') return null;
      const status = found.status ?? (found.exit_code ? 'failed' : 'completed');
      return toItem({ ...found, type: 'CommandExecution', status }, found.call_id);
    }
    case 'mcp_tool_call_end': {
      const { Ok: result, Err: message } = found.result;
      const outcome = {
        result,
        error: message ? { message } : null,
        status: !result || result.isError ? 'failed' : 'completed',
      };
      return toItem({ ...found.invocation, type: 'McpToolCall', ...outcome }, found.call_id);
    }
    case 'item_completed':
      return toItem(found.item, found.item.id ?? common.id);
  }
}

export function parseObjective(payload: unknown): string {
  return goal.safeParse(payload).data?.goal.objective ?? '';
}

/** The URL of each image of an item, in the order of its `images`; null for one that is stored as a path. */
export function parseImageUrls(payload: unknown): (string | null)[] {
  const found = event.safeParse(payload).data;
  if (found?.type === 'user_message') return found.images ?? [];
  const item = found?.type === 'item_completed' ? found.item : undefined;
  const made = toolResult.safeParse(found?.type === 'mcp_tool_call_end' ? found.result.Ok : item?.result).data;
  if (typeof made === 'string') return [`data:image/png;base64,${made}`];
  const images = (made?.content ?? parts.safeParse(item?.content).data ?? []).filter(isImage);
  return images.map(({ image_url, mimeType, data }) => image_url ?? (data ? `data:${mimeType};base64,${data}` : null));
}

function toItem(raw: { type: string; [field: string]: unknown }, id: string): Item | null {
  const own = ownSpelling.safeParse(raw).data;
  const content = itemContent(raw, own && respell(own));
  return content && endedItem(content, id, raw);
}

function respell(item: z.infer<typeof ownSpelling>): Respelt | undefined {
  switch (item.type) {
    case 'AgentMessage':
      return { text: joinText(item.content, '') };
    case 'Reasoning':
      return { summary: item.summary_text, content: item.raw_content };
    case 'CommandExecution': {
      const durationMs = item.duration && item.duration.secs * 1000 + Math.floor(item.duration.nanos / 1e6);
      return { command: scriptOf(item.command), durationMs };
    }
    case 'FileChange': {
      const files = Object.entries(item.changes);
      return { changes: files.map(([path, kind]) => ({ path, kind, diff: kind.unified_diff ?? kind.content ?? '' })) };
    }
    case 'CollabAgentToolCall': {
      // A state is its name alone, or `{name: message}`.
      const states = Object.entries(item.agents_states).map(([agent, state]) => {
        const [status, message] = typeof state === 'string' ? [state] : (Object.entries(state)[0] ?? []);
        return [agent, { status, message }];
      });
      return { agentsStates: Object.fromEntries(states) };
    }
    case 'ImageView':
      return { path: pathOf(item.path) };
    case 'Extension':
      return EXTENSIONS[item.kind];
  }
}

/** A rollout that was written on another platform can hold a URL that is no path on this one. */
function pathOf(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    return url;
  }
}
