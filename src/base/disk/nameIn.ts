import path from 'node:path';

/** A file's path from a folder, with `/` as Git writes it. */
export function nameIn(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, '/');
}
