import { signal } from '@preact/signals';
import { Signal } from '../../../base/signal';
import { Throttle } from '../../../base/throttle';
import type { Draft } from '../../../model/messages/draft';
import { host } from '../../protocol/host';
import { shown } from './shown';

const SAVE_DELAY_MS = 250;

/** The composer's text. */
export const draft = signal('');
export const focusWanted = new Signal<'composer' | 'request'>();

let unsaved: Partial<Draft> = {};
const save = new Throttle(SAVE_DELAY_MS, () => {
  host.postMessage({ type: 'draft', threadId: shown.threadId.value, ...unsaved });
  unsaved = {};
});
export const flushDraft = save.flush;

/** Has the host keep these parts of the shown thread's draft. */
export function saveSoon(changes: Partial<Draft>): void {
  Object.assign(unsaved, changes);
  save.request();
}

export function typeDraft(text: string): void {
  draft.value = text;
  saveSoon({ text });
}

/** Replaces the draft with these texts, a paragraph each, and saves it at once. */
export function writeDraft(...texts: string[]): void {
  typeDraft(texts.filter((text) => text !== '').join('\n\n'));
  flushDraft();
}

export function appendToDraft(text: string): void {
  writeDraft(draft.value, text);
}
