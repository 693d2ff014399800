// What a server shows of a turn and no rollout records: text that was cut short, and that the user declined and stopped.
import { type Item, itemText } from './item';
import type { Turn } from './transcript';

const MAX_ITEMS = 20;
const MAX_CHARACTERS = 100_000;

/** `before` is the id of the item that follows it, if any does. */
export type Unrecorded = { turnId: string; id: string } & (
  | { type: 'agent' | 'reasoning'; text: string; before: string | null }
  | { type: 'declined'; of: string }
);

function isCutText({ type, status }: Item): boolean {
  return (type === 'agent' || type === 'reasoning') && status === 'cutShort';
}

function isRecorded(item: Item): boolean {
  return !isCutText(item) && item.type !== 'notice' && item.type !== 'retry' && item.type !== 'plan';
}

/** A rollout has "Decline and Stop" just as it has a Stop while the approval waits. */
export function unrecordedIn({ id: turnId, status, items }: Turn): Unrecorded[] {
  return items.flatMap((item, index): Unrecorded | [] => {
    const { id, type } = item;
    if (item.status === 'declined' && status === 'interrupted') return { turnId, id, type: 'declined', of: type };
    if (!isCutText(item) || !itemText(item)) return [];
    const before = items.slice(index).find(isRecorded)?.id ?? null;
    return {
      turnId,
      id,
      type: type === 'agent' ? type : 'reasoning',
      text: itemText(item).slice(0, MAX_CHARACTERS),
      before,
    };
  });
}

/** Every process that saw an item records it, and one that joined late has seen less of it. */
export function mergeUnrecorded(known: Unrecorded[], seen: Unrecorded[]): Unrecorded[] {
  const merged = new Map<string, Unrecorded>();
  for (const each of [...known, ...seen]) {
    const key = `${each.turnId} ${each.id}`;
    const old = merged.get(key);
    if (!old || old.type === 'declined' || each.type === 'declined') merged.set(key, each);
    else merged.set(key, { ...(old.text.length > each.text.length ? old : each), before: old.before ?? each.before });
  }
  return [...merged.values()].slice(-MAX_ITEMS);
}

export function withUnrecorded(turn: Turn, all: Unrecorded[]): Turn {
  const items = all.filter(({ turnId }) => turnId === turn.id).reduce(restored, turn.items);
  return items === turn.items ? turn : { ...turn, items };
}

function restored(items: readonly Item[], seen: Unrecorded): readonly Item[] {
  const own = items.findIndex(({ id }) => id === seen.id);
  if (seen.type === 'declined') {
    // A rollout does not name what a script began, but the turn ended with it.
    const at = own >= 0 ? own : items.findLastIndex(({ type, status }) => type === seen.of && isUnended(status));
    const item = items[at];
    return item && item.status !== 'declined' ? items.with(at, { ...item, status: 'declined' }) : items;
  }
  const { type, id, text, before } = seen;
  const [item, shown] = [{ type, id, text, status: 'cutShort', questions: [] } satisfies Item, items[own]];
  if (shown) return isCutText(shown) && itemText(shown).length < text.length ? items.with(own, item) : items;
  const next = items.findIndex((each) => each.id === before);
  return items.toSpliced(next < 0 ? items.length : next, 0, item);
}

function isUnended(status: Item['status']): boolean {
  return status === 'unanswered' || status === 'cutShort' || status === 'stopped';
}
