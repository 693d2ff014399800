import { someOf } from './snapshot';

/** The files that a task and one other side have both changed. */
export interface Overlap {
  /** Another task, or with null the branch `target` or else the checkout that Keep writes to. */
  other: { id: string; title: string } | null;
  target?: string;
  files: string[];
  /** Those among them that would conflict: now, or once the other task has landed. */
  conflicts: string[];
}

/** What stands before the other side's name, and what after it. */
export function overlapWords({ files, conflicts }: Overlap): [string, string] {
  return conflicts.length > 0
    ? ['Conflicts with', `in ${someOf(conflicts, 3)}`]
    : ['Merges cleanly with', `in ${someOf(files, 3)}`];
}
