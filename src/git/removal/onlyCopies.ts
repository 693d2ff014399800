// Finds the changes of a worktree that are on no ref and in no other checkout. Nothing here writes.

import { type Hunk, hunksIn, lackedLines } from '../../model/forks/lackedLines';
import type { Entry } from '../../model/forks/snapshot';
import { LINK, MAX_FILE_BYTES, readFile } from '../disk';
import { fields, type Git } from '../git';
import { entryOf } from '../treeDiff';
import { entriesOf, type Uncommitted } from '../uncommitted';
import type { Worktree } from '../worktree';

/** Of a file's versions on other refs, this many of the newest are read. The rest count only if they are the same file. */
const VERSIONS_READ = 8;

/** A file as another place has it. `text` gives null for what cannot be compared line by line. */
interface Version {
  entry: Entry | null;
  text(): Promise<Buffer | null>;
}

const asText = (content: Buffer): Buffer | null => (content.includes(0) ? null : content);

async function textIn(root: string, name: string): Promise<Buffer | null> {
  const file = await readFile(root, name);
  return file && typeof file !== 'string' && file.mode !== LINK ? asText(file.content) : null;
}

function stored(git: Git, cwd: string, entry: Entry | null): Version {
  async function text(): Promise<Buffer | null> {
    if (!entry) return Buffer.alloc(0);
    // A partial clone can lack the file.
    const size = await git.text(['cat-file', '-s', entry.id], { cwd }).then(Number, () => Number.POSITIVE_INFINITY);
    if (size > MAX_FILE_BYTES || !entry.mode.startsWith('100')) return null;
    return asText(await git.bytes(['cat-file', 'blob', entry.id], { cwd }));
  }
  return { entry, text };
}

/** By path, the versions in every commit and stash that the worktree's own commit does not descend from, newest first. */
async function versionsOnRefs(git: Git, worktree: Worktree, names: string[]): Promise<Map<string, (Entry | null)[]>> {
  const { repository: cwd, folder } = worktree;
  const head = await git.text(['rev-parse', 'HEAD'], { cwd: folder });
  const stashes = await git.text(['rev-list', '--walk-reflogs', '--ignore-missing', 'refs/stash', '--'], {
    cwd: folder,
  });
  const lines = [`^${head}`, ...stashes.split('\n').filter(Boolean), '--', ...names.filter((name) => !/\n/.test(name))];
  const log = ['log', '--all', '--full-history', '--diff-merges=separate', '--root', '--no-follow', '--no-renames'];
  const format = ['--format=', '--raw', '--no-abbrev', '--no-show-signature', '-z', '--stdin'];
  const input = `${lines.join('\n')}\n`;
  const found = fields(await git.bytes(['--git-dir=.', '--literal-pathspecs', ...log, ...format], { cwd, input }));
  const versions = new Map(names.map((name): [string, (Entry | null)[]] => [name, []]));
  // Each change is two fields: its modes and ids, and then its path.
  for (let at = 0; at < found.length; at += 2) {
    const [, mode, , id] = found[at]?.split(' ') ?? [];
    versions.get(found[at + 1] ?? '')?.push(entryOf(mode, id));
  }
  return versions;
}

/** From the file on disk to this text. `git diff --no-index` exits with 1 when they differ, so its output is streamed. */
async function hunksTo(git: Git, cwd: string, name: string, text: Buffer): Promise<Hunk[] | null> {
  const plain = ['--no-ext-diff', '--no-textconv', '--no-color', '--text', '-U0', '--inter-hunk-context=0'];
  const args = ['diff', '--no-index', ...plain, '--ignore-cr-at-eol', '--', `./${name}`, '-'];
  const { input, output, ended } = await git.converse(args, { cwd });
  input.on('error', () => {}).end(text);
  const chunks: Buffer[] = [];
  for await (const chunk of { [Symbol.asyncIterator]: () => output }) chunks.push(chunk);
  await ended;
  const hunks = hunksIn(Buffer.concat(chunks).toString('latin1'));
  // No hunk can also mean that Git failed, which must not pass for "the same".
  return hunks.length > 0 ? hunks : null;
}

/** Whether these versions, between them, have all that the file on disk has changed. */
async function holdChange(git: Git, cwd: string, file: Uncommitted, versions: Version[]): Promise<boolean> {
  const { path: name, head, disk } = file;
  if (!disk) return !head || versions.some(({ entry }) => !entry);
  if (head && head.mode !== disk.mode && !versions.some(({ entry }) => entry?.mode === disk.mode)) return false;
  if ([head, ...versions.map(({ entry }) => entry)].some((entry) => entry?.id === disk.id)) return true;
  const changed = versions.filter(({ entry }) => entry && entry.id !== head?.id);
  const distinct = changed.filter(({ entry }, at) => changed.findIndex((each) => each.entry?.id === entry?.id) === at);
  if (distinct.length === 0 || !(await textIn(cwd, name))) return false;
  const hunksOf = async (version: Version): Promise<Hunk[] | null> => {
    const text = await version.text();
    return text && hunksTo(git, cwd, name, text);
  };
  const toBase = await hunksOf(stored(git, cwd, head));
  if (!toBase) return false;
  let lacked = lackedLines(toBase, toBase);
  for (const version of distinct.slice(0, VERSIONS_READ)) {
    const lacks = new Set(lackedLines(toBase, (await hunksOf(version)) ?? toBase));
    lacked = lacked.filter((line) => lacks.has(line));
    if (lacked.length === 0) return true;
  }
  return false;
}

/** Whether what is staged is in one of these versions, or has no line that the commit and the file on disk both lack. */
async function holdStaged(git: Git, cwd: string, file: Uncommitted, versions: Version[]): Promise<boolean> {
  const { path: name, head, staged, disk } = file;
  if (!staged || [head, disk, ...versions.map(({ entry }) => entry)].some((each) => each?.id === staged.id))
    return true;
  const texts = [stored(git, cwd, staged).text(), stored(git, cwd, head).text(), textIn(cwd, name)];
  const [own, ...others] = (await Promise.all(texts)).map((text) => text?.toString('latin1').split(/\r?\n/));
  const known = new Set(others.flat());
  return own?.every((line) => line === '' || known.has(line)) ?? false;
}

/** The paths, of these files, that have a change which is on no ref and in none of the `checkouts`. */
export async function onlyCopies(
  git: Git,
  worktree: Worktree,
  files: Uncommitted[],
  checkouts: string[],
): Promise<string[]> {
  if (files.length === 0) return [];
  const { folder } = worktree;
  const names = files.map(({ path }) => path);
  const [onRefs, ...inCheckouts] = await Promise.all([
    versionsOnRefs(git, worktree, names),
    ...checkouts.map(async (root) => ({ root, entries: await entriesOf(git, root, names) })),
  ]);
  const only: string[] = [];
  for (const file of files) {
    const { path: name } = file;
    const versions = [
      ...inCheckouts.map(({ root, entries }) => ({ entry: entries.get(name) ?? null, text: () => textIn(root, name) })),
      ...(onRefs.get(name) ?? []).map((entry) => stored(git, folder, entry)),
    ];
    // U+FFFD means that the real name is not UTF-8, so the file cannot be read by this one.
    const isHeld =
      !name.includes('\ufffd') &&
      (await holdChange(git, folder, file, versions)) &&
      (await holdStaged(git, folder, file, versions));
    if (!isHeld) only.push(name);
  }
  return only;
}
