/** Blanks round a pasted id are dropped. What is left must be safe as an argument and as a file name. */
export function checkId(typed: string, what = 'thread id'): string {
  const id = typed.trim();
  if (id === '') throw new Error(`The ${what} is empty.`);
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.:-]{0,199}$/u.test(id)) {
    throw new Error(
      `${JSON.stringify(id.slice(0, 80))} is not a valid ${what}: it must start with a letter or digit, and hold no spaces, slashes or control characters.`,
    );
  }
  return id;
}

/** When Codex made the id of a thread or a turn, if it is a UUIDv7. */
export function timeOfId(id: string): number | null {
  const [, high, low] = /^([0-9a-f]{8})-([0-9a-f]{4})-7/.exec(id) ?? [];
  return high && low ? Number.parseInt(high + low, 16) : null;
}

export const isWholeId = (text: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);
