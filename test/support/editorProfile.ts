// A throwaway VS Code profile with no welcome page, chat, telemetry or updates.

import fs from 'node:fs';
import path from 'node:path';
import { endKeepers } from './keepers';
import { removeFolder, scratchFolder } from './scratchCodex';

const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'window.autoDetectColorScheme': true,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  'remote.autoForwardPorts': false,
  // The extension host would still list every process's sockets every few seconds.
  'remote.autoForwardPortsSource': 'output',
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  // On a canvas, a terminal's text cannot be read.
  'terminal.integrated.gpuAcceleration': 'off',
};

/** Once the extension is active, this has a link to each Codex home's records. */
export const globalStorageIn = (dataDir: string) =>
  path.join(dataDir, 'User/globalStorage/codex-threads.codex-threads');

export function createProfile(settings: Record<string, unknown> = {}, extensions?: string) {
  const root = scratchFolder('editor');
  const dataDir = path.join(root, 'data');
  const user = path.join(dataDir, 'User');
  function reset() {
    removeFolder(user);
    fs.mkdirSync(path.join(user, 'globalStorage'), { recursive: true });
    fs.writeFileSync(path.join(user, 'settings.json'), JSON.stringify({ ...QUIET, ...settings }));
  }
  reset();
  return {
    root,
    dataDir,
    /** Forgets the settings and the storage of the windows so far. */
    reset,
    args: [`--user-data-dir=${dataDir}`, `--extensions-dir=${extensions ?? path.join(root, 'extensions')}`],
    remove() {
      endKeepers(globalStorageIn(dataDir));
      removeFolder(root);
    },
  };
}
