// The environment in which an editor's `codex` is the one under test, on a scratch home.
import fs from 'node:fs';
import path from 'node:path';
import { CODEX, PROJECT_ROOT, type ScratchCodex } from './scratchCodex';

export function editorEnvironment(scratch: ScratchCodex, codex = CODEX) {
  // Not node_modules/.bin: two installed versions compete for the name there.
  const bin = path.join(scratch.root, 'bin');
  fs.rmSync(bin, { recursive: true, force: true });
  fs.mkdirSync(bin);
  if (process.platform === 'win32') fs.writeFileSync(path.join(bin, 'codex.cmd'), `@node "${codex}" %*\r\n`);
  else fs.symlinkSync(codex, path.join(bin, 'codex'));
  return {
    ...scratch.env,
    PATH: `${bin}${path.delimiter}${process.env.PATH}`,
    CODEX_THREADS_ROOT: PROJECT_ROOT,
    // Without this, VS Code replaces the extension host's PATH with a login shell's.
    VSCODE_CLI: '1',
  };
}
