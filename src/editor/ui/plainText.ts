// Titles, paths and Codex's words are untrusted, and much of VS Code's own UI gives some text a meaning.
import { inert } from '../../base/words/inert';

const ZERO_WIDTH = '\u200b';

/** For notifications, prompts, picks and rows, where `[a](b)` would be a link and `$(a)` an icon. */
export function plain(text: string, limit = 500): string {
  const line = inert(text.slice(0, limit * 4))
    .replace(/\s+/g, ' ')
    .trim();
  const cut = line.length > limit ? `${line.slice(0, limit - 1).replace(/\p{Surrogate}$/u, '')}…` : line;
  return cut.replace(/([\]$])\(/g, `$1${ZERO_WIDTH}(`);
}
