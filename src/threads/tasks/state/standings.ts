// Asks Git where a task stands. It writes only objects in a folder of our own, and a new target's name on the task's record.

import path from 'node:path';
import { exists } from '../../../base/disk/userPath';
import { hasMarkers, openConflictsIn } from '../../../git/branch/conflicts';
import { gaveCommits, holds } from '../../../git/branch/landed';
import { type Staged, type Unstaged, withStaged } from '../../../git/branch/staging';
import { type Head, headOf, type StatusLine, statusLines } from '../../../git/branch/status';
import { baseWith, findTarget, footingUnder, guessTarget, isAncestor, type Target } from '../../../git/branch/target';
import { draftCommit, mergeCommits, mergeSince } from '../../../git/branch/treeMerge';
import { statOf } from '../../../git/disk';
import type { Git, GitCall } from '../../../git/git';
import { changedLargeFiles } from '../../../git/store/largeFiles';
import { treeDiff, withRenames } from '../../../git/treeDiff';
import { BRANCHES } from '../../../git/worktree';
import type { Place } from '../../../model/forks/branch';
import type { CountedChange } from '../../../model/forks/snapshot';
import { usersCheckout } from '../../changes/lineage';
import type { Operations } from '../../changes/operations';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import { inheritedBy } from '../branch/inherited';
import { mergedInto } from './pullTip';

/** A standing and the work under it name objects of ours, which are pruned once they are a quarter of an hour old. */
const LASTS_MS = 360_000;
/** More new content than this is probably a data folder that nobody has ignored. */
const MAX_NEW_BYTES = 2 * 1024 ** 3;

/** What can be read of a task at once. */
export interface Reading extends Unstaged {
  /** The user's own checkout, in which Git merges, so that only their attributes and merge drivers apply. */
  checkout: string;
  /** Null in a repository with no branch. */
  target: Target | null;
}

/** How a task's branch relates to its target. */
export interface Relation {
  /** The commit from which its work counts. */
  base: string;
  /** That commit has the work of tasks that it comes after. */
  isOnFooting: boolean;
  /** The commits of `target.onto` that it lacks, its own, and those among its own that no remote has. */
  behind: number;
  commits: number;
  unpushed: number;
}

/** The ids of its trees and files can be read with `trial`. */
export interface Standing extends Reading, Relation, Staged {
  trial: GitCall;
  /** Its work: all that it has beyond `base`, committed or not. */
  changes: CountedChange[];
  /** The same, with a renamed file as one. */
  shown: CountedChange[];
  /** A commit that has all of that. */
  draft: string;
  place: Place;
  /** Set if it has landed because its pull request was merged, into this branch. */
  mergedInto?: string;
  /** The files in which it would conflict with `target.onto`. */
  clashes: string[];
  /** The files with a conflict that nobody has resolved. */
  conflicts: string[];
}

interface Parts {
  git: Git;
  operations: Operations;
  records: FileRecords;
  snapshots: Snapshots;
}

/** What follows from a task's files and its base, wherever its target is. */
type Work = Staged & Pick<Standing, 'trial' | 'changes' | 'shown' | 'draft' | 'conflicts'>;

/** By task, the last answer with a stamp of all that it was worked out from. */
type Answers<T> = Map<string, { stamp: string; at: number; answer: Promise<T> }>;

function remembered<T>(answers: Answers<T>, id: string, from: unknown[], make: () => Promise<T>): Promise<T> {
  const stamp = JSON.stringify(from);
  const known = answers.get(id);
  if (known?.stamp === stamp && Date.now() - known.at < LASTS_MS) return known.answer;
  const answer = make();
  answers.set(id, { stamp, at: Date.now(), answer });
  answer.catch(() => answers.delete(id));
  return answer;
}

export class Standings {
  private readonly works: Answers<Work> = new Map();
  private readonly known: Answers<Standing> = new Map();

  constructor(private readonly parts: Parts) {}

