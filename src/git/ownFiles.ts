// Git's own files. They are read only to tell whether Git would answer as it did before, never to answer in its place.
import fs from 'node:fs';
import path from 'node:path';

/** Only a plain file is read, as a pipe would block. Contents are compared because times are too coarse. */
export function contentOf(file: string): string | null {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? fs.readFileSync(file, 'utf8') : stats ? `\0${stats.ino}` : null;
  } catch {
    return null;
  }
}

export const stampOf = (files: string[]): string => JSON.stringify(files.map((file) => [file, contentOf(file)]));
/** Unlike `path.resolve`, this leaves `..` to the system, which follows links first. */
export const beside = (folder: string, name: string): string => (path.isAbsolute(name) ? name : `${folder}/${name}`);

/** A checkout's Git folder, and the one that it shares with other worktrees. Null if `root` is no checkout's root. */
export function foldersOf(root: string): { own: string; common: string } | null {
  const link = path.join(root, '.git');
  const own = beside(root, /^gitdir: (.*)/.exec(contentOf(link) ?? '')?.[1] ?? link);
  const common = beside(own, contentOf(`${own}/commondir`)?.trim() ?? own);
  const isWhole = [`${own}/HEAD`, `${common}/objects`, `${common}/refs`].every((each) => fs.existsSync(each));
  return isWhole ? { own, common } : null;
}
