import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { messageOf } from '../base/log';
import { DEFAULT_TASKS_AT_ONCE } from '../model/backlog/entry';
import { folderInUse, moveRecords, recordsFolder, storageFor, type ThreadsOptions } from '../threads/threads';
import { editorsRipgrep } from './ripgrep';
import { checkSettings, codexHome, forkSettings, pathSetting, setting } from './settings';
import { notify } from './ui/notifications';
import { plain } from './ui/plainText';

const LOG_LINE_CHARACTERS = 2000;

export const OPENAI_EXTENSION = 'openai.chatgpt';

/** Cursor gives Ctrl+K to its inline edit, and our keybindings read this context key to leave it that. */
export function announceEditor(): void {
  void vscode.commands.executeCommand('setContext', 'codexThreads.inCursor', /^Cursor\b/.test(vscode.env.appName));
}

function recordFolders({ globalStorageUri }: vscode.ExtensionContext, home: string): [old: string, shared: string] {
  return [storageFor(globalStorageUri.fsPath, home), storageFor(recordsFolder(process.env), home)];
}

/** Call it before the records of the Codex home that the settings name are opened. It never rejects. */
export async function gatherRecords(context: vscode.ExtensionContext): Promise<void> {
  const home = codexHome();
  const [old, shared] = recordFolders(context, home);
  await moveRecords(old, shared).catch((error: unknown) => {
    const outcome = 'Nothing was deleted, and the move goes on when a window next opens.';
    notify('warning', `Not all records could be moved to ${shared}. ${outcome} ${messageOf(error)}`);
  });
  if (codexHome() !== home) await gatherRecords(context);
}

/** What the rest of the extension needs to know of the editor and its settings. */
export function threadsOptions(context: vscode.ExtensionContext, channel: vscode.LogOutputChannel): ThreadsOptions {
  const home = codexHome();
  const log = {
    info: (line: string): void => channel.info(plain(line, LOG_LINE_CHARACTERS)),
    warn: (line: string): void => channel.warn(plain(line, LOG_LINE_CHARACTERS)),
  };
  return {
    home,
    storage: folderInUse(...recordFolders(context, home)),
    env: process.env,
    ripgrep: editorsRipgrep(vscode.env.appRoot, process, existsSync),
    clientVersion: String(context.extension.packageJSON.version),
    executable: () => pathSetting('executable'),
    openAiExtension: () => vscode.extensions.getExtension(OPENAI_EXTENSION)?.extensionPath ?? null,
    trusted: () => vscode.workspace.isTrusted,
    workspace: (vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri)?.fsPath ?? '',
    keeperProgram: () => (setting('keepRunning') === false ? null : context.asAbsolutePath('dist/keeper.js')),
    commandLine: context.asAbsolutePath('dist/cli.js'),
    startsDaemon: () => setting('startDaemon') === true,
    usesDesktopSocket: () => setting('desktopSocket') === true,
    forkSettings,
    checkSettings,
    tasksAtOnce: () => Math.max(1, Math.floor(Number(setting('tasksAtOnce'))) || DEFAULT_TASKS_AT_ONCE),
    worktreeSetup: () => setting('worktreeSetup') ?? 'ask',
    log,
    warn(text: string): void {
      log.warn(text);
      notify('warning', text);
    },
  };
}