  /** The target of a task, which need not have its worktree. */
  async targetOf(task: Task): Promise<Pick<Reading, 'checkout' | 'target'>> {
    const { git, records } = this.parts;
    const checkout = await usersCheckout(records.tasks, task.sourceRoot, task.worktree.repository);
    const cwd = (await exists(checkout, 'folder')) ? checkout : task.worktree.repository;
    const isTask = (name: string): boolean => name.startsWith(BRANCHES);
    const name = task.target ?? (await guessTarget(git, cwd, task.worktree.commit, isTask));
    const target = await findTarget(git, cwd, name);
    // Left unrecorded, a guess would follow the checkout to whichever branch that is on.
    if (target && target.name !== task.target)
      await records.tasks
        .update(task.threadId, (now) => (now ? { ...now, target: target.name } : undefined))
        .catch(() => {});
    return { checkout: cwd, target };
  }

  async read(task: Task): Promise<Reading> {
    const { git } = this.parts;
    const { folder } = task.worktree;
    // Without the worktree's `.git` file, Git would answer for whichever repository holds the folder.
    if (!(await exists(path.join(folder, '.git'), 'file'))) throw new Error(`The task's worktree, ${folder}, is gone.`);
    const [head, lines, aim, inherited, changed] = await Promise.all([
      headOf(git, folder),
      statusLines(git, folder, 'dirty'),
      this.targetOf(task),
      inheritedBy(this.parts, task),
      changedLargeFiles(folder, task.base.oversized),
    ]);
    const givenLarge = task.base.oversized.filter((name) => !changed.includes(name));
    return { ...aim, head, lines, inherited, givenLarge, parent: head.commit };
  }

  async relationOf(task: Task, { head, target }: Reading): Promise<Relation> {
    const { git } = this.parts;
    const cwd = task.worktree.folder;
    const count = async (tip: string, ...not: string[]): Promise<number> =>
      not.includes(tip) ? 0 : Number(await git.text(['rev-list', '--count', tip, '--not', ...not, '--'], { cwd }));
    const isAtTip = target?.onto.commit === head.commit;
    const common = isAtTip ? head.commit : target && (await baseWith(git, cwd, target, head.commit, head.merging));
    // A task that began before the repository's first commit has none in common with its target.
    const start = common ?? task.worktree.commit;
    const footing = await footingUnder(git, cwd, head.commit, start, task.stack?.footings ?? []);
    const base = footing ?? start;
    const [behind, commits, unpushed] = await Promise.all([
      target ? count(target.onto.commit, head.commit, ...(head.merging ? [head.merging] : [])) : 0,
      count(head.commit, base),
      count(head.commit, base, '--remotes'),
    ]);
    return { base, isOnFooting: footing !== null, behind, commits, unpushed };
  }

  /** As the files and the refs are now. Only a `git status` and a few refs are read if nothing has changed. */
  async of(task: Task): Promise<Standing> {
    const reading = await this.read(task);
    const [relation, files] = await Promise.all([
      this.relationOf(task, reading),
      stampOf(task.worktree.folder, reading.lines),
    ]);
    const ofWork = [
      { ...reading, target: null },
      relation.base,
      files,
      this.parts.operations.of(task, 'update').at(-1)?.at,
    ];
    const pull = this.parts.records.pulls.get(task.id)?.facts?.state;
    return remembered(this.known, task.id, [ofWork, reading.target, relation, pull], async () => {
      const work = await remembered(this.works, task.id, ofWork, () => this.workOf(task, reading, relation.base));
      return this.judge(task, { ...reading, ...relation, ...work });
    });
  }

  /** The files with a conflict that nobody has resolved, of Git's or of an update's. */
  async conflictsOf(task: Task, lines: StatusLine[]): Promise<string[]> {
    const { git, operations } = this.parts;
    const { folder } = task.worktree;
    const { move, marked = [] } = operations.of(task, 'update').at(-1) ?? {};
    const unmarked = move?.unmerged.map((each) => each.path).filter((name) => !marked.includes(name));
    const open = new Set(await openConflictsIn(git, folder, lines, unmarked));
    for (const name of marked) if (await hasMarkers(folder, name)) open.add(name);
    return [...open].sort();
  }

