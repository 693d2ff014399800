// What an expression in a script stands for: a constant, one of the classes here, or an array or object of those.

export interface Call {
  name: string;
  given: unknown;
}

export interface Print {
  value: unknown;
  /** It is printed only under a condition. */
  optional: boolean;
}

const NUMBERS = ['exit_code', 'session_id', 'wall_time_seconds', 'original_token_count'];
export const FIELDS = ['output', ...NUMBERS];
const LONGEST_TEXT = 1_000_000;
const MOST_PIECES = 200;

/** What a call returned, or one field of that. */
export class Returned {
  constructor(
    readonly call: Call,
    readonly field: string | null = null,
  ) {}

  get isNumber(): boolean {
    return NUMBERS.includes(this.field ?? '');
  }
}

/** A promise of a value. */
export class Promised {
  constructor(readonly of: unknown) {}
}

/** A value as `JSON.stringify` gives it. */
export class Json {
  constructor(readonly of: unknown) {}
}

/** A string of which some pieces come from calls. */
export class Joined {
  constructor(readonly pieces: unknown[]) {}
}

export function uncertain(): never {
  throw new Error('The script cannot be read with certainty.');
}

/** An array, or an object of no class. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);
}

/** The values as one string, which is a constant if they all are. */
export function joined(values: unknown[]): string | Joined {
  const pieces = values.flatMap((value) => {
    if (value instanceof Joined) return value.pieces;
    if (value instanceof Json || value instanceof Returned) return value;
    return value instanceof Object ? uncertain() : String(value);
  });
  const texts = pieces.filter((piece) => typeof piece === 'string');
  if (pieces.length > MOST_PIECES || texts.reduce((sum, { length }) => sum + length, 0) > LONGEST_TEXT) uncertain();
  return texts.length === pieces.length ? texts.join('') : new Joined(pieces);
}

export function memberOf(value: unknown, key: unknown): unknown {
  if (typeof key !== 'string' && typeof key !== 'number') return uncertain();
  if (value instanceof Returned && value.field === null && FIELDS.includes(`${key}`))
    return new Returned(value.call, `${key}`);
  return isPlain(value) && Object.hasOwn(value, key) ? value[key] : uncertain();
}
