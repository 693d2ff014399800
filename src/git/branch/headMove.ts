// Git's side of moving a checkout to another commit. Each part looks first, so that it can be made again after a kill.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { HeadMove, Position, Unmerged } from '../../model/forks/branch';
import type { Change } from '../../model/forks/snapshot';
import { obstacleTo, removeFile } from '../disk';
import { fieldList, fields, type Git, type GitCall } from '../git';
import { withScratchIndex } from '../scratchIndex';
import { withCheckedOut } from '../store/checkedOut';
import { nameIn, SUBMODULE } from '../submodules';
import { entryOf, type IndexEntry, setEntries, treeDiff } from '../treeDiff';
import { entriesOf } from '../uncommitted';
import { copyIndex, indexStamp, replaceIndex } from './realIndex';
import { headOf } from './status';

export type Direction = 'forward' | 'back';

/** By path, the flags with which the index hides files from Git. */
export async function hiddenIn(git: Git, cwd: string): Promise<Map<string, string[]>> {
  const marks = fields(await git.bytes(['ls-files', '-z', '-v'], { cwd })).filter((line) => /^[a-zS]/.test(line));
  const flagsOf = (line: string): string[] => [
    ...(/^[Ss]/.test(line) ? ['--skip-worktree'] : []),
    ...(/^[a-z]/.test(line) ? ['--assume-unchanged'] : []),
  ];
  return new Map(marks.map((line) => [line.slice(2), flagsOf(line)]));
}

/** The paths that are no longer to be unmerged get what `tree` has, and those that are to be get their stages. */
async function conflictEntries(
  git: Git,
  cwd: string,
  tree: string,
  closed: Unmerged[],
  opened: Unmerged[],
): Promise<IndexEntry[]> {
  const entries = closed.map((each): IndexEntry => [each.path, null]);
  const names = new Set(closed.map((each) => each.path));
  // A command line could not hold every list of paths.
  for (const line of names.size > 0 ? fields(await git.bytes(['ls-tree', '-r', '-z', tree], { cwd })) : []) {
    const [mode, , id] = line.split(/[ \t]/, 3);
    if (names.has(nameIn(line))) entries.push([nameIn(line), entryOf(mode, id)]);
  }
  for (const { path: name, stages } of opened)
    entries.push([name, null], ...stages.flatMap((entry, at): IndexEntry[] => (entry ? [[name, entry, at + 1]] : [])));
  return entries;
}

/** `anyId` is as for `setEntries`, and the files `outside` are to be hidden as by a sparse checkout. */
export async function changeIndex(
  git: Git,
  cwd: string,
  gitFolder: string,
  entries: IndexEntry[],
  anyId: string,
  outside: string[] = [],
): Promise<void> {
  if (entries.length === 0) return;
  const make = async (call: GitCall, _folder: string, index: string): Promise<boolean> => {
    const stamp = await indexStamp(gitFolder);
    await copyIndex(path.join(gitFolder, 'index'), index);
    const [hidden] = await Promise.all([hiddenIn(git, cwd), setEntries(git, call, entries, anyId)]);
    for (const name of outside) hidden.set(name, ['--skip-worktree']);
    const staged = new Map(entries.map(([name, entry, stage]) => [name, entry && !stage]));
    for (const flag of ['--skip-worktree', '--assume-unchanged']) {
      const names = [...hidden].flatMap(([name, flags]) => (staged.get(name) && flags.includes(flag) ? name : []));
      if (names.length > 0)
        await git.bytes(['update-index', flag, '-z', '--stdin'], { ...call, input: fieldList(names) });
    }
    return replaceIndex(gitFolder, index, stamp);
  };
  while (!(await withScratchIndex({ cwd }, make, gitFolder)));
}

/** Git collects a staged state that nothing names, after a fortnight by default. */
async function stagedAt(git: Git, cwd: string, { head, index }: Position): Promise<string> {
  return index === head
    ? head
    : ((await git.ask(['rev-parse', '--quiet', '--verify', `${index}^{tree}`], { cwd })) ?? head);
}

