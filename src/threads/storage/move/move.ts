// Earlier releases kept records in each editor's own storage. This moves them to the folder that all editors share, and
// leaves a link behind: an older keeper or window still writes to that path, and threads' histories name attachments by it.
//
// Every step can be repeated, and the next one is read off the disk, so a move that was killed is simply run again:
//   old  →  old.leaving  →  shared.from-<editor>  →  shared
// Only the second arrow can cross file systems. The third renames each record, so that one which has arrived, and has
// since been sent or removed, cannot arrive again.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { confirmLocks, LOCK, withLock } from '../../../base/disk/lock';
import { copyFolder } from './folderCopy';
import { mergeFolder } from './folderMerge';

/** Another window may be copying gigabytes of snapshots. */
const PATIENCE = { retries: { ...LOCK.retries, retries: 36_000 } };

const isThere = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;
const leadsTo = (link: string, folder: string): boolean =>
  fs.existsSync(link) && fs.existsSync(folder) && fs.realpathSync(link) === fs.realpathSync(folder);
const remove = (folder: string): Promise<void> => fs.promises.rm(folder, { recursive: true, force: true });

/** The shared folder, unless the records could not be moved, or the user has linked the old one to another place. */
export function folderInUse(old: string, shared: string): string {
  return fs.existsSync(old) && !leadsTo(old, shared) ? old : shared;
}

/** Once the move is over, this only looks at a few paths. */
export async function moveRecords(old: string, shared: string): Promise<void> {
  const link = `${old}.link`;
  const leaving = `${old}.leaving`;
  const arriving = `${shared}.from-${createHash('sha256').update(old).digest('hex').slice(0, 8)}`;
  const copy = `${arriving}.partial`;
  const isLinked = (): boolean => fs.existsSync(old) && (leadsTo(old, shared) || fs.lstatSync(old).isSymbolicLink());
  const isOver = (): boolean => isLinked() && !isThere(leaving) && !isThere(arriving);
  if (isOver()) return;

  function prepareLink(): void {
    fs.mkdirSync(path.dirname(old), { recursive: true });
    fs.rmSync(link, { force: true });
    fs.symlinkSync(shared, link, 'junction');
  }

  /** An older process may have made the folder again already. That one is then moved in its turn. */
  function placeLink(): void {
    if (!renames(link, old) && !fs.existsSync(old)) throw new Error(`No link could be made at ${old}.`);
  }

  async function leave(): Promise<void> {
    // The link is made first, so that nothing is moved on a file system that has none.
    prepareLink();
    fs.chmodSync(old, 0o700);
    // The usual case: the shared folder is empty. An older process's watchers and locks then move with its records.
    if (!renames(old, shared)) {
      // The long part of a copy is done while an older process still has its records.
      if (!canRenameBetween(link, `${arriving}.link`))
        await copyFolder(path.join(old, 'snapshots'), path.join(copy, 'snapshots'));
      confirmLocks();
      fs.renameSync(old, leaving);
    }
    placeLink();
  }

  async function cross(): Promise<void> {
    if (!isThere(arriving) && !renames(leaving, arriving)) {
      await copyFolder(leaving, copy);
      confirmLocks();
      fs.renameSync(copy, arriving);
    }
    await remove(leaving);
  }

  fs.mkdirSync(shared, { recursive: true, mode: 0o700 });
  fs.chmodSync(path.dirname(shared), 0o700);
  await withLock(
    shared,
    async () => {
      while (!isOver()) {
        confirmLocks();
        if (!fs.existsSync(old)) {
          prepareLink();
          placeLink();
        } else if (isThere(leaving)) await cross();
        else if (isThere(arriving)) await mergeFolder(arriving, shared, old).then(() => remove(arriving));
        else await leave();
      }
    },
    PATIENCE,
  );
}

function renames(from: string, to: string): boolean {
  try {
    fs.renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}

/** Device numbers do not tell: Linux also refuses between two mounts of one file system. */
function canRenameBetween(file: string, other: string): boolean {
  if (!renames(file, other)) return false;
  fs.renameSync(other, file);
  return true;
}
