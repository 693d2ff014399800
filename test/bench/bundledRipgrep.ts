import fs from 'node:fs';
import path from 'node:path';
import { PROJECT_ROOT } from '../support/scratchCodex';

/** The ripgrep that comes with the pinned Codex, so that nobody has to install one. */
export function bundledRipgrep() {
  const folder = path.join(PROJECT_ROOT, 'node_modules/@openai');
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const found = names.find((name) => /^rg(\.exe)?$/.test(path.basename(name)));
  if (!found) throw new Error(`There is no ripgrep under ${folder}. Run "npm ci".`);
  return path.join(folder, found);
}
