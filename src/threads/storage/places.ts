// Where a Codex home and its records are.
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import path from 'node:path';
import untildify from 'untildify';
import { pathKey } from '../../base/disk/pathKey';

export const KEEPERS_FOLDER = 'keepers';

export function homeFrom(setting: string, env: NodeJS.ProcessEnv): string {
  return path.resolve(homedir(), setting || untildify(env.CODEX_HOME?.trim() ?? '') || '.codex');
}

/** It holds every Codex home's records, for all editors. */
export function recordsFolder(env: NodeJS.ProcessEnv): string {
  return path.resolve(env.HOME ?? homedir(), '.codex-threads', 'records');
}

/** Each Codex home has a folder of its own, since a message must never be settled against another home's threads. */
export function storageFor(records: string, home: string): string {
  return path.join(records, createHash('sha256').update(pathKey(home)).digest('hex').slice(0, 16));
}
