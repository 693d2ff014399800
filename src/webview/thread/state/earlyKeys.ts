// The keys that the host's input box held while this page loaded.
import { enterKeys } from '../../controls/forms/enterKeys';
import { variants } from './attempts';
import { draft, writeDraft } from './draft';
import { images } from './images';
import { shown } from './shown';
import { submitDraft, type Way } from './submission';
import { activeCommand } from './suggestions';

/** Set while the keys are on their way: where they belong in the draft, and what was entered here meanwhile. */
let awaited: { at: number; entered?: { way: Way; length: number } } | undefined;

export function takeFocus(): void {
  awaited = { at: draft.value.length };
  window.focus();
}

export function forgetEarlyKeys(): void {
  awaited = undefined;
}

/** Waits for the early keys, if any are to come, as the draft lacks its beginning without them. */
export function submitWhole(way: Way): void {
  if (awaited) awaited.entered ??= { way, length: draft.value.length };
  else submitDraft(way);
}

/** `enteredAt` is how much of `text` there was when Enter was pressed in the box. */
export function addEarlyKeys(text: string, enteredAt?: number): void {
  const { at, entered } = awaited ?? { at: draft.value.length };
  forgetEarlyKeys();
  if (text !== '') writeDraft(draft.value.slice(0, at) + text + draft.value.slice(at));
  const view = shown.view.value;
  if (!view || activeCommand.value) return;
  // Enter in the box does not send a draft, an image or an attempt that the user could not see there.
  const isAll = at === 0 && images.value.length === 0 && variants.value.length === 0;
  const { onEnter } = enterKeys({ working: view.busy, execRun: view.execRun }, shown.options.value.enterWhileBusy);
  if (enteredAt && isAll) submitDraft(onEnter, text.slice(0, enteredAt));
  else if (entered) submitDraft(entered.way, draft.value.slice(0, text.length + entered.length));
}
