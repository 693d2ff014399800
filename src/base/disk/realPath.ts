import fs from 'node:fs/promises';
import path from 'node:path';

/** The path with no link in it. Of a file that has gone, as much is resolved as is still there. */
export function realPath(file: string): Promise<string> {
  const above = path.dirname(file);
  return fs
    .realpath(file)
    .catch(async () => (above === file ? file : path.join(await realPath(above), path.basename(file))));
}
