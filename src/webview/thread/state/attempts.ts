// Where a thread that has not started is to work, and how many times it is tried.
import { computed, signal } from '@preact/signals';
import type { ListedVariant, Place } from '../../../model/messages/draft';
import { flushDraft, saveSoon } from './draft';
import { shown } from './shown';

export const variants = signal<ListedVariant[]>([]);
export const chosenPlace = signal<Place | null>(null);

/** What was chosen on this page, else what the folder's last thread had. Attempts cannot share a folder. */
export const place = computed((): Place => {
  const { worktree = false } = chosenPlace.value ?? shown.view.value?.start ?? {};
  return { ...chosenPlace.value, worktree: worktree || variants.value.length > 0 };
});

/** Auto-fix, and what it waits for, outlast a change of place, unless that is to the checkout, which has neither. */
export function choosePlace(where: Place): void {
  const fix = where.worktree ? (where.fix ?? chosenPlace.value?.fix) : undefined;
  const { when, after } = (where.worktree && chosenPlace.value) || {};
  const chosen = { ...(when !== undefined && { when }), ...(after && { after }), ...where, ...(fix ? { fix } : {}) };
  chosenPlace.value = chosen;
  saveSoon({ place: chosen });
  flushDraft();
}

export function setVariants(next: ListedVariant[]): void {
  variants.value = next;
  saveSoon({ variants: next });
}

/** The fewest attempts that would drop no prompt. */
export const fewestAttempts = computed(() => variants.value.filter(({ text }) => text.trim() !== '').length);

/** Only attempts with no prompt of their own are dropped, from the last. */
export function setAttempts(count: number): void {
  const next = [...variants.value];
  const wanted = count < 2 ? 0 : count;
  for (let at = next.length - 1; at >= 0 && next.length > wanted; at--)
    if (next[at]?.text.trim() === '') next.splice(at, 1);
  while (next.length < wanted) next.push({ id: crypto.randomUUID(), text: '' });
  setVariants(next);
  flushDraft();
}
