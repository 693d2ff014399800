import { createHash } from 'node:crypto';
import { exists } from '../../../base/disk/userPath';
import { ownWords } from '../../../model/thread/prompt';
import type { Turn } from '../../../model/transcript/transcript';
import type { Transcripts } from '../../status/transcripts';
import type { Attachments } from '../../storage/attachments';
import type { Drafts } from '../../storage/drafts';

export interface PromptParts {
  transcripts: Transcripts;
  warn(text: string): void;
  attachments: Attachments;
  drafts: Drafts;
}

/** Adds what the user said in a turn of one thread, its steers too, to another's draft. It is safe to repeat. */
export async function returnPrompt(parts: PromptParts, fromId: string, turn: Turn, toId: string): Promise<void> {
  const { attachments, drafts, transcripts, warn } = parts;
  const [texts, images]: [string[], string[]] = [[], []];
  for (const shown of turn.items.filter(({ type }) => type === 'user')) {
    const item = (shown.truncated && (await transcripts.wholeItem(fromId, turn.id, shown.id))) || shown;
    if (item.type !== 'user') continue;
    texts.push(ownWords(item.text));
    for (const [index, file] of item.images.entries()) {
      const inline = file === null && (await transcripts.image(fromId, turn.id, item.id, index));
      if (inline)
        images.push(
          await attachments.saveImage(
            inline.mime,
            inline.bytes,
            createHash('sha256').update(inline.bytes).digest('hex').slice(0, 12),
          ),
        );
      else if (file !== null && (await exists(file, 'file'))) images.push(file);
      else warn(`The prompt is back in the composer without an image that is gone: ${file ?? `image ${index + 1}`}`);
    }
  }
  const text = texts.filter(Boolean).join('\n\n');
  const draft = await drafts.latest(toId);
  const isThere = draft.text === text || draft.text.endsWith(`\n\n${text}`);
  const lacking = images.filter((image) => !draft.images.includes(image));
  if (!isThere || lacking.length > 0) await drafts.append(toId, isThere ? '' : text, lacking);
}