  private async workOf(task: Task, reading: Reading, base: string): Promise<Work> {
    const { git, snapshots } = this.parts;
    const { head, lines, checkout } = reading;
    const store = snapshots.store(task.base.store);
    const env = await store.trialObjects(task.worktree.repository);
    const trial = { cwd: checkout, env };
    const staged = await withStaged(git, store, { cwd: task.worktree.folder, env }, reading, async (found) => found);
    const parents = [head.commit, ...(head.merging ? [head.merging] : [])];
    const [changes, draft, conflicts] = await Promise.all([
      treeDiff(git, trial, base, staged.work, true),
      staged.work === head.tree && !head.merging ? head.commit : draftCommit(git, trial, staged.work, parents),
      this.conflictsOf(task, lines),
    ]);
    const shown = await withRenames(git, trial, [base, staged.work], changes);
    return { ...staged, trial, changes, shown, draft, conflicts };
  }

  private async judge(task: Task, known: Reading & Relation & Work): Promise<Standing> {
    const { git } = this.parts;
    const { head, target, checkout, trial, changes, draft } = known;
    const isClean = draft === head.commit;
    const facts = { ...known, clashes: [] };
    const into =
      isClean &&
      !head.underWay &&
      (await mergedInto(git, checkout, this.parts.records.pulls.get(task.id), head.commit));
    if (into) return { ...facts, place: 'landed', mergedInto: into };
    if (changes.length === 0)
      return { ...facts, place: (await this.hasGiven(task, head, target, trial)) ? 'landed' : 'empty' };
    const here = !isClean ? 'uncommitted' : known.unpushed === 0 ? 'pushed' : 'committed';
    if (!target || (known.behind === 0 && !target.upstream)) return { ...facts, place: here };
    let merged = await mergeCommits(git, trial, target.onto.commit, draft);
    // Once the tasks below have landed, Git would take a change to their lines for a conflict with them.
    if (known.isOnFooting && merged.conflicts.length > 0) {
      const own = await mergeSince(git, trial, known.base, target.onto.commit, draft);
      if (own.conflicts.length < merged.conflicts.length) merged = own;
    }
    const diverged = target.upstream && target.upstream !== target.onto ? target.upstream : null;
    const isHeld =
      (await holds(git, trial, target.onto.commit, draft, merged)) ||
      (diverged && (await holds(git, trial, diverged.commit, draft)));
    return isHeld && !head.underWay
      ? { ...facts, place: 'landed' }
      : { ...facts, place: here, clashes: merged.conflicts.map((each) => each.path) };
  }

  /** Whether a task with no work has none because the target took it. */
  private async hasGiven(task: Task, head: Head, target: Target | null, trial: GitCall): Promise<boolean> {
    const { git, operations } = this.parts;
    if (!target || !head.branch) return false;
    const landedIn = operations.of(task, 'update').findLast((update) => update.landedIn)?.landedIn;
    for (const { commit } of new Set([target.onto, target.upstream ?? target.onto])) {
      if (landedIn && (await isAncestor(git, trial.cwd, landedIn, commit).catch(() => false))) return true;
      if (await gaveCommits(git, trial, head.branch, commit)) return true;
    }
    return false;
  }
}

/** `git status` says that a file has changed, but not that it has changed again. */
async function stampOf(root: string, lines: StatusLine[]): Promise<string[]> {
  const stats = await Promise.all(lines.map((line) => statOf(root, line.path)));
  if (stats.reduce((bytes, each) => bytes + (each?.size ?? 0), 0) > MAX_NEW_BYTES)
    throw new Error(`${root} has over 2 GB of uncommitted files that Git does not ignore.`);
  // A submodule's folder does not change with its commit.
  const moment = (at: number): number =>
    lines[at]?.isRepository && lines[at].kind !== 'untracked' ? Math.random() : 0;
  return stats.map((each, at) => `${each?.ino} ${each?.size} ${each?.ctimeMs} ${moment(at)}`);
}
