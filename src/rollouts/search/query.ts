import { baseName, pathKey } from '../../base/disk/pathKey';
import type { Item } from '../../model/transcript/item';
import { phrasePattern, readings } from '../../model/transcript/phrase';

const SNIPPET_BEFORE = 40;
const SNIPPET_AFTER = 100;

/** What a search looks for. Each method gives one line of text around the first match, or null if there is none. */
export interface Query {
  /** Every item that matches has this in one of its `readings`, which is all that the sieves know of it. */
  phrase: string;
  inItem(item: Item): string | null;
  inName(name: string): string | null;
  inGoal(objective: string): string | null;
}

export function phraseQuery(phrase: string, promptsOnly: boolean): Query {
  const pattern = phrasePattern(phrase);
  const inText = (text: string): string | null => snippetOf(text, pattern);
  return {
    phrase,
    inItem(item) {
      for (const text of promptsOnly && item.type !== 'user' ? [] : readings(item)) {
        const snippet = inText(text);
        if (snippet !== null) return snippet;
      }
      return null;
    },
    inName: (name) => (promptsOnly ? null : inText(name)),
    inGoal: inText,
  };
}

/** Finds the edits that were made to a file. A relative path stands for any that ends with it, as in another worktree. */
export function changeQuery(file: string): Query {
  const wanted = pathKey(file.replace(/^(\.[\\/])+/, '')).replaceAll('\\', '/');
  const isWanted = (name: string): boolean => {
    const key = pathKey(name).replaceAll('\\', '/');
    // A key that has been put in lower case is of a file system that ignores case.
    const own = key === name.replaceAll('\\', '/') ? wanted : wanted.toLowerCase();
    return `/${key}`.endsWith(`/${own}`) || (own.startsWith('/') && own.endsWith(`/${key}`));
  };
  return {
    phrase: baseName(file),
    inItem(item) {
      const changes = item.type === 'edit' && item.status === 'completed' ? item.changes : [];
      return changes.flatMap(({ path, movedTo }) => [path, movedTo ?? path]).find(isWanted) ?? null;
    },
    inName: () => null,
    inGoal: () => null,
  };
}

function snippetOf(text: string, pattern: RegExp): string | null {
  const match = pattern.exec(text);
  if (!match) return null;
  const start = Math.max(0, match.index - SNIPPET_BEFORE);
  const end = match.index + match[0].length + SNIPPET_AFTER;
  const line = text
    .slice(start, end)
    .replace(/\p{Cs}/gu, '')
    .replace(/[\s\p{Cc}]+/gu, ' ');
  // Copying through a buffer lets V8 free a long output, which a slice of it would keep alive.
  return Buffer.from(`${start > 0 ? '…' : ''}${line.trim()}${end < text.length ? '…' : ''}`).toString();
}
