/** A change to a waiting message that has been neither saved nor cancelled. */
export interface OpenEdit {
  messageId: string;
  before: string;
  text: string;
}

export interface Reply {
  text: string;
  /** False for one of the question's own options. */
  typed: boolean;
}

/** It names its question by id and words, because a request gets a new id when Codex repeats it after a reload. */
export interface OpenAnswer extends Reply {
  questionId: string;
  question: string;
}

/** Everything that has been typed for one thread, or in one input box, and not yet submitted. */
export interface Draft {
  /** The composer's text. */
  text: string;
  /** The files that go with it. */
  images: string[];
  edit: OpenEdit | null;
  /** Never the answer to a secret question. */
  answers: OpenAnswer[];
  /** The attempts of a thread that has not started. With none, there is one. */
  variants: ListedVariant[];
  /** Where it is to start, if that has been chosen on its page. */
  place: Place | null;
}

/** One of several attempts. With no text of its own, it takes the composer's. */
export interface ListedVariant {
  id: string;
  text: string;
  model?: string;
  effort?: string;
}

export interface Place {
  worktree: boolean;
  /** The branch to start from, in place of the current commit. */
  base?: string;
  currentFiles?: boolean;
  /** How many times a failed check or a conflict is to go to the thread by itself. */
  fix?: number;
  /** When it is to start, in the user's words, and the tasks that it is to come after. */
  when?: string;
  after?: { taskId: string; title: string }[];
  /** Fan Out's fork point. */
  afterTurnId?: string;
  beforeTurnId?: string;
}

export const NO_DRAFT: Draft = { text: '', images: [], edit: null, answers: [], variants: [], place: null };

export function isBlank({ text, images = [], edit, answers = [], variants = [], place }: Partial<Draft>): boolean {
  return !text && !edit && !place && images.length + answers.length + variants.length === 0;
}

/** The draft without the text that was sent. If the user has since changed its start, the whole draft stays. */
export function afterSending(draft: string, sent: string): string {
  return draft.startsWith(sent) ? draft.slice(sent.length).trimStart() : draft;
}
