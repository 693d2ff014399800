// Facts about threads, for programs. None of these resumes a thread.
import untildify from 'untildify';
import * as z from 'zod/mini';
import { CLIENTS } from '../../model/thread/thread';
import { byAgent, itemText } from '../../model/transcript/item';
import { threadMarkdown } from '../../model/transcript/markdownExport';
import { STATUS_PATIENCE_MS, searchOptions } from '../../threads/threads';
import { flag, Message, STAND, Status, Thread, text, textOrNull, threadId } from '../fields';
import { row } from '../row';

export const FILTERS = { thisProject: flag, promptsOnly: flag, changedFile: text };

const Item = z.object({ type: z.string(), text: z.string(), status: z.string(), byAgent: flag });

export const READING = {
  list: row({
    summary: 'Lists every thread on disk, newest first.',
    effect: 'reads',
    input: {},
    output: z.array(Thread),
    run: ({ stands }) => stands.list(STATUS_PATIENCE_MS),
  }),
  read: row({
    summary: "Returns the thread's turns, inherited ones included.",
    effect: 'reads',
    input: { threadId, lastTurns: z.optional(z.int().check(z.nonnegative())) },
    output: z.object({ turns: z.array(z.object({ id: z.string(), status: z.string(), items: z.array(Item) })) }),
    async run({ transcripts }, { threadId, lastTurns }) {
      const turns = (await transcripts.read(threadId, lastTurns)).map(({ id, status, items }) => ({
        id,
        status,
        items: items.map((item) => ({
          type: item.type,
          text: itemText(item),
          status: item.status,
          ...(byAgent(item) && { byAgent: true }),
        })),
      }));
      return { turns };
    },
  }),
  status: row({
    summary:
      'Returns where the thread stands, and every message that is not yet delivered, in the order they would run.',
    effect: 'reads',
    input: { threadId },
    output: z.object({ status: Status, messages: z.array(Message), ...STAND }),
    run: ({ stands }, args) => stands.of(args.threadId, STATUS_PATIENCE_MS),
  }),
  wait: row({
    summary:
      "Resolves once the thread, its queue, and a task's set-up, check, fixes and landing are at rest, or need the user. `status` is `running` if the time ran out. `answer` is the last turn's. `reason` is there unless all ended well.",
    effect: 'reads',
    input: { threadId, timeoutSeconds: z.optional(z.number().check(z.nonnegative())) },
    output: z.object({ status: Status, answer: textOrNull, reason: text }),
    run: (threads, { threadId, timeoutSeconds }, { signal }) => threads.wait(threadId, { timeoutSeconds, signal }),
  }),
  find: row({
    summary:
      'Searches all threads. `turnId` is null for a hit in a name. With `changedFile` and no `query`, the hits are the turns that edited that file. A relative path stands for any path that ends with it.',
    effect: 'reads',
    input: { query: text, ...FILTERS },
    output: z.array(z.object({ threadId, turnId: textOrNull, snippet: z.string() })),
    async run({ transcripts }, { query = '', ...filters }, { projects, signal = new AbortController().signal }) {
      const options = searchOptions(filters, projects);
      const phrase = query.trim() === '' ? '' : query;
      if (!phrase && !options.changedFile) throw new Error('The query is empty.');
      const hits = [];
      for await (const { at: _, ...hit } of transcripts.search(phrase, { signal, ...options })) hits.push(hit);
      return hits;
    },
  }),
  currentThread: row({
    summary:
      'Returns the newest unarchived thread that a user started in `cwd`, or in the folder called `name`, or else in this workspace. `name` is in upper or lower case, with or without a suffix such as " 2".',
    effect: 'reads',
    input: { cwd: text, name: text, client: z.optional(z.enum(CLIENTS)) },
    output: z.nullable(Thread),
    run({ catalog }, { cwd, name, client }, { projects }) {
      if (cwd !== undefined && name !== undefined) throw new Error('Give cwd or name, not both.');
      const folders =
        cwd === undefined ? projects.workspace.flatMap(({ folder }) => folder ?? []) : [untildify(cwd.trim())];
      return catalog.current(name === undefined ? { folders, client } : { name, client });
    },
  }),
  probeOwner: row({
    title: 'Find Who Holds Thread',
    summary:
      "Tells which process has the thread loaded: `nobody`, `thisWindow`, `daemon`, `desktop`, `exec` or `otherProcess`. `thisWindow` is this workspace's server, and another workspace's is an `otherProcess`.",
    effect: 'reads',
    input: { threadId },
    output: z.object({ holder: z.string() }),
    run: ({ actions }, args) => actions.probeOwner(args.threadId),
    result: ({ holder }) => ({ holder: holder === 'otherWindow' ? 'otherProcess' : holder }),
  }),
  export: row({
    title: 'Export as Markdown',
    untrusted: true,
    inPages: true,
    summary: 'Returns the thread as Markdown. Run by hand, it opens that text.',
    effect: 'reads',
    input: { threadId },
    output: z.string(),
    async run({ catalog, transcripts }, { threadId }) {
      const thread = catalog.threads.get(threadId);
      if (!thread) throw new Error('The thread has no turn to export yet.');
      return threadMarkdown(thread, await transcripts.read(threadId));
    },
  }),
};
