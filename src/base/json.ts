/** Returns undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON for Codex, which drops a whole request without an answer if a string in it has half a surrogate pair. */
export function wellFormedJson(value: unknown): string {
  return JSON.stringify(value, (_key, each: unknown) => (typeof each === 'string' ? each.toWellFormed() : each));
}

/** Formats a value for people to read. A string stays as it is, and null or undefined becomes empty. */
export function showJson(value: unknown): string {
  return typeof value === 'string' ? value : value == null ? '' : JSON.stringify(value, null, 2);
}

/** JSON in which the characters that a global pattern matches are written by their codes. */
export function escapedJson(value: unknown, characters: RegExp): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(characters, escaped);
}
