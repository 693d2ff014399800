// Makes one version of a file follow a change that was made to another.
import { type Entry, sameEntry } from '../../model/forks/snapshot';
import { conflictText } from './merge';
import { mergeEach, type Step } from './mergeEach';
import type { Store } from './store';

/** By path, each `into` with its step's change made in it. Where the two conflict, `winner` says whose lines stay. */
export async function carry(
  store: Store,
  root: string | null,
  steps: Step[],
  winner: 'change' | 'into',
): Promise<Map<string, Entry | null>> {
  const carried = new Map<string, Entry | null>();
  const hard: Step[] = [];
  const whole = ({ after, into }: Step): Entry | null => (winner === 'change' ? after : into);
  for (const step of steps) {
    const { path, before, after, into } = step;
    if (sameEntry(before, after) || sameEntry(into, after)) carried.set(path, into);
    else if (sameEntry(into, before)) carried.set(path, after);
    else if (before && after && into) hard.push(step);
    else carried.set(path, whole(step));
  }
  if (hard.length === 0) return carried;
  const outcomes = await mergeEach(store, hard, { root: root ?? undefined });
  for (const step of hard) {
    const { path, before, after, into } = step;
    const outcome = outcomes.get(path) ?? null;
    if (outcome === 'overlap' && into && after) {
      const at = root ? { root, name: path } : undefined;
      const text = await conflictText(store, [into, before, after], at, winner === 'change' ? 'theirs' : 'ours');
      carried.set(path, { mode: (into.mode === before?.mode ? after : into).mode, id: await store.write(text) });
    } else carried.set(path, typeof outcome === 'string' ? whole(step) : outcome);
  }
  return carried;
}
