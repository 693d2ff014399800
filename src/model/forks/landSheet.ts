/** What the user agrees to with Land. */
export interface LandSheet {
  /** Such as "Land 3 tasks on main?" */
  question: string;
  /** What must be read before anything else, such as that the target is behind its upstream. */
  warnings: string[];
  /** How the tasks will be checked. */
  terms: string[];
  tasks: SheetTask[];
  /** The tasks that were chosen and cannot be landed. */
  refused: { threadId: string; reason: string }[];
}

export interface SheetTask {
  threadId: string;
  title: string;
  /** Such as "2 files". */
  facts: string;
  hasPassed: boolean;
  /** That it has not passed its check, and what is left out or mixed in. */
  doubts: string[];
  /** Null if its own commits hold all its work. */
  message: string | null;
}

/** The key of the draft that holds what the user has typed as a task's commit message, for Commit and Land alike. */
export const messageKey = (threadId: string): string => `commit-${threadId}`;

/** For a caller with no screen. */
export function sheetWords({ warnings, terms, tasks, refused }: LandSheet): string {
  const each = tasks.map(({ title, facts, message, doubts }) =>
    [`“${title}”: ${facts}.`, message ?? [], doubts].flat().join('\n'),
  );
  return [...warnings, ...each, ...refused.map(({ reason }) => reason), ...terms].join('\n\n');
}
