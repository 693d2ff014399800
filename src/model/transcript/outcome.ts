// What became of an item, and the words for it. The panel and the export both take their words from here.
import type { Item, ItemStatus } from './item';
import type { Turn } from './transcript';

const WORDS: Record<ItemStatus, string | null> = {
  running: 'running',
  completed: null,
  failed: 'failed',
  declined: 'declined',
  unanswered: 'not answered',
  stopped: 'stopped',
  cutShort: 'cut short',
  unknown: 'outcome unknown',
};

/** The exit codes of a command that was ended by SIGINT, SIGKILL or SIGTERM, or in a way that Codex does not know. */
const KILLED = [130, 137, 143, -1];

/**
 * Corrects an item that Codex ended only because its turn was being stopped. Codex calls a command declined although
 * nobody answered its approval, and calls it failed although it was killed.
 */
export function endedByStop(item: Item): Item {
  if (item.status === 'declined') return { ...item, status: 'unanswered' };
  if (item.type !== 'command' || !KILLED.includes(item.exitCode ?? 0)) return item;
  return { ...item, status: 'stopped', exitCode: null };
}

/** A word or two to put beside the item's name, or null if it simply completed. */
export function outcomeOf(item: Item): string | null {
  return item.type === 'command' && item.exitCode !== null ? `exit ${item.exitCode}` : WORDS[item.status];
}

/** The outcome as a sentence to put under the item, or null if there is nothing to say. */
export function itemNote(item: Item): string | null {
  const words = WORDS[item.status];
  switch (item.type) {
    case 'agent':
      return item.status === 'cutShort' ? 'This reply was cut short.' : null;
    case 'command':
      return words ? `Command ${words}.` : null;
    case 'edit':
      return item.status === 'running' ? 'Not applied yet.' : words && `Edit ${words}.`;
    case 'compaction':
      return item.status === 'running'
        ? 'Compacting the context…'
        : words
          ? `Compaction ${words}.`
          : 'Context compacted.';
    default:
      return null;
  }
}

/**
 * Codex writes nothing of a reply until it is whole. A turn that was broken off when its last item was over must have
 * been waiting for the model, so this note stands where the reply would be.
 */
export function turnNote({ status, items }: Turn): string | null {
  const last = items.at(-1)?.status;
  const waited =
    (status === 'interrupted' || status === 'unfinished') &&
    (last === 'completed' || last === 'failed' || last === 'unknown');
  return waited ? 'The reply was cut short. Codex does not record an unfinished reply.' : null;
}
