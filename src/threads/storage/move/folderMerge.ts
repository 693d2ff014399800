import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { withLock } from '../../../base/disk/lock';
import { replaceFile } from '../../../base/disk/replaceFile';
import { DRAFT, MESSAGE } from '../formats';
import { isTransient } from './folderCopy';
import { mergeRecords } from './recordMerge';

const ATTACHMENTS = 'attachments';
const SNAPSHOTS = 'snapshots';

const namesIn = async (folder: string): Promise<string[]> => (existsSync(folder) ? fs.readdir(folder) : []);
const digestOf = async (file: string): Promise<string> =>
  createHash('sha256')
    .update(await fs.readFile(file))
    .digest('hex')
    .slice(0, 12);

/**
 * Moves one editor's records in among another's, on the same file system, while other processes use those. What it
 * leaves in `from` is not needed. `formerly` is the path by which the arriving records name their attachments.
 */
export async function mergeFolder(from: string, to: string, formerly: string): Promise<void> {
  await renameClashingAttachments(from, to, formerly);
  // A message must not be sent before its image is there, and pruning deletes the snapshots that no record names yet.
  for (const name of [ATTACHMENTS, ...(await namesIn(from)).filter((each) => each !== SNAPSHOTS), SNAPSHOTS])
    if (existsSync(path.join(from, name))) await bring(from, to, name);
}

async function bring(fromRoot: string, toRoot: string, name: string): Promise<void> {
  const [from, to] = [path.join(fromRoot, name), path.join(toRoot, name)];
  const [folder = '', ...inside] = name.split(path.sep);
  if (isTransient(path.basename(name))) return;
  const isRecord = inside.length === 1 && folder !== ATTACHMENTS && /^[0-9a-f]{32}\.json$/.test(path.basename(name));
  if (isRecord) return withLock(to, () => bringRecord(folder, from, to));
  if (!existsSync(to)) return fs.rename(from, to);
  if ((await fs.lstat(from)).isDirectory())
    for (const child of await fs.readdir(from)) await bring(fromRoot, toRoot, path.join(name, child));
  // A store reads all its tables of private files, whatever they are called. Its objects are named by their content, and
  // any other file that both sides have is a cache, a mark or a log.
  else if (folder === SNAPSHOTS && inside[1] === 'private') await fs.rename(from, `${to}-${await digestOf(from)}`);
}

async function bringRecord(folder: string, from: string, to: string): Promise<void> {
  if (!existsSync(to)) return fs.rename(from, to);
  const [arriving, present] = [await fs.readFile(from, 'utf8'), await fs.readFile(to, 'utf8')];
  if (arriving === present) return fs.rm(from);
  const isNewer = (await fs.stat(from)).mtimeMs > (await fs.stat(to)).mtimeMs;
  const merged = isNewer ? mergeRecords(folder, arriving, present) : mergeRecords(folder, present, arriving);
  // No rule can join every pair, so a side that is replaced stays readable by hand.
  for (const side of [from, to])
    if (merged !== (side === from ? arriving : present))
      await fs.copyFile(side, `${to}.${await digestOf(side)}.replaced`);
  if (merged === arriving) return fs.rename(from, to);
  if (merged !== present) await replaceFile(to, merged, { mode: 0o600 });
  await fs.rm(from);
}

/** Send as Data lets its caller name the file, so two editors can have given one name to different content. */
async function renameClashingAttachments(from: string, to: string, formerly: string): Promise<void> {
  for (const name of await namesIn(path.join(from, ATTACHMENTS))) {
    const at = (root: string, file = name): string => path.join(root, ATTACHMENTS, file);
    if (!existsSync(at(to))) continue;
    const digest = await digestOf(at(from));
    if (digest === (await digestOf(at(to)))) continue;
    const renamed = `${digest}-${name}`;
    for (const { folder } of [MESSAGE, DRAFT])
      for (const record of (await namesIn(path.join(from, folder))).filter((each) => each.endsWith('.json')))
        await repoint(path.join(from, folder, record), at(formerly), at(formerly, renamed));
    await fs.rename(at(from), at(from, renamed));
  }
}

async function repoint(record: string, file: string, renamed: string): Promise<void> {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const before = await fs.readFile(record, 'utf8');
  // A message's text quotes the path as JSON, and the record is JSON again.
  const after = before
    .replaceAll(escaped(file), () => escaped(renamed))
    .replaceAll(escaped(escaped(file)), () => escaped(escaped(renamed)));
  if (after !== before) await replaceFile(record, after, { mode: 0o600 });
}
