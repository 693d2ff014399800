import fs from 'node:fs/promises';
import path from 'node:path';

/** Each file is flushed, which is slow one at a time. */
const AT_ONCE = 16;

/** A lock or a half-written file, which means something only to the process that made it. */
export const isTransient = (name: string): boolean => /\.(lock|tmp)$|^gc\.pid$/.test(name);

/** A process that still uses the folder can remove a file at any moment. */
function ignoreMissing(error: NodeJS.ErrnoException): null {
  if (error.code === 'ENOENT') return null;
  throw error;
}

/** Copies what an earlier call has not, even one that was killed. Unlike `fs.cp`, it flushes, as the original is deleted next. */
export async function copyFolder(from: string, to: string): Promise<void> {
  const all = (await fs.readdir(from, { withFileTypes: true }).catch(ignoreMissing)) ?? [];
  const entries = all.filter(({ name }) => !isTransient(name));
  await fs.mkdir(to, { recursive: true, mode: 0o700 });
  for (const name of await fs.readdir(to))
    if (!entries.some((entry) => entry.name === name)) await fs.rm(path.join(to, name), { recursive: true });
  const files = entries.filter((entry) => entry.isFile());
  for (let at = 0; at < files.length; at += AT_ONCE) {
    const copies = files
      .slice(at, at + AT_ONCE)
      .map(({ name }) => copyFile(path.join(from, name), path.join(to, name)).catch(ignoreMissing));
    await Promise.all(copies).finally(() => Promise.allSettled(copies));
  }
  for (const { name } of entries.filter((entry) => entry.isDirectory()))
    await copyFolder(path.join(from, name), path.join(to, name));
}

async function copyFile(from: string, to: string): Promise<void> {
  const [source, earlier] = await Promise.all([fs.stat(from), fs.stat(to).catch(ignoreMissing)]);
  const time = new Date(Math.floor(source.mtimeMs));
  if (earlier?.size === source.size && earlier.mtime.getTime() === time.getTime()) return;
  await fs.rm(to, { force: true });
  await fs.copyFile(from, to);
  // Git's objects are read-only, and Windows flushes only what is open for writing.
  await fs.chmod(to, 0o600);
  const handle = await fs.open(to, 'r+');
  await handle.sync().finally(() => handle.close());
  // The time comes last, and so marks the copy as whole.
  await fs.utimes(to, time, time);
}
