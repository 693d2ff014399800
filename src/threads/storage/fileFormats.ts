// What is stored of snapshots, worktrees and their tasks. As in `formats.ts`, every released version stays readable.

import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { FIX_STOPS } from '../../model/forks/fixing';
import type { Job } from '../../model/forks/job';
import { Entry, InheritedChanges, Operation } from './operationFormat';
import type { Format } from './recordStore';

const Snapshot = z.object({
  store: z.string(),
  tree: z.string(),
  root: z.string(),
  head: z.nullable(z.string()),
  oversized: z.array(z.string()),
  nested: z.array(z.string()),
  at: z.number(),
  approximate: z.boolean(),
});

/** What was seen of a turn's commands. */
const Conduct = z.object({
  /** The folders that its sandbox could write, or null for any. */
  reach: z.nullable(z.array(z.string())),
  /** By item, when it ran. Null if the turn was not seen live. */
  ran: z.nullable(z.record(z.string(), z.object({ from: z.nullable(z.number()), to: z.nullable(z.number()) }))),
});
export type Conduct = z.infer<typeof Conduct>;

/**
 * A turn's snapshots. They are stored by turn id, which forks share with their source. Version 1 had none of the
 * optional fields.
 */
const TurnFiles = z.object({
  turnId: z.string(),
  /** The thread that ran it. */
  threadId: z.optional(z.string()),
  start: z.nullable(Snapshot),
  end: z.nullable(Snapshot),
  conduct: z.optional(Conduct),
  /** When each file that differs between the snapshots was last written. */
  changedAt: z.optional(z.array(z.tuple([z.string(), z.number()]))),
  /** What the user saved meanwhile, oldest first. */
  saves: z.optional(
    z.array(z.object({ path: z.string(), at: z.number(), before: z.optional(Entry), after: z.optional(Entry) })),
  ),
});
export type TurnFiles = z.infer<typeof TurnFiles>;
export const TURN_FILES: Format<TurnFiles> = {
  noun: 'record of snapshots',
  folder: 'turn-files',
  upgrades: [(older) => older],
  schema: TurnFiles,
};

/** The change times of the file that an unbroken run of saves began with (0 if it was empty), and of the one it left. */
const Edits = z.object({ over: z.number(), left: z.number() });
const SavedFiles = z.object({
  root: z.string(),
  saves: z.array(z.object({ file: z.string(), at: z.number(), edits: z.optional(Edits) })),
});
export type SavedFiles = z.infer<typeof SavedFiles>;
/** One record for each checkout, with each file's last save in an editor, oldest first. */
export const SAVED_FILES: Format<SavedFiles> = { noun: 'list of saved files', folder: 'saves', schema: SavedFiles };

const UnsavedFiles = z.object({
  id: z.string(),
  host: z.string(),
  pid: z.number(),
  /** When the window last said so. */
  at: z.number(),
  files: z.array(z.string()),
});
export type UnsavedFiles = z.infer<typeof UnsavedFiles>;
/** One record for each window, for as long as that window has unsaved files. */
export const UNSAVED_FILES: Format<UnsavedFiles> = {
  noun: 'list of unsaved files',
  folder: 'unsaved',
  schema: UnsavedFiles,
};

const ForkV1 = z.looseObject({
  sourceRoot: z.string(),
  base: z.looseObject({ tree: z.string() }),
  kept: z.nullable(
    z.object({ tree: z.string(), before: z.string(), after: z.string(), whole: z.boolean(), at: z.number() }),
  ),
});

/**
 * Version 1 had only the last Keep. If that was not `whole`, it did not say which files were missing, so it becomes
 * an unfinished one of which nothing counts as landed. It can still be undone.
 */
function listKeeps(older: unknown): unknown {
  const { kept, ...fork } = ForkV1.parse(older);
  if (!kept) return { ...fork, keeps: [] };
  const { whole, ...step } = kept;
  const landed = whole ? { state: 'applied' } : { state: 'applying', tree: fork.base.tree };
  return { ...fork, keeps: [{ ...step, ...landed, root: fork.sourceRoot, conflicts: [], left: [], replacedUntil: 0 }] };
}

/** Version 2 had only forks, which could not be updated or committed. */
function addTaskFields(older: unknown): unknown {
  const fork = z.looseObject({ base: z.looseObject({ tree: z.string() }) }).parse(older);
  return { ...fork, shared: fork.base.tree, group: null, updates: [], commit: null };
}

