// What pages and the extension say to each other. Pages import only the types, so zod is not in their bundles.
import * as z from 'zod/mini';
import type { TaskForm } from '../../model/backlog/view';
import type { BoardView } from '../../model/board/board';
import type { Lane, TurnDetail } from '../../model/board/forkGraph';
import type { ComparisonView } from '../../model/forks/comparison';
import { FIX_COUNTS } from '../../model/forks/fixing';
import type { LandSheet } from '../../model/forks/landSheet';
import type { RewindPreview } from '../../model/forks/rewind';
import type { Draft } from '../../model/messages/draft';
import type { Intent } from '../../model/messages/message';
import type { Skill } from '../../model/thread/skill';
import type { ThreadView } from '../../model/thread/threadView';
import type { TurnsPatch } from '../../model/transcript/turnsPatch';
import { PAGE_COMMANDS, type PageArguments } from './pageCommands';

/** The host starts a new thread itself, from what its page sends with the first message. */
type FirstMessage<Name> = Name extends Intent
  ? Partial<Pick<Draft, 'place' | 'variants'> & { terms: z.infer<typeof Terms> }>
  : unknown;

export type PanelCommand = {
  [Name in keyof PageArguments]: { name: Name; args: PageArguments[Name] & FirstMessage<Name> };
}[keyof PageArguments];

const text = z.string();
const word = z.optional(text);
export const Variants = z.array(z.object({ id: text, text, model: word, effort: word }));
export const Place = z.object({
  worktree: z.boolean(),
  base: word,
  currentFiles: z.optional(z.boolean()),
  fix: z.optional(z.literal(FIX_COUNTS)),
  when: word,
  after: z.optional(z.array(z.object({ taskId: text, title: text }))),
  afterTurnId: word,
  beforeTurnId: word,
});
/** What a new task waits for, as `new` takes it. */
export const Terms = z.object({ at: text, repeat: text, zone: text, after: z.array(text), landWhenGreen: z.boolean() });
const ofItem = { turnId: text, itemId: text };
const Ready = z.object({ type: z.literal('ready') });
const command = z.object({ name: z.enum(PAGE_COMMANDS), args: z.record(text, z.unknown()) });
/** It is answered by a `result` with the same `callId`. */
const Command = z.object({ type: z.literal('command'), callId: z.number(), threadId: text, command });

export const FromAnyPage = z.discriminatedUnion('type', [
  Ready,
  Command,
  // `messages` are by the sheet's tasks, and null for a no.
  z.object({ type: z.literal('landAnswer'), id: z.number(), messages: z.nullable(z.array(z.nullable(text))) }),
  z.object({ type: z.literal('landTyped'), threadId: text, text }),
  z.object({ type: z.literal('copy'), text }),
  z.object({ type: z.literal('insert'), into: z.enum(['editor', 'terminal']), text, threadId: z.optional(text) }),
  z.object({ type: z.literal('openThread'), threadId: text }),
  // A link's target as written: a web address, or a path that may end in `:12`, `:12:3` or `#L12`.
  z.object({ type: z.literal('openLink'), href: text, threadId: z.optional(text) }),
]);
export type FromAnyPage = z.infer<typeof FromAnyPage>;

export const FromPanel = z.discriminatedUnion('type', [
  Ready,
  Command,
  // It has only the parts that have changed.
  z.object({
    type: z.literal('draft'),
    threadId: text,
    text: z.optional(text),
    images: z.optional(z.array(text)),
    edit: z.optional(z.nullable(z.object({ messageId: text, before: text, text }))),
    answers: z.optional(z.array(z.object({ questionId: text, question: text, text, typed: z.boolean() }))),
    variants: z.optional(Variants),
    place: z.optional(z.nullable(Place)),
  }),
  z.object({ type: z.literal('attach'), threadId: text, mime: text, base64: text }),
  z.object({ type: z.literal('choose'), what: z.enum(['file', 'image', 'selection']) }),
  z.object({ type: z.literal(['chooseBase', 'chooseAfter']) }),
  z.object({ type: z.literal('chooseModel'), variantId: text }),
  z.object({ type: z.literal('findFiles'), query: text }),
  z.object({ type: z.literal(['findSkills', 'focused', 'blurred']) }),
  z.object({ type: z.literal('dismiss'), warnings: z.array(z.string()) }),
  z.object({ type: z.literal('page'), to: z.enum(['earlier', 'later', 'latest']) }),
  z.object({ type: z.literal('openChange'), ...ofItem, path: text }),
  z.object({ type: z.literal('openWholeItem'), ...ofItem }),
  z.object({ type: z.literal(['openImage', 'loadImage']), ...ofItem, index: z.number() }),
]);
export type FromPanel = z.infer<typeof FromPanel>;

