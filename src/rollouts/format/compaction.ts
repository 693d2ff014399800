import * as z from 'zod/mini';
import { joinText } from '../../model/transcript/codexItem';
import type { Item } from '../../model/transcript/item';
import { itemIdAt } from './items';

const text = z.nullish(z.string());
const compacted = z.object({ replacement_history: z.array(z.unknown()) });
const message = z.object({ role: z.literal('user'), content: z.array(z.object({ text })) });

/** Codex gives the model its own context, and the summary of a compaction, in the user's role. */
const NOT_TYPED =
  /^\s*(?:<\/?(?:environment_context|user_instructions|turn_aborted|subagent_notification|user_shell_command|recommended_plugins|codex_internal_context|skill|image)[ >]|# AGENTS\.md instructions|Another language model started to solve)/;

/** The prompts that a `compacted` line keeps for the model, and then the compaction itself. It keeps no answers. */
export function parseCompaction(payload: unknown, offset: number): Item[] {
  const id = itemIdAt(offset);
  const prompts = (compacted.safeParse(payload).data?.replacement_history ?? []).flatMap((entry, index): Item[] => {
    const parts = message.safeParse(entry).data?.content.filter((part) => !NOT_TYPED.test(part.text ?? ''));
    const text = joinText(parts ?? [], '\n');
    return text ? [{ type: 'user', id: `${id}-${index}`, status: 'completed', text, clientId: null, images: [] }] : [];
  });
  return [...prompts, { type: 'compaction', id, status: 'completed' }];
}
