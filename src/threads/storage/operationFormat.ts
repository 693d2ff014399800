// What is stored of each operation on the user's files. As in `formats.ts`, every released version stays readable.

import * as z from 'zod/mini';
import { CONFLICT_REASONS } from '../../model/forks/snapshot';
import type { UndoStep as Step } from '../../model/forks/undoStep';
import type { Format } from './recordStore';

export const Entry = z.nullable(z.object({ mode: z.string(), id: z.string() }));
const reason = z.enum(Object.keys(CONFLICT_REASONS) as (keyof typeof CONFLICT_REASONS)[]);
const Change = z.object({ path: z.string(), before: Entry, after: Entry });
const Conflicts = z.array(z.extend(Change, { reason, earlier: z.optional(z.array(Change)) }));
/** Null if an earlier release made the worktree, which recorded only the files that it started with. */
export const InheritedChanges = z.nullable(
  z.array(z.extend(Change, { by: z.enum(['user', 'setUp']), isMixed: z.optional(z.boolean()) })),
);

const UndoStep = z.object({
  root: z.string(),
  at: z.number(),
  state: z.enum(['applying', 'applied', 'undoing']),
  before: z.string(),
  after: z.string(),
  conflicts: Conflicts,
  left: Conflicts,
});

const Position = z.object({ head: z.string(), index: z.string() });
const Unmerged = z.array(z.object({ path: z.string(), stages: z.array(Entry) }));
const HeadMove = z.object({
  reason: z.string(),
  from: Position,
  to: Position,
  unmerged: Unmerged,
  resolved: z.optional(Unmerged),
  merging: z.nullable(z.string()),
  outside: z.array(z.string()),
  large: z.array(Change),
});

const Keep = z.extend(UndoStep, {
  kind: z.literal('keep'),
  /** The task's files then, and the tree from which its changes counted. */
  tree: z.string(),
  base: z.string(),
  /** The source's turns that ended before this time have been replaced, by this Keep or an earlier one. */
  replacedUntil: z.number(),
});

const Update = z.extend(UndoStep, {
  kind: z.literal('update'),
  /** Null for an update of an earlier release, which changed only the files. */
  move: z.nullable(HeadMove),
  /** The task's commits that conflicted. Their changes are in the files, and the next Commit makes them again. */
  pending: z.array(z.string()),
  /** The files that it gave conflict markers. */
  marked: z.array(z.string()),
  /** The target's commit, if that held the task's work. */
  landedIn: z.nullable(z.string()),
  /** What the task has inherited after this update. It overrides the list on the task's record. */
  inherited: InheritedChanges,
  /** Set if it brought uncommitted changes: the checkout, its files, and what takes the place of the task's fork point. */
  brought: z.nullable(
    z.object({ root: z.string(), files: z.string(), base: z.string(), head: z.nullable(z.string()) }),
  ),
});

const Rewind = z.object({
  kind: z.literal('rewind'),
  conversation: z.enum(['revert', 'fork', 'stay']),
  turnIds: z.array(z.string()),
  keptTurnId: z.nullable(z.string()),
  wholeId: z.nullable(z.string()),
  root: z.string(),
  store: z.nullable(z.string()),
  step: z.nullable(UndoStep),
  givenUp: z.optional(z.array(z.string())),
  stage: z.enum(['making', 'made', 'undoing']),
});

/** Move to Worktree. Its step takes the thread's changes out of the checkout. */
const Move = z.extend(UndoStep, {
  kind: z.literal('move'),
  /** The thread's folder before, and where that is in the repository. */
  cwd: z.string(),
  subfolder: z.string(),
  /** What its sandbox could write besides. Null if it had another kind of access. */
  reach: z.nullable(
    z.object({ writableRoots: z.array(z.string()), excludeSlashTmp: z.boolean(), excludeTmpdirEnvVar: z.boolean() }),
  ),
  /** The files that the worktree was filled with: the task's fork point, and the thread's changes. */
  given: z.string(),
  /** The files that were copied, as the thread's changes could not be taken out of them. */
  mixed: z.array(z.string()),
});

/** A checkout following its branch in a landing, or in its Undo. It is on record only while it is under way. */
const Land = z.extend(UndoStep, { kind: z.literal('land'), store: z.string(), branch: z.string(), move: HeadMove });

/** Some of a thread's changes, which the user has taken out. */
const Drop = z.extend(UndoStep, {
  kind: z.literal('drop'),
  /** By which a note to the thread names it. */
  id: z.string(),
  store: z.string(),
  files: z.array(z.string()),
  /** The start of its diff, if it is only a part of one file's changes. */
  hunk: z.optional(z.string()),
  /** As in `Unstaging`. */
  index: z.array(Change),
  onlyStaged: z.string(),
  /** Unlike other operations, it stays in the log, since the thread may have to be told of its Undo. */
  isUndone: z.optional(z.boolean()),
});

export const Operation = z.discriminatedUnion('kind', [Keep, Update, Land, Move, Rewind, Drop]);
export type Operation = z.infer<typeof Operation>;
export type Kind = Operation['kind'];
export type OperationOf<K extends Kind> = Extract<Operation, { kind: K }>;
export type DropStep = OperationOf<'drop'>;
export type KeepStep = OperationOf<'keep'>;
export type LandStep = OperationOf<'land'>;
export type MoveStep = OperationOf<'move'>;
export type UpdateStep = OperationOf<'update'>;

export function operationsIn<K extends Kind>(all: Operation[], kind: K): OperationOf<K>[] {
  return all.filter((each): each is OperationOf<K> => each.kind === kind);
}

/** What it does to the files. A rewind can leave them alone. */
export const stepOf = (operation: Operation): Step | null => (operation.kind === 'rewind' ? operation.step : operation);

const OperationLog = z.object({
  /** The id of a task, of a thread for its rewinds and the drops in a folder that it shares, or of a repository for its landings. */
  owner: z.string(),
  /** Those that have not been undone, oldest first. */
  operations: z.array(Operation),
});
export type OperationLog = z.infer<typeof OperationLog>;

/** Version 1 had only a thread's rewinds, which is why the folder has their name. */
function fromRewinds(older: unknown): unknown {
  const { threadId, rewinds } = z.object({ threadId: z.string(), rewinds: z.array(z.looseObject({})) }).parse(older);
  return { owner: threadId, operations: rewinds.map((rewind) => ({ ...rewind, kind: 'rewind' })) };
}

export const OPERATIONS: Format<OperationLog> = {
  noun: 'log of operations',
  folder: 'rewinds',
  upgrades: [fromRewinds, (withNoDrops) => withNoDrops],
  schema: OperationLog,
};
