import { stat } from 'node:fs/promises';
import path from 'node:path';
import untildify from 'untildify';

/** Expands a typed path and checks that it exists, because Codex accepts a missing one and fails only later. */
export async function checkPath(typed: string, kind: 'folder' | 'file'): Promise<string> {
  const expanded = untildify(typed.trim());
  if (!path.isAbsolute(expanded)) throw new Error(`Give the ${kind} as a full path, not "${typed}".`);
  if (await exists(expanded, kind)) return path.resolve(expanded);
  const other = kind === 'file' ? 'folder' : 'file';
  if (await exists(expanded, other)) throw new Error(`${expanded} is a ${other}, not a ${kind}.`);
  throw new Error(`The ${kind} ${expanded} does not exist.`);
}

export async function exists(file: string, kind: 'folder' | 'file'): Promise<boolean> {
  const found = await stat(file).catch(() => null);
  return (kind === 'folder' ? found?.isDirectory() : found?.isFile()) ?? false;
}
