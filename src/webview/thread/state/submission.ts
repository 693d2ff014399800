import { computed, signal } from '@preact/signals';
import { Signal } from '../../../base/signal';
import { NO_SUCH_TIME } from '../../../model/backlog/when';
import { MAX_MESSAGE_CHARACTERS } from '../../../model/messages/message';
import { isNew } from '../../../model/thread/newThread';
import { place, variants } from './attempts';
import { run } from './commands';
import { draft, flushDraft, writeDraft } from './draft';
import { attachEnded, attaching, images, setImages } from './images';
import { shown } from './shown';
import { forgetWord } from './suggestions';
import { chosenTerms, hasTerms, landsWhenGreen } from './terms';

export type Way = 'send' | 'steer' | 'queue';

export const submitted = new Signal();

/** Whether the text can be a message. If it is too long, says so. */
export function checkMessage(text: string): boolean {
  // Codex counts code points, of which a string has no more than its length.
  const length = text.length > MAX_MESSAGE_CHARACTERS ? [...text].length : text.length;
  if (length <= MAX_MESSAGE_CHARACTERS) return text.trim() !== '';
  shown.error.value =
    `This message has ${length.toLocaleString()} characters and Codex takes ${MAX_MESSAGE_CHARACTERS.toLocaleString()}. ` +
    'Your text is kept: shorten it, or save it in a file and name the file.';
  return false;
}

export function submit(way: Way, text: string, attached: string[] = []): Promise<boolean> {
  submitted.fire();
  const start = isNew(shown.threadId.value) && place.value.worktree && { place: place.value, variants: variants.value };
  const terms = start && hasTerms.value ? chosenTerms() : undefined;
  if (terms === null) {
    shown.error.value = NO_SUCH_TIME;
    return Promise.resolve(false);
  }
  const args = {
    ...(terms && { terms }),
    text,
    messageId: crypto.randomUUID(),
    ...(attached.length > 0 && { images: attached }),
    ...start,
  };
  return run({ name: way, args }, ({ inOutbox }) => {
    if (inOutbox || isNew(shown.threadId.value)) return;
    setImages([...attached, ...images.value]);
    writeDraft(text, draft.value);
  }).then((isSent) => {
    if (isSent) landsWhenGreen.value = false;
    return isSent;
  });
}

const heldFor = signal<string | null>(null);
/** The draft is on its way but still in the composer, so it must not be sent again. */
export const held = computed(() => heldFor.value === shown.threadId.value);

export async function holdingDraft(work: () => Promise<boolean>): Promise<boolean> {
  if (held.value) return false;
  heldFor.value = shown.threadId.value;
  return work().finally(() => {
    heldFor.value = null;
  });
}

/** A send that waits for an image. Its text stays in the composer meanwhile, where it is saved as any draft is. */
let deferred: { way: Way; text: string } | null = null;

export function forgetDeferred(): void {
  deferred = null;
}

/** Sends `text`, with which the draft begins, and leaves the rest. */
export function submitDraft(way: Way, text = draft.value): void {
  if (held.value) return;
  deferred = attaching.value ? { way, text } : null;
  if (deferred) return;
  const attached = images.value;
  const prompts =
    variants.value.length > 0 ? variants.value.map((each) => (each.text.trim() ? each.text : text)) : [text];
  const blank = attached.length > 0 ? -1 : prompts.findIndex((prompt) => prompt.trim() === '');
  if (blank >= 0 && prompts.some((prompt) => prompt.trim())) shown.error.value = `Attempt ${blank + 1} has no prompt.`;
  if (blank >= 0 || !prompts.every((prompt) => prompt.trim() === '' || checkMessage(prompt))) return;
  forgetWord();
  // No outbox can have the message before there is a thread, so until then the draft keeps it.
  if (isNew(shown.threadId.value)) {
    flushDraft();
    // Where every attempt has a prompt of its own, the composer's is not sent, and so it stays.
    return void holdingDraft(() => submit('send', prompts.includes(text) ? text : '', attached));
  }
  // Emptied before Codex answers, so that a second press finds nothing to send.
  setImages([]);
  writeDraft(draft.value.slice(text.length).trimStart());
  void submit(way, text, attached);
}

attachEnded.on((outcome) => {
  if (!deferred) return;
  const { way, text } = deferred;
  forgetDeferred();
  if (outcome === 'notAttached') shown.error.value += ' Your message was not sent, and is still in the message box.';
  else if (draft.value.startsWith(text)) submitDraft(way, text);
  else shown.error.value = 'Your message was not sent, because you changed it while its image was being attached.';
});
