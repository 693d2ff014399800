// What a removed worktree had that no commit and no snapshot holds. It stays beside where the worktree was, in a private
// folder on the same disk, because there it can be kept by a rename, which takes no space.
import fs from 'node:fs/promises';
import path from 'node:path';
import { parentsOf, statOf, unlessMissing } from '../disk';
import { fields, type Git } from '../git';
import { SUBMODULE } from '../submodules';

const COPY = {
  recursive: true,
  verbatimSymlinks: true,
  preserveTimestamps: true,
  mode: fs.constants.COPYFILE_FICLONE,
  // A socket or a pipe cannot be copied, and holds nothing.
  filter: (file: string): Promise<boolean> => fs.lstat(file).then((stats) => !stats.isSocket() && !stats.isFIFO()),
};
/** Holds what was in the worktree's own Git folder. No file of a checkout can have this name. */
const GIT_STATE = '.git';
const STAGED = 'staged.pack';
/** The files of a merge, a rebase, a cherry-pick or a revert that is under way. */
const OPERATION = /^(MERGE_|CHERRY_PICK_HEAD|REVERT_HEAD|REBASE_HEAD|rebase-|sequencer)/;

const beside = (folder: string, suffix: string): string =>
  path.join(path.dirname(folder), `.${path.basename(folder)}.${suffix}`);

export const remainsOf = (folder: string): string => beside(folder, 'removed');

export const gitStateOf = (folder: string): string => path.join(remainsOf(folder), GIT_STATE);

/** A worktree is renamed to this before it is deleted, so that half of one is never left under its own name. */
export const rubbishOf = (folder: string): string => beside(folder, 'deleting');

/** Also deletes what is in read-only folders, such as Go's module cache makes. */
export async function deleteAll(file: string): Promise<void> {
  const remove = (): Promise<void> => fs.rm(file, { recursive: true, force: true });
  await remove().catch(() => makeWritable(file).then(remove));
}

async function makeWritable(folder: string): Promise<void> {
  if (!(await unlessMissing(fs.lstat(folder)))?.isDirectory()) return;
  await fs.chmod(folder, 0o700).catch(() => {});
  for (const entry of (await unlessMissing(fs.readdir(folder, { withFileTypes: true }))) ?? [])
    if (entry.isDirectory()) await makeWritable(path.join(folder, entry.name));
}

/** Copies these files and folders of a worktree into its remains. */
export async function copyToRemains(folder: string, names: string[]): Promise<void> {
  const remains = remainsOf(folder);
  for (const name of names) {
    await fs.mkdir(remains, { recursive: true, mode: 0o700 });
    await fs.cp(path.join(folder, name), path.join(remains, name), COPY);
  }
}

/** Turns the worktree itself into its remains, by deleting all but these files and folders. Null keeps everything. */
export async function reduceToRemains(folder: string, names: string[] | null): Promise<void> {
  const remains = remainsOf(folder);
  await fs.rename(folder, remains);
  const [kept, above] = [new Set(names), new Set(names?.flatMap(parentsOf))];
  async function reduce(below: string): Promise<void> {
    await fs.chmod(path.join(remains, below), 0o700);
    for (const entry of await fs.readdir(path.join(remains, below), { withFileTypes: true })) {
      const name = path.posix.join(below, entry.name);
      if (kept.has(name) || (!names && name !== GIT_STATE)) continue;
      const work = above.has(name) && entry.isDirectory() ? reduce(name) : deleteAll(path.join(remains, name));
      // What cannot be deleted only takes space.
      await work.catch(() => {});
    }
  }
  await reduce('');
}

/** Keeps what is staged, an operation that is under way, and the entries of the worktree's Git folder that `also` names. */
export async function saveGitState(git: Git, folder: string, own: string, also: string[]): Promise<void> {
  const all = await fs.readdir(own);
  const diff = ['--git-dir=.', 'diff-index', '--cached', '--no-renames', '-z', 'HEAD', '--'];
  const staged = all.includes('index') ? fields(await git.bytes(diff, { cwd: own })) : [];
  const isIndex = (name: string): boolean => staged.length > 0 && /^(index$|sharedindex\.)/.test(name);
  const state = gitStateOf(folder);
  for (const name of all.filter((each) => isIndex(each) || OPERATION.test(each) || also.includes(each))) {
    await fs.mkdir(state, { recursive: true, mode: 0o700 });
    await fs.cp(path.join(own, name), path.join(state, name), COPY);
  }
  // Once the index has gone, `git gc` deletes the files that only it named.
  const ids = staged.flatMap((line, at) => {
    const [, mode, , id = ''] = line.split(' ');
    return at % 2 === 0 && mode !== SUBMODULE && /[^0]/.test(id) ? `${id}\n` : [];
  });
  if (ids.length === 0) return;
  const pack = await git.bytes(['--git-dir=.', 'pack-objects', '--stdout'], { cwd: own, input: ids.join('') });
  await fs.writeFile(path.join(state, STAGED), pack, { mode: 0o600 });
}

/** Lays the remains over a worktree that has been made again. They stay where they are. */
export async function bringRemains(git: Git, folder: string, own: string): Promise<void> {
  const remains = remainsOf(folder);
  async function bring(below: string): Promise<void> {
    for (const entry of (await unlessMissing(fs.readdir(path.join(remains, below), { withFileTypes: true }))) ?? []) {
      const name = path.posix.join(below, entry.name);
      if (name === GIT_STATE) continue;
      if (entry.isDirectory() && (await statOf(folder, name))?.isDirectory()) await bring(name);
      else {
        await deleteAll(path.join(folder, name));
        await fs.cp(path.join(remains, name), path.join(folder, name), COPY);
      }
    }
  }
  await bring('');
  const state = gitStateOf(folder);
  for (const name of (await unlessMissing(fs.readdir(state))) ?? []) {
    const file = path.join(state, name);
    if (name === STAGED) await git.bytes(['unpack-objects'], { cwd: folder, input: await fs.readFile(file) });
    else await fs.cp(file, path.join(own, name), COPY);
  }
}
