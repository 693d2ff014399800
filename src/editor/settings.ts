import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import untildify from 'untildify';
import * as vscode from 'vscode';
import {
  type CheckSettings,
  DEFAULT_CHECK_SECONDS,
  DEFAULT_FORK_SETTINGS,
  type ForkSettings,
  homeFrom,
} from '../threads/threads';

const DAY_SECONDS = 86_400;

interface Settings extends ForkSettings {
  executable: string;
  home: string;
  enterWhileBusy: 'steer' | 'queue';
  notifications: boolean;
  keepRunning: boolean;
  startDaemon: boolean;
  desktopSocket: boolean;
  worktreeSetup: 'ask' | 'always' | 'never';
  checkCommand: string;
  checkSeconds: number;
  tasksAtOnce: number;
  whoWroteHover: boolean;
}

export function setting<Name extends keyof Settings>(name: Name): Settings[Name] | undefined {
  return vscode.workspace.getConfiguration('codexThreads').get(name);
}

export function onSettingChange(name: keyof Settings, listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration(
    (event) => event.affectsConfiguration(`codexThreads.${name}`) && listener(),
  );
}

/** As people paste it: perhaps with blanks or quotes round it, or starting with `~`. */
export function pathSetting(name: 'executable' | 'home' | 'worktreeFolder'): string {
  return untildify((setting(name) ?? '').trim().replace(/^(["'])(.*)\1$/, '$2'));
}

export function codexHome(): string {
  return homeFrom(pathSetting('home'), process.env);
}

export function forkSettings(): ForkSettings {
  const of = <Name extends keyof ForkSettings>(name: Name): ForkSettings[Name] =>
    setting(name) ?? DEFAULT_FORK_SETTINGS[name];
  return {
    snapshots: of('snapshots'),
    snapshotDays: Math.max(1, of('snapshotDays')),
    snapshotMegabytes: Math.max(10, of('snapshotMegabytes')),
    worktreeFolder: pathSetting('worktreeFolder'),
    copyToWorktrees: of('copyToWorktrees'),
  };
}

/** A workspace's settings say nothing of a folder outside it, so the user's own are read apart from them. */
export function checkSettings(): CheckSettings {
  const of = (read: <T>(name: keyof Settings) => T | undefined): CheckSettings => ({
    setting: read<string>('checkCommand')?.trim() ?? '',
    seconds: Math.min(Math.max(1, read<number>('checkSeconds') ?? DEFAULT_CHECK_SECONDS), DAY_SECONDS),
  });
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => ({
    folder: existsSync(uri.fsPath) ? realpathSync(uri.fsPath) : uri.fsPath,
    ...of((name) => vscode.workspace.getConfiguration('codexThreads', uri).get(name)),
  }));
  const users = vscode.workspace.getConfiguration('codexThreads');
  return { ...of(<T>(name: string) => users.inspect<T>(name)?.globalValue), folders };
}

export function withTilde(folder: string): string {
  const home = homedir();
  return folder === home || folder.startsWith(home + path.sep) ? `~${folder.slice(home.length)}` : folder;
}

/** Opens the tab whose value counts, as one that is typed under User would be overridden by the workspace's. */
export function openSetting(name: string): Thenable<unknown> {
  const isOverridden = vscode.workspace.getConfiguration('codexThreads').inspect(name)?.workspaceValue !== undefined;
  // On a remote, the User tab does not list the settings that belong to a machine.
  const isRemote = vscode.env.remoteName !== undefined && ['home', 'executable'].includes(name);
  const tab = isRemote ? 'Remote' : isOverridden ? 'Workspace' : '';
  return vscode.commands.executeCommand(`workbench.action.open${tab}Settings`, { query: `codexThreads.${name}` });
}
