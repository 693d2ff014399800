import stripAnsi from 'strip-ansi';

const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/** Without escape codes, and without the controls that reorder what follows. Line breaks stay. */
export function inert(text: string): string {
  return stripAnsi(text)
    .replace(BIDI_CONTROLS, '')
    .replace(/[^\P{Cc}\n\t]/gu, '');
}