/** Each is replaced whole, and only while it is as `before` has it. */
async function moveLargeFiles(git: Git, cwd: string, gitFolder: string, changes: Change[]): Promise<void> {
  if (changes.length === 0) return;
  const now = await entriesOf(
    git,
    cwd,
    changes.map((change) => change.path),
  );
  const due = changes.filter(({ path: name, before }) => now.get(name)?.id === before?.id);
  for (const { path: name, before, after } of due) if (before && !after) await removeFile(cwd, name);
  const files = due.flatMap(({ path: name, after }): IndexEntry[] => (after ? [[name, after]] : []));
  if (files.length === 0) return;
  // A rename cannot cross file systems.
  const isSameDisk = (await fs.stat(gitFolder)).dev === (await fs.stat(cwd)).dev;
  const entries = files.map(([name, entry]): [string, typeof entry] => [name, entry]);
  await withCheckedOut(
    git,
    { cwd, isOnline: true },
    entries,
    isSameDisk ? gitFolder : path.dirname(cwd),
    async (folder) => {
      for (const [name] of files) {
        if (await obstacleTo(cwd, name)) throw new Error(`A file is in the way of ${name}.`);
        await fs.mkdir(path.dirname(path.join(cwd, name)), { recursive: true });
        await fs.rename(path.join(folder, name), path.join(cwd, name));
      }
    },
  );
}

/** Git takes a submodule with no folder for deleted, and leaves one that has files. */
async function moveSubmoduleFolders(cwd: string, changes: Change[], outside: string[]): Promise<void> {
  for (const { path: name, before, after } of changes) {
    if (after?.mode === SUBMODULE && !(await obstacleTo(cwd, name)) && !outside.includes(name))
      await fs.mkdir(path.join(cwd, name), { recursive: true }).catch(() => {});
    else if (before?.mode === SUBMODULE) await fs.rmdir(path.join(cwd, name)).catch(() => {});
  }
}

/**
 * Moves the branch, by compare and swap, then the index, and then the large files. Once the branch has gone elsewhere,
 * as by a commit after a kill, it and the index are the user's, and only the files are moved.
 */
export async function moveHead(git: Git, cwd: string, move: HeadMove, direction: Direction): Promise<void> {
  const isForward = direction === 'forward';
  const ends = [
    { ...move.from, unmerged: move.resolved ?? [] },
    { ...move.to, unmerged: move.unmerged },
  ] as const;
  const [from, to] = isForward ? ends : [ends[1], ends[0]];
  const [{ commit, gitFolder }, was, staged] = await Promise.all([
    headOf(git, cwd),
    stagedAt(git, cwd, from),
    stagedAt(git, cwd, to),
  ]);
  if (commit === from.head || commit === to.head) {
    const reason = isForward ? move.reason : `reset: moving to ${to.head}`;
    const [changes, conflicts] = await Promise.all([
      treeDiff(git, { cwd }, was, staged),
      conflictEntries(git, cwd, staged, from.unmerged, to.unmerged),
    ]);
    if (commit !== to.head) await git.bytes(['update-ref', '-m', reason, 'HEAD', to.head, from.head], { cwd });
    const entries = changes.map(({ path: name, after }): IndexEntry => [name, after]);
    await changeIndex(git, cwd, gitFolder, [...entries, ...conflicts], move.to.head, move.outside);
    const mergeHead = path.join(gitFolder, 'MERGE_HEAD');
    if (move.merging)
      await (isForward ? fs.writeFile(mergeHead, `${move.merging}\n`) : fs.rm(mergeHead, { force: true }));
    await moveSubmoduleFolders(cwd, changes, move.outside);
  }
  const large = move.large.map((each) => (isForward ? each : { ...each, before: each.after, after: each.before }));
  await moveLargeFiles(git, cwd, gitFolder, large);
}

/** Without this, every later status reads the files that were written again. Another Git may have the index locked. */
export async function refreshIndex(git: Git, cwd: string): Promise<void> {
  await git.bytes(['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'], { cwd }).catch(() => {});
}
