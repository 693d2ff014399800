import * as z from 'zod/mini';

/** Compiling a schema costs about as much as this many parses, and most commands need fewer. */
const USES_BEFORE = 100;

/** A schema for a hot path, which is compiled once it has proved to be one. */
export function compiled<Schema extends z.ZodMiniType>(schema: Schema): Pick<Schema, '_zod' | 'safeParse'> {
  let [uses, current] = [0, schema];
  return {
    _zod: schema._zod,
    safeParse(value) {
      if (++uses === USES_BEFORE) current = z.compile(schema);
      return current.safeParse(value);
    },
  };
}
