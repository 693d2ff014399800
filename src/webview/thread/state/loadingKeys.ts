// The keys that this page hears while it has the focus but no composer yet.
import { effect, untracked } from '@preact/signals';
import type { KeyCatcher } from '../../protocol/keyCatcher';
import { draft, typeDraft } from './draft';
import { shown } from './shown';

type Key = NonNullable<KeyCatcher['caughtKeys']>[number];

/** Enter sends nothing, as the user has yet to see the thread. Windows reports AltGr as Ctrl and Alt. */
function withKey(text: string, { key, ctrlKey, metaKey, altKey, defaultPrevented }: Key): string {
  if (defaultPrevented || metaKey || (ctrlKey && !altKey)) return text;
  if (key === 'Backspace') return [...text].slice(0, -1).join('');
  return [...key].length === 1 ? text + key : text;
}

export function keepLoadingKeys(): void {
  const catcher: Window & KeyCatcher = window;
  let held = (catcher.caughtKeys ?? []).reduce(withKey, '');
  catcher.caughtKeys = undefined;
  window.addEventListener('keydown', (event) => {
    if (!shown.view.value && shown.problem.value === null) held = withKey(held, event);
  });
  effect(() => {
    if (!shown.view.value || held === '') return;
    untracked(() => typeDraft(draft.value + held));
    held = '';
  });
}
