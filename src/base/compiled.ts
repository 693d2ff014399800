import * as z from 'zod/mini';

/** A schema for a hot path. It is compiled at its first use, as most commands need few of these. */
export const compiled = <Schema extends z.ZodMiniType>(schema: Schema): z.ZodMiniLazy<Schema> =>
  z.lazy(() => z.compile(schema));