/** Stored before a worktree is made, until its fork has a record. `window` is the id of the process that makes it. */
const WorktreeIntent = z.object({
  worktree: z.object({ repository: z.string(), folder: z.string(), branch: z.string(), commit: z.string() }),
  window: z.number(),
  /** For a worktree that is made ahead of its prompt, the checkout that it comes from. Version 2 added it. */
  spareOf: z.optional(z.string()),
});
export type WorktreeIntent = z.infer<typeof WorktreeIntent>;
export const WORKTREE_INTENT: Format<WorktreeIntent> = {
  noun: 'record of an unfinished fork',
  folder: 'worktree-intents',
  upgrades: [(older) => older],
  schema: WorktreeIntent,
};

/** What Restore needs besides the files. */
const Removal = z.object({
  /** The one that was checked out. Null for a detached HEAD. */
  branch: z.nullable(z.string()),
  /** False if none could be taken, as on a full disk. The files are then those of the commit and of the remains. */
  snapshot: z.boolean(),
  /** Files of its commit, and ignored ones that it was given, that were no longer there. */
  deleted: z.array(z.string()),
  /** The permissions of its private files and folders. */
  modes: z.record(z.string(), z.number()),
});

/** Version 3 kept nothing for Restore, and had no conflicts for ignored files, which an older release cannot read. */
const allowRestoring = (older: unknown): unknown => older;

const Steps = z.array(z.looseObject({}));
const TaskV4 = z.looseObject({
  worktree: z.looseObject({ folder: z.string() }),
  base: z.looseObject({ tree: z.string() }),
  keeps: Steps,
  updates: z.array(
    z.looseObject({
      from: z.string(),
      head: z.nullable(z.string()),
      base: z.string(),
      shared: z.string(),
      keeps: Steps,
    }),
  ),
});

/** Version 4 had no id and no target, kept its own Keeps and updates, and did not move the branch in an update. */
function standOnGit(older: unknown): unknown {
  const { keeps, updates, ...task } = TaskV4.parse(older);
  const unlogged: unknown[] = [];
  let base = task.base.tree;
  for (const { from, head, base: next, shared, keeps: earlier, ...step } of updates) {
    const brought = { root: from, files: shared, base: next, head };
    unlogged.push(...earlier.map((keep) => ({ ...keep, kind: 'keep', base })));
    unlogged.push({ ...step, kind: 'update', move: null, pending: [], landedIn: null, inherited: null, brought });
    base = next;
  }
  unlogged.push(...keeps.map((keep) => ({ ...keep, kind: 'keep', base })));
  const id = createHash('sha256').update(task.worktree.folder).digest('hex').slice(0, 12);
  return { ...task, id, target: null, inherited: null, unlogged };
}

const Fixing = z.object({
  most: z.number(),
  workspace: z.string(),
  tries: z.number(),
  stopped: z.nullable(z.enum(FIX_STOPS)),
  turnId: z.nullable(z.string()),
  landingId: z.nullable(z.string()),
  files: z.nullable(z.string()),
  sent: z.nullable(z.object({ id: z.string(), pid: z.nullable(z.number()) })),
});

const Stack = z.object({
  /** The tasks that it comes after and that had not landed at its last update, each with the tree of its files then. */
  after: z.array(z.object({ id: z.string(), files: z.string() })),
  /** The commits with those tasks' work that its branch has stood on, oldest first. */
  footings: z.array(z.string()),
  /** It was made from the user's own files for its set-up, and has yet to be given the rest. */
  isDue: z.boolean(),
});
export type Stack = z.infer<typeof Stack>;

