// A desktop VS Code window that runs the extension from this folder.
import fs from 'node:fs';
import path from 'node:path';
import { resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import which from 'which';
import { createProfile } from '../support/editorProfile';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { DISPLAY_ENV, downloadDesktop } from './desktop';
import { buildExtension } from './packaging';

export interface Workspace {
  folder: string;
  env?: NodeJS.ProcessEnv;
  isDemo: boolean;
}

function usersCode() {
  const code = which.sync('code', { nothrow: true });
  // The `code` in a remote window's terminal can open files there, but cannot load an extension.
  return code?.includes('remote-cli') ? null : code;
}

async function downloadedCode() {
  const executable = await downloadDesktop();
  return executable && resolveCliPathFromVSCodeExecutablePath(executable);
}

/** `code` detaches the editor from us, but the editor writes its process id in its profile. */
function endEditor(dataDir: string) {
  try {
    const pid = Number(fs.readFileSync(path.join(dataDir, 'code.lock'), 'utf8'));
    if (pid > 0) process.kill(pid, 'SIGKILL');
  } catch {
    // It has already quit.
  }
}

/** Gives nothing when there is no desktop editor, and no `closed` when the window belongs to the user's own editor. */
export async function openDesktopWindow({ folder, env, isDemo }: Workspace) {
  const own = usersCode();
  const code = own ?? (await downloadedCode());
  if (!code) return undefined;
  // execa runs Windows' code.cmd without our quoting for a shell. It is an ES module, which this file is not.
  const { execa } = await import('execa');
  buildExtension();
  console.log(`Opening ${folder} with ${code}`);
  const args = ['--new-window', `--extensionDevelopmentPath=${PROJECT_ROOT}`, folder];
  if (own && !isDemo) {
    await execa(code, args);
    return { closed: undefined };
  }

  // A profile of its own makes it a separate process, which takes our environment and is ours to end.
  const profile = createProfile();
  process.prependListener('exit', () => {
    endEditor(profile.dataDir);
    profile.remove();
  });
  args.push(...profile.args, '--wait', '--use-inmemory-secretstorage');
  if (isDemo) args.push('--disable-workspace-trust');
  // An unpacked download lacks the setuid helper that Electron's sandbox needs on Linux.
  if (!own && process.platform === 'linux') args.push('--no-sandbox');
  return { closed: execa(code, args, { env: { ...DISPLAY_ENV, ...env } }) };
}
