// Puts `codex-threads` on the PATH of the editor's terminals, and on the user's own when asked.
import fs from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { quote } from 'shlex';
import type * as vscode from 'vscode';
import { replaceFile } from '../../base/disk/replaceFile';
import { type Handler, handler } from '../commands/handler';
import { codexHome, setting, withTilde } from '../settings';
import { notify } from '../ui/notifications';

const IS_WINDOWS = process.platform === 'win32';
const NAME = IS_WINDOWS ? 'codex-threads.cmd' : 'codex-threads';

/** The extension's own folder changes with each update, and this one does not. */
const launcherOf = ({ globalStorageUri }: vscode.ExtensionContext): string =>
  path.join(globalStorageUri.fsPath, 'bin', NAME);

/** It runs on the editor's own Node, so the user needs none. */
function launcherText(program: string): string {
  const variables = Object.entries({ ELECTRON_RUN_AS_NODE: '1', ...(setting('home') && { CODEX_HOME: codexHome() }) });
  if (!IS_WINDOWS) {
    const set = variables.map(([name, value]) => `${name}=${quote(value)}`).join(' ');
    return `#!/bin/sh\n${set} exec ${quote(process.execPath)} ${quote(program)} "$@"\n`;
  }
  const quoted = (text: string): string => `"${text.replaceAll('%', '%%')}"`;
  const set = variables.map(([name, value]) => `set ${quoted(`${name}=${value}`)}`);
  return ['@echo off', 'setlocal', ...set, `${quoted(process.execPath)} ${quoted(program)} %*`, ''].join('\r\n');
}

export async function offerCommandLine(context: vscode.ExtensionContext): Promise<void> {
  const [launcher, text] = [launcherOf(context), launcherText(context.asAbsolutePath('dist/cli.js'))];
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `codex-threads` command.';
  // A login shell's profile can replace PATH after the terminal has started.
  const when = { applyAtProcessCreation: true, applyAtShellIntegration: true };
  variables.prepend('PATH', path.dirname(launcher) + path.delimiter, when);
  if (text === (await fs.readFile(launcher, 'utf8').catch(() => null))) return;
  await fs.mkdir(path.dirname(launcher), { recursive: true });
  await replaceFile(launcher, text, { mode: 0o755 });
}

export function installCommandLineHandler(context: vscode.ExtensionContext): Handler {
  return handler('installCommandLine', async (_args, { byHand }) => {
    const launcher = launcherOf(context);
    const file = IS_WINDOWS ? launcher : path.join(homedir(), '.local', 'bin', NAME);
    await offerCommandLine(context);
    if (!IS_WINDOWS) {
      await fs.mkdir(path.dirname(file), { recursive: true });
      // A link that another editor has made is taken over.
      const before = await fs.readlink(file).catch(() => '');
      if (before.endsWith(launcher.split(path.sep).slice(-3).join(path.sep))) await fs.rm(file);
      await fs.symlink(launcher, file).catch((error: NodeJS.ErrnoException) => {
        throw error.code === 'EEXIST'
          ? new Error(`${withTilde(file)} is already there, and was left as it is.`)
          : error;
      });
    }
    const isOnPath = (process.env.PATH ?? '').split(path.delimiter).includes(path.dirname(file));
    const folder = withTilde(path.dirname(file));
    if (byHand)
      notify(
        'info',
        `codex-threads is in ${folder}.${isOnPath ? '' : ' Add that folder to your PATH to use it there.'}`,
      );
    return { path: file };
  });
}
