// What a checkout has that its commit lacks. Nothing here writes, so it works on a full disk.

import type { Entry } from '../model/forks/snapshot';
import { statusLines } from './branch/status';
import { LINK, obstacleTo, readFile, statOf } from './disk';
import { fields, type Git } from './git';
import { nameIn, SUBMODULE } from './submodules';
import { entryOf } from './treeDiff';

/** One path, with the ids that the user's repository gives it. Null stands for no file. */
export interface Uncommitted {
  path: string;
  head: Entry | null;
  staged: Entry | null;
  disk: Entry | null;
}

export interface Status {
  files: Uncommitted[];
  /** Submodules that differ from the commit, and repositories that Git does not track. */
  repositories: string[];
}

/** Keeps a command line well under Windows's limit. */
const NAMES_AT_ONCE = 100;

/** As `git status`, and it also sees the files that Git has been told to overlook. */
export async function statusOf(git: Git, cwd: string): Promise<Status> {
  const [lines, index] = await Promise.all([
    statusLines(git, cwd, 'none'),
    git.bytes(['ls-files', '-z', '-v', '--stage'], { cwd }).then(fields),
  ]);
  const found = new Map<string, Omit<Uncommitted, 'disk'> & { mode?: string }>();
  const repositories = new Set<string>();
  for (const { path, isRepository, head, staged, mode } of lines) {
    if (isRepository) repositories.add(path);
    else if (!found.has(path)) found.set(path, { path, head, staged, mode });
  }
  for (const line of index.filter((each) => /^[a-zS]/.test(each))) {
    const [[tag, mode, id], path] = [line.split(' '), nameIn(line)];
    const isSparse = tag?.toUpperCase() === 'S' && !(await statOf(cwd, path));
    if (!isSparse && !found.has(path) && mode !== SUBMODULE)
      found.set(path, { path, head: entryOf(mode, id), staged: entryOf(mode, id), mode });
  }
  const onDisk = await entriesOf(git, cwd, [...found.keys()]);
  const files = [...found.values()].map(({ mode, ...file }) => {
    const disk = onDisk.get(file.path);
    // Git knows whether this file system's executable bit means anything.
    return { ...file, disk: disk ? { ...disk, mode: mode ?? disk.mode } : null };
  });
  const isClean = ({ head, staged, disk }: Uncommitted): boolean =>
    head !== null && [staged, disk].every((each) => each?.id === head.id && each.mode === head.mode);
  return {
    files: files.filter((file) => !isClean(file)),
    repositories: [...repositories],
  };
}

/** What Git would commit for each of these files that exists, whatever its size. */
export async function entriesOf(git: Git, cwd: string, names: string[]): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  const plain: [name: string, mode: string][] = [];
  for (const name of names) {
    const stats = (await obstacleTo(cwd, name)) ? null : await statOf(cwd, name);
    if (stats?.isFile()) plain.push([name, stats.mode & 0o100 ? '100755' : '100644']);
    const link = stats?.isSymbolicLink() ? await readFile(cwd, name) : null;
    if (link && typeof link !== 'string')
      entries.set(name, { mode: LINK, id: await git.text(['hash-object', '--stdin'], { cwd, input: link.content }) });
  }
  for (let at = 0; at < plain.length; at += NAMES_AT_ONCE) {
    const batch = plain.slice(at, at + NAMES_AT_ONCE);
    const ids = (await git.text(['hash-object', '--', ...batch.map(([name]) => name)], { cwd })).split('\n');
    for (const [each, [name, mode]] of batch.entries()) entries.set(name, { mode, id: ids[each] ?? '' });
  }
  return entries;
}
