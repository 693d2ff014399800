import { plural } from '../../base/words/plural';

/** Larger files are left out of a snapshot. */
export const MAX_FILE_MEGABYTES = 10;

/** Files that a store holds, exactly as they were on disk. */
export interface Tree {
  /** The name of the store. A repository and all its worktrees share one. */
  store: string;
  tree: string;
}

/** A checkout's tracked and untracked files at one moment. Paths are relative to `root`, with `/`. */
export interface Snapshot extends Tree {
  root: string;
  /** The commit that was checked out, or null before the first. */
  head: string | null;
  /** Left out for their size. */
  oversized: string[];
  /** Submodules and other repositories inside the checkout, whose files are left out. */
  nested: string[];
  at: number;
  /** Codex may have been writing already, so it can hold changes from the turn that follows. */
  approximate: boolean;
}

/** A file's mode and content, as Git names them. */
export interface Entry {
  mode: string;
  id: string;
}

export function sameEntry(a: Entry | null, b: Entry | null): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** Null stands for no file. */
export interface Change {
  path: string;
  before: Entry | null;
  after: Entry | null;
}

export interface CountedChange extends Change {
  /** Null for a binary file. */
  lines: { added: number; removed: number } | null;
  /** The path of `before`, where a renamed file is one change. */
  from?: string;
}

/** What a diff editor shows. */
export interface Difference {
  store: string;
  changes: CountedChange[];
  /** Files that cannot be compared for their size. */
  oversized: string[];
  approximate: boolean;
}

export const CONFLICT_REASONS = {
  overlap: 'changed in the same lines on both sides',
  unmergeable: 'changed on both sides, and not as text',
  deleted: 'deleted on one side and changed on the other',
  unsaved: 'has unsaved changes in an editor',
  obstructed: 'a file, link or folder is in its way',
  oversized: `over ${MAX_FILE_MEGABYTES} MB`,
  nested: 'a submodule or nested repository',
  ignored: 'ignored by Git, so it has to be copied by hand',
  unignored: 'may have been there before, ignored by Git',
  diskFull: 'the disk is full',
  unwritable: 'could not be written',
};

/** A change that was not made. The file was left as it was. */
export interface Conflict extends Change {
  reason: keyof typeof CONFLICT_REASONS;
  /** Changes to the same file that were to be made first, and that do not end where this one starts. */
  earlier?: Change[];
}

/** Whether trying again can get past a conflict. In a step that was cut off, any other is an edit that was made since. */
export function isTransient({ reason }: Pick<Conflict, 'reason'>): boolean {
  return reason === 'diskFull' || reason === 'unwritable' || reason === 'unsaved';
}

/** The changes that trying a conflict again has to make, in order. */
export function changesOf({ path, before, after, earlier = [] }: Omit<Conflict, 'reason'>): Change[] {
  return [...earlier, { path, before, after }];
}

/** "a, b, c and 4 more". */
export function someOf(names: string[], most = 5): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** The first few files, each with its reason. */
export function someConflicts(conflicts: Pick<Conflict, 'path' | 'reason'>[]): string {
  const named = conflicts.map(({ path, reason }) => `${path} (${CONFLICT_REASONS[reason]})`);
  return someOf(named, 3);
}

export function conflictsIn({ conflicts }: { conflicts: Pick<Conflict, 'path' | 'reason'>[] }): string {
  return `${plural(conflicts.length, 'conflict')}, left untouched: ${someConflicts(conflicts)}.`;
}
