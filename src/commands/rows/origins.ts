// Where a line came from, and what work has cost.
import path from 'node:path';
import untildify from 'untildify';
import * as z from 'zod/mini';
import { checkPath } from '../../base/disk/userPath';
import { Projects } from '../../threads/threads';
import { CommandError } from '../errors';
import { internal, text, threadId } from '../fields';
import { row } from '../row';

const line = z.int().check(z.positive());
/** As milliseconds this is in 1973, so a smaller number is seconds, as from `date +%s`. */
const LEAST_MS = 1e11;

/** A day with no time begins at local midnight. `Date` would take it for UTC. */
function timeOf(since: string | number): number {
  const typed = String(since).trim();
  if (/^\d{9,}$|^0$/.test(typed)) return Number(typed) * (Number(typed) < LEAST_MS ? 1000 : 1);
  const isDay = z.iso.date().safeParse(typed.slice(0, 10)).success;
  const time = isDay ? Date.parse(typed.length > 10 ? typed : `${typed}T00:00`) : Number.NaN;
  if (Number.isNaN(time))
    throw new CommandError('wrongCall', `"since" must be an ISO day or time, such as 2027-01-31, and not "${typed}".`);
  return time;
}

export const ORIGINS = {
  whoWrote: row({
    title: 'Who Wrote This?',
    icon: 'history',
    when: 'editorIsOpen',
    summary: 'Shows the turns that wrote the line or the selection in view, and offers to open, ask or fork them.',
    effect: 'reads',
    input: { uri: internal(z.string()), line: internal(line), action: internal(z.enum(['open', 'ask', 'fork'])) },
  }),
  blame: row({
    summary:
      "Finds the turn that wrote a `line`, counted from 1, of the file as it is on disk. A relative `path` starts from the workspace's first folder, or from the shell's. It is null for a line that no turn is known to have written, and `certain` is false for a guess.",
    effect: 'reads',
    input: { path: z.string(), line },
    output: z.nullable(z.object({ threadId, turnId: z.string(), prompt: z.string(), certain: z.boolean() })),
    async run({ authors }, args, { kind, projects }) {
      const from = kind === 'shell' ? '.' : (projects.workspace[0]?.folder ?? '.');
      const [found] = await authors.of(path.resolve(from, untildify(args.path.trim())), args.line);
      return found
        ? { threadId: found.threadId, turnId: found.turnId, prompt: found.prompt, certain: found.certain }
        : null;
    },
  }),
  usage: row({
    summary:
      'Counts the tokens of all threads, or of one with its sub-agents and without the turns that it inherited, or of the project in `cwd` with all its tasks, removed ones too. `since` is an ISO day or time, or seconds or milliseconds since 1970. The cached tokens are part of the input.',
    effect: 'reads',
    input: { threadId: text, cwd: text, since: z.optional(z.union([z.string(), z.number()])) },
    output: z.object({ inputTokens: z.number(), cachedInputTokens: z.number(), outputTokens: z.number() }),
    async run({ catalog, files, usage, watchRecords }, args) {
      const since = timeOf(args.since ?? 0);
      watchRecords();
      const folder = args.cwd === undefined ? undefined : files.homeOf(await checkPath(args.cwd, 'folder'));
      return usage.total({
        threadId: args.threadId === undefined ? undefined : await catalog.require(args.threadId),
        projects: folder === undefined ? undefined : new Projects([{ path: folder, name: '' }], files.homeOf),
        since,
      });
    },
  }),
};
