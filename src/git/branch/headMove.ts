// Git's side of moving a checkout to another commit. Each part looks first, so that it can be made again after a kill.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { HeadMove, Position } from '../../model/forks/branch';
import type { Change } from '../../model/forks/snapshot';
import { obstacleTo, removeFile } from '../disk';
import { fieldList, fields, type Git } from '../git';
import { withScratchIndex } from '../scratchIndex';
import { withCheckedOut } from '../store/checkedOut';
import { SUBMODULE } from '../submodules';
import { type IndexEntry, setEntries, treeDiff } from '../treeDiff';
import { entriesOf } from '../uncommitted';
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

/** The new index is made aside, so that Git's lock is held only for a rename, and a kill leaves none behind. */
async function changeIndex(
  git: Git,
  cwd: string,
  gitFolder: string,
  entries: IndexEntry[],
  move: HeadMove,
): Promise<void> {
  if (entries.length === 0) return;
  const real = path.join(gitFolder, 'index');
  const stamp = async (): Promise<string> => fs.stat(real).then(({ ino, mtimeMs }) => `${ino} ${mtimeMs}`);
  const make = async (call: { cwd: string }, _folder: string, index: string): Promise<boolean> => {
    const [before, hidden] = await Promise.all([stamp(), hiddenIn(git, cwd)]);
    await fs.cp(real, index, { preserveTimestamps: true });
    await setEntries(git, call, entries, move.to.head);
    for (const name of move.outside) hidden.set(name, ['--skip-worktree']);
    const staged = new Map(entries.map(([name, entry, stage]) => [name, entry && !stage]));
    for (const flag of ['--skip-worktree', '--assume-unchanged']) {
      const names = [...hidden].flatMap(([name, flags]) => (staged.get(name) && flags.includes(flag) ? name : []));
      if (names.length > 0)
        await git.bytes(['update-index', flag, '-z', '--stdin'], { ...call, input: fieldList(names) });
    }
    await fs.copyFile(index, `${real}.lock`, fs.constants.COPYFILE_EXCL).catch((error: NodeJS.ErrnoException) => {
      throw error.code === 'EEXIST'
        ? new Error(`Another Git is at work in ${cwd}, or has left ${real}.lock behind.`)
        : error;
    });
    try {
      if (before !== (await stamp())) return false;
      await fs.rename(index, real);
      return true;
    } finally {
      await fs.rm(`${real}.lock`);
    }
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

/** Moves the branch, by compare and swap, and then the index. It does nothing once the branch has gone elsewhere. */
export async function moveHead(git: Git, cwd: string, move: HeadMove, direction: Direction): Promise<void> {
  const isForward = direction === 'forward';
  const [from, to] = isForward ? [move.from, move.to] : [move.to, move.from];
  const { commit, gitFolder } = await headOf(git, cwd);
  if (commit !== from.head && commit !== to.head) return;
  const reason = isForward ? move.reason : `reset: moving to ${to.head}`;
  if (commit !== to.head) await git.bytes(['update-ref', '-m', reason, 'HEAD', to.head, from.head], { cwd });
  const changes = await treeDiff(git, { cwd }, await stagedAt(git, cwd, from), await stagedAt(git, cwd, to));
  const entries = changes.map(({ path: name, after }): IndexEntry => [name, after]);
  for (const { path: name, stages } of isForward ? move.unmerged : [])
    entries.push([name, null], ...stages.flatMap((entry, at): IndexEntry[] => (entry ? [[name, entry, at + 1]] : [])));
  if (!isForward && move.unmerged.length > 0) {
    const listing = ['--literal-pathspecs', 'ls-tree', '-z', await stagedAt(git, cwd, to), '--'];
    const lines = fields(await git.bytes([...listing, ...move.unmerged.map((each) => each.path)], { cwd }));
    entries.push(...move.unmerged.map((each): IndexEntry => [each.path, null]));
    for (const [, mode = '', id = '', name = ''] of lines.map((line) => /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? []))
      if (mode !== '040000') entries.push([name, { mode, id }]);
  }
  await changeIndex(git, cwd, gitFolder, entries, move);
  const mergeHead = path.join(gitFolder, 'MERGE_HEAD');
  if (move.merging)
    await (isForward ? fs.writeFile(mergeHead, `${move.merging}\n`) : fs.rm(mergeHead, { force: true }));
  // Git takes a submodule with no folder for deleted, and leaves one that has files.
  for (const { path: name, before, after } of changes) {
    if (after?.mode === SUBMODULE && !(await obstacleTo(cwd, name)) && !move.outside.includes(name))
      await fs.mkdir(path.join(cwd, name), { recursive: true }).catch(() => {});
    else if (before?.mode === SUBMODULE) await fs.rmdir(path.join(cwd, name)).catch(() => {});
  }
  const large = move.large.map((each) => (isForward ? each : { ...each, before: each.after, after: each.before }));
  await moveLargeFiles(git, cwd, gitFolder, large);
}

/** Without this, every later status reads the files that were written again. Another Git may have the index locked. */
export async function refreshIndex(git: Git, cwd: string): Promise<void> {
  await git.bytes(['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'], { cwd }).catch(() => {});
}
