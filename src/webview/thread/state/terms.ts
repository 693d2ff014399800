// What a task that has not started is to wait for, and whether it lands by itself.
import { computed, signal } from '@preact/signals';
import { termsOf } from '../../../model/backlog/when';
import { place } from './attempts';

/** It is in no draft, so that it never outlasts the page or the task that it was chosen for. */
export const landsWhenGreen = signal(false);

export const hasTerms = computed(() => {
  const { worktree, when, after = [] } = place.value;
  return worktree && (Boolean(when?.trim()) || after.length > 0 || landsWhenGreen.value);
});

/** Null if the time is not understood. */
export function chosenTerms():
  | (NonNullable<ReturnType<typeof termsOf>> & { after: string[]; landWhenGreen: boolean })
  | null {
  const { when = '', after = [] } = place.value;
  const time = termsOf(when, Date.now());
  return time && { ...time, after: after.map(({ taskId }) => taskId), landWhenGreen: landsWhenGreen.value };
}
