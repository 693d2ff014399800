// Sending a message.
import * as z from 'zod/mini';
import type { Intent } from '../../model/messages/message';
import { isInEditor } from '../consent';
import { internal, Message, text, texts, threadId } from '../fields';
import { type ArgsOf, type Row, row } from '../row';

// `Sender` checks the thread itself, after the message has taken its place in the thread's lane.
const SENT = { threadId: z.string(), text: z.string(), images: texts, messageId: text };
const TYPED = { context: internal(z.string()), suggestion: internal(z.string()) };
const Problem = z.object({ uri: z.string(), line: z.number(), lastLine: z.number(), message: z.string() });
const CITED = { files: internal(z.array(z.string())), problem: internal(Problem) };
const CITING = { threadId, text: z.string() };
const IN_TEXT = 'activeEditor =~ /(textFile|textResource|textDiff|multiDiff)Editor$/';
const IN_FILE = 'activeEditor == workbench.editors.files.textFileEditor';

type Sent = z.infer<typeof Message>;
export type CitedArgs = ArgsOf<typeof CITED>;

function sending(intent: Intent, title: string, icon: string, summary: string): Row<typeof SENT, typeof TYPED, Sent> {
  return {
    title,
    icon,
    palette: 'unarchived',
    inPages: true,
    summary,
    effect: 'acts',
    input: SENT,
    editorInput: TYPED,
    output: Message,
    run: ({ messages }, args, { kind }) =>
      (isInEditor(kind) ? messages.submit : messages.submitAndConfirm)(intent, args),
  };
}

function citing(summary: string, title?: string, when?: string): Row<typeof CITING, typeof CITED, Sent> {
  return { title, when, summary, effect: 'acts', input: CITING, editorInput: CITED, output: Message };
}

export const MESSAGE = {
  send: sending(
    'send',
    'Send Message…',
    'send',
    'Starts a turn, or queues the message if the thread is busy. It resolves once Codex has answered. A `messageId` that is already known sends nothing.',
  ),
  steer: sending('steer', 'Steer Running Turn…', 'debug-step-into', 'Adds the message to the running turn.'),
  queue: sending(
    'queue',
    'Queue Message…',
    'list-ordered',
    'Runs the message as a turn of its own, after those before it.',
  ),
  steerWithSelection: citing('Steers with the selected code.', 'Steer Codex with Selection…', IN_TEXT),
  steerWithFile: citing("Steers with the open file's path.", 'Steer Codex with File…', IN_FILE),
  steerWithTerminal: citing(
    "Steers with the terminal's selection.",
    'Steer Codex with Terminal Selection…',
    'terminalIsOpen',
  ),
  steerWithProblem: citing("Steers with a problem. Only that problem's Quick Fix menu can run it."),
  queueWithSelection: citing('Queues the selected code.', 'Queue Selection for Codex…', IN_TEXT),
  queueWithFile: citing("Queues the open file's path.", 'Queue File for Codex…', IN_FILE),
  queueWithTerminal: citing(
    "Queues the terminal's selection.",
    'Queue Terminal Selection for Codex…',
    'terminalIsOpen',
  ),
  queueWithProblem: citing("Queues a problem. Only that problem's Quick Fix menu can run it."),
  sendAsData: row({
    title: 'Send as Data…',
    palette: 'unarchived',
    summary:
      'Saves untrusted content to a file, and tells Codex only the path. `from` is `clipboard`, `selection` or `terminal`, and takes the place of `content`. `how` is `send`, `steer` or `queue`. A repeated `id` sends nothing.',
    effect: 'acts',
    input: { threadId, content: z.unknown(), id: text, how: z.optional(z.enum(['send', 'steer', 'queue'])) },
    editorInput: { from: z.optional(z.enum(['clipboard', 'selection', 'terminal'])) },
    output: Message,
    run: ({ messages }, args) => messages.sendAsData(args),
  }),
};