export const FromComparison = z.discriminatedUnion('type', [
  Ready,
  z.object({ type: z.literal('runSideBySide'), threadIds: z.array(text) }),
  z.object({
    type: z.literal('act'),
    action: z.enum([
      'keep',
      'undoKeep',
      'resolveConflicts',
      'archiveOtherForks',
      'stop',
      'showForkChanges',
      'openWorktree',
      'reviewChanges',
      'setUp',
      'check',
      'cancelCheck',
      'sendCheck',
      'checkInTerminal',
      'blameCode',
      'allowCheckNetwork',
      'commit',
      'land',
      'openPullRequest',
      'push',
      'cancelLanding',
      'undoLand',
      'sendConflicts',
      'tidy',
      'runApp',
      'openApp',
      'appOutput',
      'stopApp',
    ]),
    threadId: text,
    againstThreadId: z.optional(text),
    path: z.optional(text),
    choice: word,
    jobId: word,
  }),
]);
export type FromComparison = z.infer<typeof FromComparison>;

const BoardChoices = z.object({
  everywhere: z.boolean(),
  graphOf: z.nullable(text),
  allWaiting: z.optional(z.boolean()),
  showsTokens: z.optional(z.boolean()),
});
/** Whether the board has all projects, all waiting tasks and the chart of tokens, and the thread whose family it draws. */
export type BoardChoices = z.infer<typeof BoardChoices>;

export const FromBoard = z.discriminatedUnion('type', [
  Ready,
  Command,
  z.object({ type: z.literal('choices'), choices: z.partial(BoardChoices) }),
  z.object({ type: z.literal('draft'), threadId: text, text }),
  z.object({ type: z.literal('describe'), threadId: text, turnId: text }),
]);
export type FromBoard = z.infer<typeof FromBoard>;

export type ToHost = FromAnyPage | FromPanel | FromComparison | FromBoard;

export type ToAnyPage =
  /** What the page shows could not be read. */
  | { type: 'problem'; text: string }
  /** Asks whether to land, and again with the same `id` as the messages that Codex is `drafting` come. */
  | { type: 'landSheet'; id: number; sheet: LandSheet; drafting: string[] }
  /** A failed command's text need not return to the composer if it is `inOutbox`, or the host has `restored` it. */
  | { type: 'result'; callId: number; error?: { text: string; inOutbox: boolean; restored?: boolean } };

export interface PanelOptions {
  /** What Enter does while a turn runs; Alt+Enter does the other. */
  enterWhileBusy: 'steer' | 'queue';
  /** Shown as `~` in paths. */
  userHome: string;
  place: 'tab' | 'sideBar';
  pinned?: boolean;
}

/** What was sent from the draft that moves on with the page, as a new thread's does when it starts. */
export type Carried = Pick<Draft, 'text' | 'images'>;

export type ToPanel =
  | ToAnyPage
  /** Starts afresh on a thread: after `ready`, and when a preview panel is reused. An `update` follows. */
  | { type: 'show'; threadId: string; draft: Draft; options: PanelOptions; carried?: Carried }
  | { type: 'options'; options: PanelOptions }
  /** `view` is left out when it has not changed. */
  | { type: 'update'; view?: ThreadView; turns: TurnsPatch }
  /** Every `attach` is answered by one of these two, since a message may be waiting for it. */
  | { type: 'attached'; threadId: string; path: string }
  | { type: 'notAttached'; threadId: string; error: string }
  | { type: 'files'; query: string; paths: string[] }
  | { type: 'skills'; skills: Skill[] }
  /** The page takes the focus from the box that held the keys while it loaded, and then gets those keys. */
  | { type: 'takeFocus' }
  | { type: 'earlyKeys'; text: string; enteredAt?: number }
  /** The draft has been changed in another page, or by a command. */
  | { type: 'draft'; threadId: string; changes: Partial<Draft> }
  | { type: 'details' }
  /** Said once, above the composer, where a notification would cover its buttons. */
  | { type: 'tip'; text: string }
  /** A side question with its answer, which are in no transcript. */
  | { type: 'aside'; question: string; answer: string }
  | { type: 'rewind'; threadId: string; preview: RewindPreview }
  /** Answers `loadImage`. */
  | { type: 'image'; turnId: string; itemId: string; index: number; url: string | null }
  | { type: 'reveal'; turnId: string; highlight?: string }
  /** Puts text in the composer, after whatever is there, and focuses it. */
  | { type: 'compose'; text: string; images?: string[] }
  /** Focuses what Codex is waiting for, else the composer. */
  | { type: 'attend' };

export type ToComparison = ToAnyPage | { type: 'comparison'; view: ComparisonView };

export type ToBoard =
  | ToAnyPage
  /** `view` and `lanes` are left out when they have not changed. */
  | {
      type: 'board';
      now: number;
      choices: BoardChoices;
      options: Omit<PanelOptions, 'place'>;
      view?: BoardView;
      lanes?: Lane[] | null;
    }
  /** The thread's draft has been changed in another page, or by a command. */
  | { type: 'draft'; threadId: string; text: string }
  /** Opens the form, or closes it once its tasks are stored. */
  | { type: 'taskForm'; form: TaskForm | null }
  /** Answers `describe`. */
  | { type: 'detail'; detail: TurnDetail };

/** What a page keeps with `setState`, so that the host can restore it after a reload. */
export type PageMemory = { threadId: string } | { threadIds: string[] } | BoardMemory;
/** The ticks are the page's own, and it reads them back itself. */
export type BoardMemory = Partial<BoardChoices> & { ticks?: [threadId: string, isTicked: boolean][] };
