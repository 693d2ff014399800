import { effect, signal } from '@preact/signals';
import { shown } from './shown';

/** The last message that failed and was kept in the outbox, and the error that came with it. */
export const refusal = signal<{ messageId: string; error: string } | null>(null);

/** The message's row gives the same reason, but it can come later, or never if the disk has failed. */
export function dropRepeatedError(): void {
  const { messageId, error } = refusal.value ?? {};
  const hasRow = shown.view.value?.messages.some(({ id, state }) => id === messageId && state === 'notSent');
  if (hasRow && shown.error.value === error) shown.error.value = null;
}

/** A refused Push asks for a pull, so its error, which is being shown, goes once the target has moved. */
export function dropErrorOncePulled(error: string): void {
  const branch = (): string => JSON.stringify(shown.view.value?.task?.branch);
  const refused = branch();
  const stop = effect(() => {
    if (shown.error.value !== error) stop();
    else if (branch() !== refused) shown.error.value = null;
  });
}