const Task = z.object({
  /** It stays with the task when another thread takes the worktree over. */
  id: z.string(),
  threadId: z.string(),
  /** `branch` and `commit` are those that it was made with. Git says where it is now. */
  worktree: z.object({ repository: z.string(), folder: z.string(), branch: z.string(), commit: z.string() }),
  /** The branch that its work is meant for. Null until that is known. */
  target: z.nullable(z.string()),
  /** The checkout that it was forked from. */
  sourceRoot: z.string(),
  /** Its fork point: the files that it started with, and what its set-up did to them. */
  base: Snapshot,
  /** The files that it started with, before its set-up. Null if it started from another branch. */
  shared: z.nullable(z.string()),
  inherited: InheritedChanges,
  /** The operations of an earlier release. They count until the task has a log. */
  unlogged: z.optional(z.array(Operation)),
  /** An id that is shared by attempts which were started together, of which only one will land. */
  group: z.nullable(z.string()),
  /** The last one that Commit made. Once the worktree is removed, it is set only if all the work was committed. */
  commit: z.nullable(z.string()),
  /** The last `commit` from before a removal, which can unset that. */
  earlierCommit: z.optional(z.string()),
  /** A commit that has begun. `window` is the id of the process that runs Git, or null if that closed meanwhile. */
  committing: z.optional(
    z.object({ window: z.nullable(z.number()), at: z.number(), head: z.nullable(z.string()), parent: z.string() }),
  ),
  /** Set if a failed check or a conflict goes to the thread by itself. */
  fixing: z.optional(Fixing),
  /** Set if it started on work that nobody had reviewed. Version 7 added it. */
  stack: z.optional(Stack),
  /** Its own for life. A task from before version 6 has none until `Ports` is asked. */
  port: z.optional(z.number()),
  /** What the inherited turns had spent. Only a fork has any. */
  inheritedTokens: z.number(),
  /** The files as they were when the worktree was removed. `unlisted` ones were there, but not in the snapshot. `base` is the tree from which Keep counted then. */
  last: z.nullable(
    z.extend(Snapshot, { unlisted: z.array(z.string()), removal: z.optional(Removal), base: z.optional(z.string()) }),
  ),
});
export type Task = z.infer<typeof Task>;
export const TASK: Format<Task> = {
  noun: 'record of a task',
  folder: 'worktree-forks',
  upgrades: [listKeeps, addTaskFields, allowRestoring, standOnGit, (older) => older, (older) => older],
  schema: Task,
};

export const JobEnd = z.discriminatedUnion('type', [
  z.object({ type: z.literal('exited'), exitCode: z.number() }),
  z.object({ type: z.literal('timedOut'), seconds: z.number() }),
  z.object({ type: z.literal('cancelled') }),
  z.object({ type: z.literal('broken'), cause: z.string() }),
]);

const JobStage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('asking'),
    offer: z.object({
      setup: z.string(),
      cleanup: z.string(),
      check: z.string(),
      lockfile: z.nullable(z.string()),
      unseen: z.optional(z.object({ files: z.array(z.string()), patch: z.string(), key: z.string() })),
    }),
  }),
  z.object({ type: z.literal('waiting') }),
  z.object({ type: z.literal('running'), pid: z.number() }),
  JobEnd,
]);

/** A thread has at most one of each kind. */
export const JOB: Format<Job> = {
  noun: "record of a script's run",
  folder: 'jobs',
  // The version is raised so that an older release leaves the job alone. It would take consent to an offer's `unseen`
  // changes for consent to the script's text. Version 3 adds only optional fields, version 4 the app, and version 5
  // the early set-up.
  upgrades: [(older) => older, (older) => older, (older) => older, (older) => older],
  schema: z.object({
    id: z.string(),
    kind: z.enum(['setup', 'check', 'app', 'early']),
    threadId: z.string(),
    workspace: z.string(),
    script: z.string(),
    cwd: z.string(),
    seconds: z.number(),
    at: z.number(),
    endedAt: z.optional(z.number()),
    stage: JobStage,
    output: z.string(),
    ranOn: z.nullable(
      z.object({ tree: z.string(), sandboxed: z.boolean(), network: z.optional(z.enum(['none', 'loopback', 'all'])) }),
    ),
    blamesCode: z.optional(z.boolean()),
    saved: z.optional(z.array(z.string())),
  }),
};

const ScriptChoices = z.object({
  /** Whether a script may run, by the hash of its text. */
  answers: z.record(z.string(), z.boolean()),
  /** By the project's folder in the repository. Only older releases read `setting` and `seconds`. */
  checks: z.record(z.string(), z.object({ typed: z.string(), setting: z.string(), seconds: z.number() })),
});
export type ScriptChoices = z.infer<typeof ScriptChoices>;
/** One record for each repository. */
export const SCRIPT_CHOICES: Format<ScriptChoices> = {
  noun: "choice of a repository's scripts",
  folder: 'script-choices',
  schema: ScriptChoices,
};
