// The rules for a model that uses the tools of `codex-threads mcp`.
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { ACCESS_MODES, type ThreadSettings } from './thread';

/** How many threads that are not archived may have been started under one of the user's, at any depth. */
export const MOST_STARTED = 8;
/** A thread that the user started is at depth 0. */
export const DEEPEST = 2;

/** What a thread has to do with agents. */
export interface Agency {
  /** The user has given it the tools, or taken them away. */
  agentTools?: boolean;
  /** The agent that started it: a thread's id, or a folder for a caller that is no thread. */
  startedBy?: string;
}

const canWrite = ({ cwd, sandbox }: ThreadSettings, folder: string): boolean =>
  sandbox?.mode === 'workspace-write' &&
  [cwd ?? [], sandbox.writableRoots].flat().some((root) => isWithin(pathKey(folder), pathKey(root)));

/**
 * What a thread with the `other` settings could do that one with its `own` cannot, or null. Paths must have no links in
 * them. `other.cwd` is null where the folder does not count, as for a worktree that is made for the caller.
 */
export function excessOf(other: ThreadSettings, own: ThreadSettings): string | null {
  const [theirs, ours] = [other.sandbox, own.sandbox ?? { mode: 'read-only' as const }];
  if (own.approvalPolicy === 'untrusted' && other.approvalPolicy !== 'untrusted') return 'run commands unasked';
  if (ours.mode === 'danger-full-access' && !own.permissionProfile) return null;
  if (other.permissionProfile !== own.permissionProfile) return 'work under another permission profile';
  if (![null, 'user', own.approvalsReviewer].includes(other.approvalsReviewer))
    return 'have its approvals answered by a model';
  if (!theirs) return 'have any access, as none is on record';
  if (ACCESS_MODES.indexOf(theirs.mode) > ACCESS_MODES.indexOf(ours.mode))
    return theirs.mode === 'workspace-write' ? 'change files' : 'work with no sandbox';
  if (theirs.mode !== 'workspace-write' || ours.mode !== 'workspace-write') return null;
  if (theirs.networkAccess && !ours.networkAccess) return 'use the network';
  if ((ours.excludeSlashTmp && !theirs.excludeSlashTmp) || (ours.excludeTmpdirEnvVar && !theirs.excludeTmpdirEnvVar))
    return 'write in the temporary folder';
  const beyond = [other.cwd ?? [], theirs.writableRoots].flat().find((folder) => !canWrite(own, folder));
  return beyond === undefined ? null : `write in ${beyond}`;
}
