/**
 * Returns a key that is the same for all the ways of writing a path. The rules follow the form of the path, not this
 * machine's platform, because a Codex home can hold threads from both Windows and WSL.
 */
export function pathKey(path: string): string {
  const plain = path
    .normalize()
    .replace(/^\\\\\?\\UNC\\/i, '\\\\')
    .replace(/^\\\\\?\\/, '');
  const windows = /^([a-z]:|\\\\)/i.test(plain);
  const slashed = (windows ? plain.replaceAll('\\', '/') : plain)
    .replace(/(?<=.)\/+(\.(\/|$))*/g, '/')
    .replace(/(?<=.)\/$/, '');
  return windows || /^\/mnt\/[a-z](\/|$)/.test(slashed) ? slashed.toLowerCase() : slashed;
}

/** Both arguments must come from `pathKey`. */
export function isWithin(key: string, folder: string): boolean {
  return key === folder || key.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}
