import type { AriaAttributes, Ref, VNode } from 'preact';

interface TextBoxProps extends Pick<AriaAttributes, 'aria-controls' | 'aria-activedescendant' | 'aria-autocomplete'> {
  label: string;
  value: string;
  placeholder?: string;
  /** One line, shown as dots. */
  secret?: boolean;
  boxRef?: Ref<HTMLTextAreaElement>;
  onText(text: string): void;
  /** Gets each unmodified key first, and returns whether it took it. */
  onKey?(key: string): boolean;
  /** Enter without Shift. */
  onEnter(event: KeyboardEvent): void;
  onEscape?(): void;
  onFocus?(): void;
  onBlur?(): void;
}

/** The key code of a key that an input method took. Safari ends the composition before it reports that key. */
const IME_KEY_CODE = 229;

/** Every text box in the panel, so that none of them acts on a key that belongs to an input method. */
export function TextBox({ label, secret, boxRef, onText, onKey, onEnter, onEscape, ...native }: TextBoxProps): VNode {
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    const modified = event.shiftKey || event.altKey || event.ctrlKey || event.metaKey;
    if (modified || !onKey?.(event.key)) {
      if (event.key === 'Enter' && !event.shiftKey) onEnter(event);
      else if (event.key === 'Escape' && onEscape) onEscape();
      else return;
    }
    event.preventDefault();
    // VS Code replays in the workbench every key that reaches the window.
    event.stopPropagation();
  };
  const onInput = (event: { currentTarget: { value: string } }): void => onText(event.currentTarget.value);
  const props = { ...native, class: 'text-box', 'aria-label': label, onKeyDown, onInput };
  return secret ? (
    <input type="password" autocomplete="off" {...props} />
  ) : (
    <textarea ref={boxRef} dir="auto" {...props} />
  );
}
