import * as z from 'zod/mini';
import { Entry } from './operationFormat';
import type { Format } from './recordStore';

const SeenFile = z.object({
  path: z.string(),
  /** The path of `before`, if the file was renamed. */
  from: z.optional(z.string()),
  before: Entry,
  after: Entry,
  /** Stands for the content of a file that is too large for a snapshot. */
  stamp: z.optional(z.string()),
});
export type SeenFile = z.infer<typeof SeenFile>;

const SeenFiles = z.object({
  threadId: z.string(),
  store: z.string(),
  at: z.number(),
  /** Each file's change, as it was when the user marked it. */
  viewed: z.array(SeenFile),
  /** The same for files that the user has opened and not yet marked. */
  opened: z.array(SeenFile),
});
export type SeenFiles = z.infer<typeof SeenFiles>;
/** One record for each thread. */
export const SEEN_FILES: Format<SeenFiles> = { noun: 'list of viewed files', folder: 'viewed', schema: SeenFiles };
