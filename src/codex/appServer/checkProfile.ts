// A permission profile that is made for one check, on the command line of the server that runs it.
import { randomBytes } from 'node:crypto';
import type { ThreadSettings } from '../../model/thread/thread';

export type SandboxAccess = Pick<ThreadSettings, 'sandbox' | 'permissionProfile'>;

export interface CheckProfile {
  name: string;
  serverArgs: string[];
}

/**
 * Writes where `access` does, and cannot read the `hidden` folder. A closed network is Codex's `network_proxy`: on Linux
 * that gives a command a loopback of its own, and a proxy that allows no host (0.149 and 0.177).
 */
export function checkProfile({ sandbox }: SandboxAccess, hidden: string, network: 'closed' | 'open'): CheckProfile {
  // Codex would merge a profile of the same name from a config file into this one.
  const name = `check-${randomBytes(6).toString('hex')}`;
  const writes = sandbox?.mode === 'workspace-write';
  const rules = [
    `${JSON.stringify(hidden)}="deny"`,
    ...(writes && sandbox.excludeSlashTmp ? ['":slash_tmp"="read"'] : []),
    ...(writes && sandbox.excludeTmpdirEnvVar ? ['":tmpdir"="read"'] : []),
  ];
  const base = writes ? ':workspace' : ':read-only';
  const settings = [
    `permissions.${name}={extends="${base}",filesystem={${rules.join(',')}},network={enabled=true,allow_local_binding=true}}`,
    `default_permissions="${name}"`,
    ...(network === 'closed' ? ['features.network_proxy=true'] : []),
  ];
  return { name, serverArgs: settings.flatMap((setting) => ['-c', setting]) };
}
