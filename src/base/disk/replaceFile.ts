import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import stubborn from 'stubborn-fs';

/** On Windows a rename fails for as long as another process, such as a virus scanner, has either file open. */
const RENAME_RETRIES = { timeout: 5000, interval: 50 };

export const renameWhenFree = stubborn.retry.rename(RENAME_RETRIES);

/**
 * Leaves the file as it was, or whole with its new content and exactly this mode. Libraries that do all of this, such
 * as write-file-atomic and atomically, overlook a short write, and so put part of the content in place on a full disk.
 * `confirm` is called last, and throws to leave the file as it was.
 */
export async function replaceFile(
  file: string,
  content: string | Uint8Array,
  { mode, fsync = true, confirm }: { mode: number; fsync?: boolean; confirm?(): void },
): Promise<void> {
  const draft = path.join(path.dirname(file), `.codex-threads-${randomBytes(8).toString('hex')}.tmp`);
  const handle = await fs.open(draft, 'wx', mode);
  try {
    try {
      await handle.writeFile(content);
      await handle.chmod(mode);
      if (fsync) await handle.sync();
    } finally {
      await handle.close();
    }
    confirm?.();
    await renameWhenFree(draft, file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
}
