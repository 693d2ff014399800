import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Snapshot } from '../../model/forks/snapshot';
import { vouchFor } from '../branch/realIndex';
import { MAX_FILE_BYTES, parentsOf, readFile, unlessMissing } from '../disk';
import { fieldList, fields, type Git } from '../git';
import { isPrivate, type Sighting } from './privateFiles';
import { idIn, type Store } from './store';

/** More new content than this is probably a data folder that nobody has ignored, and copying it would fill the disk. */
const MAX_NEW_BYTES = 2 * 1024 ** 3;
/** With this many files or more, Git writes one pack instead of an object file for each. */
const MANY_FILES = 200;
/** Files are looked at this many at a time, which keeps the editor responsive. */
const BATCH = 500;

export type Capture = Pick<Snapshot, 'tree' | 'oversized' | 'nested'>;

/**
 * Copies a checkout's tracked and untracked files into the store, except those in the `excluded` folders.
 * The user's repository is only asked for names. They are read as `latin1`, so that any bytes in them survive.
 */
export function capture(git: Git, store: Store, root: string, excluded: string[]): Promise<Capture> {
  const exclusions = excluded
    .map((folder) => path.relative(root, folder))
    .filter((name) => name && name.split(path.sep)[0] !== '..' && !path.isAbsolute(name))
    .map((name) => `:(exclude,literal)${name}`);
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...exclusions];
  const names = async (output: Promise<Buffer>): Promise<Set<string>> => new Set(fields(await output, 'latin1'));

  return store.withIndex(root, async (run, index) => {
    const begun = Date.now();
    const [wanted, touched, known] = await Promise.all([
      names(git.bytes(listing, { cwd: root })),
      names(run(['diff-files', '-z', '--name-only'])),
      names(run(['ls-files', '-z'])),
    ]);
    const wasPrivate = await store.privateFiles.namesIn(root);
    // An index can be older than the table of private files, and says nothing of permissions.
    const changed = [...wanted].filter((name) => !wasPrivate || touched.has(name) || !known.has(name));
    const { files, oversized, nested } = await classify(root, changed);
    const sightings: Sighting[] = [];
    for (const [raw, permissions] of files) {
      const name = readable(raw);
      const file = isPrivate(permissions) || wasPrivate?.has(name) ? await readFile(root, name) : null;
      if (typeof file !== 'string' && file?.permissions) sightings.push({ path: name, id: file.id, permissions });
    }
    if (!wasPrivate || sightings.length > 0) await store.privateFiles.note(root, sightings);
    const gone = [...known].filter((name) => !wanted.has(name) || (touched.has(name) && !files.has(name)));
    if (touched.size + gone.length + files.size === 0) await vouchFor([index], begun);
    const packing = files.size >= MANY_FILES ? ['-c', 'core.bigFileThreshold=1', '-c', 'core.compression=1'] : [];
    if (gone.length > 0) await run(['update-index', '--force-remove', '-z', '--stdin'], fieldList(gone, 'latin1'));
    if (files.size > 0)
      await run(
        [...packing, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
        fieldList(files.keys(), 'latin1'),
      );
    return { tree: idIn(await run(['write-tree'])), oversized, nested };
  });
}

const readable = (name: string): string => Buffer.from(name, 'latin1').toString().replace(/\/$/, '');

/** `files` gives the permissions of each. */
async function classify(
  root: string,
  names: string[],
): Promise<{ files: Map<string, number> } & Pick<Capture, 'oversized' | 'nested'>> {
  const lstat = (name: string): Promise<Stats | null> =>
    unlessMissing(fs.lstat(Buffer.concat([Buffer.from(root + path.sep), Buffer.from(name, 'latin1')])));
  const folders = new Map<string, Promise<Stats | null>>();
  const files = new Map<string, number>();
  const oversized: string[] = [];
  const nested: string[] = [];
  let bytes = 0;

  const look = async (name: string): Promise<void> => {
    // A tracked file whose folder has become a link is gone, whatever the link leads to.
    for (const parent of parentsOf(name)) {
      if (!folders.has(parent)) folders.set(parent, lstat(parent));
      if (!(await folders.get(parent))?.isDirectory()) return;
    }
    const stats = await lstat(name);
    if (stats?.isDirectory() && (await lstat(`${name}/.git`))) nested.push(readable(name));
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return;
    if (stats.size > MAX_FILE_BYTES) oversized.push(readable(name));
    else {
      files.set(name, stats.mode);
      bytes += stats.size;
    }
  };
  for (let at = 0; at < names.length; at += BATCH) {
    await Promise.all(names.slice(at, at + BATCH).map(look));
    if (bytes > MAX_NEW_BYTES) throw new Error(`${root} has over 2 GB of files that Git does not ignore.`);
  }
  return { files, oversized: oversized.sort(), nested: nested.sort() };
}
