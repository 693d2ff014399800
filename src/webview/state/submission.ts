import { MAX_MESSAGE_CHARACTERS } from '../../model/message';
import { Signal } from '../../model/signal';
import { run } from './commands';
import { draft, writeDraft } from './draft';
import { shown } from './shown';

export type Way = 'send' | 'steer' | 'queue';

export const submitted = new Signal();

/** Whether the text can be a message. If it is too long, says so. */
export function checkMessage(text: string): boolean {
  // Codex counts code points, of which a string has no more than its length.
  const length = text.length > MAX_MESSAGE_CHARACTERS ? [...text].length : text.length;
  if (length <= MAX_MESSAGE_CHARACTERS) return text.trim() !== '';
  shown.error.set(
    `This message has ${length.toLocaleString()} characters and Codex takes ${MAX_MESSAGE_CHARACTERS.toLocaleString()}. ` +
      'Your text is kept: shorten it, or save it in a file and name the file.',
  );
  return false;
}

export function submit(way: Way, text: string): Promise<boolean> {
  submitted.fire();
  return run({ name: way, args: { text, messageId: crypto.randomUUID() } }, ({ inOutbox }) => {
    if (!inOutbox) writeDraft(text, draft.get());
  });
}

export function submitDraft(way: Way): void {
  const text = draft.get();
  if (!checkMessage(text)) return;
  // Emptied before Codex answers, so that a second press finds nothing to send.
  writeDraft();
  void submit(way, text);
}
