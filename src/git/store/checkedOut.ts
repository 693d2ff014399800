// Turns files of the user's repository into files as a checkout has them on disk, with filters and line ends applied.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Entry } from '../../model/forks/snapshot';
import { readFile } from '../disk';
import { fields, type Git, type GitCall } from '../git';
import { withScratchIndex } from '../scratchIndex';
import { SUBMODULE } from '../submodules';
import { type IndexEntry, setEntries } from '../treeDiff';
import type { Store } from './store';

export type Files = [path: string, entry: Entry | null][];

const present = (files: Files): [string, Entry][] =>
  files.flatMap(([name, entry]): [string, Entry][] => (entry && entry.mode !== SUBMODULE ? [[name, entry]] : []));

/** Writes the files into a new folder beneath `parent`, which lasts while `use` runs. `call` is in a checkout. */
export function withCheckedOut<T>(
  git: Git,
  call: GitCall,
  files: Files,
  parent: string,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const wanted = present(files);
  return withScratchIndex(
    call,
    async (indexed, scratch) => {
      const folder = path.join(scratch, 'files');
      await setEntries(git, indexed, wanted, wanted[0]?.[1].id ?? '');
      await git.bytes(['checkout-index', '--all', `--prefix=${folder}/`], indexed);
      return use(folder);
    },
    parent,
  );
}

/** By path, each file as the store now has it, or `oversized`. Null entries and submodules are left out. */
export async function checkedOut(
  git: Git,
  store: Store,
  call: GitCall,
  files: Files,
): Promise<Map<string, Entry | 'oversized'>> {
  const found = new Map<string, Entry | 'oversized'>();
  const wanted = present(files);
  if (wanted.length === 0) return found;
  await withCheckedOut(git, call, wanted, store.scratch, (folder) =>
    store.writing(async (write) => {
      for (const [name] of wanted) {
        const file = await readFile(folder, name);
        if (file === null || file === 'obstructed') throw new Error(`Git could not check out ${name}.`);
        found.set(name, file === 'oversized' ? file : { mode: file.mode, id: file.id });
        if (file !== 'oversized') await write(file.content);
      }
    }),
  );
  return found;
}

/** Those of the paths that the checkout's sparse patterns leave off the disk. */
export async function outsideCone(git: Git, call: GitCall, gitFolder: string, names: string[]): Promise<string[]> {
  const hasPatterns = await fs.stat(path.join(gitFolder, 'info', 'sparse-checkout')).catch(() => null);
  if (!hasPatterns || names.length === 0) return [];
  // Before 2.41, Git applies the patterns only as it checks files out, so it is given empty ones.
  return withScratchIndex(call, async (indexed, folder, index) => {
    const id = await git.text(['hash-object', '-w', '--stdin'], call);
    await setEntries(
      git,
      indexed,
      names.map((name): IndexEntry => [name, { mode: '100644', id }]),
      id,
    );
    const tree = await git.text(['write-tree'], indexed);
    const cwd = path.join(folder, 'files');
    await Promise.all([fs.mkdir(cwd), fs.rm(index)]);
    const there = { cwd, env: { ...indexed.env, GIT_DIR: gitFolder, GIT_WORK_TREE: cwd } };
    await git.bytes(['read-tree', '-m', '-u', tree], there);
    const marks = fields(await git.bytes(['ls-files', '-z', '-t'], there));
    return marks.flatMap((line) => (line.startsWith('S') ? line.slice(2) : []));
  });
}
