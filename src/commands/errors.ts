import { messageOf } from '../base/log';
import {
  BranchMovedError,
  CannotRevertError,
  CannotSteerError,
  CleanUpError,
  CommitRefusedError,
  ExecError,
  FolderBusyError,
  FolderMissingError,
  GitHubError,
  NoCopyError,
  NoRepositoryError,
  NoSnapshotError,
  NoThreadError,
  NotAllowedError,
  NotSentError,
  ProviderMissingError,
} from '../threads/threads';

/** Every error of a command has one of these as its `code`, or one of a headless fork's own. */
export const ERRORS = {
  wrongCall: { meaning: 'The argument is not one that the command takes.' },
  noThread: { meaning: 'No thread has that id or name.', type: NoThreadError },
  notSent: { meaning: 'The message was refused, and is in the Outbox with its text.', type: NotSentError },
  cannotSteer: { meaning: 'The running turn cannot be steered from here.', type: CannotSteerError },
  cannotRevert: { meaning: 'Codex cannot drop those turns from the thread.', type: CannotRevertError },
  folderBusy: { meaning: 'A turn is running in the folder whose files would change.', type: FolderBusyError },
  folderMissing: { meaning: "The thread's folder is gone.", type: FolderMissingError },
  providerMissing: { meaning: "The thread's model provider has left Codex's config.", type: ProviderMissingError },
  noRepository: { meaning: 'The folder is not in a Git repository.', type: NoRepositoryError },
  noSnapshot: { meaning: 'There is no snapshot of the files at that turn.', type: NoSnapshotError },
  commitRefused: { meaning: 'Git or one of its hooks refused the commit.', type: CommitRefusedError },
  cleanUpFailed: { meaning: "The repository's clean-up script failed.", type: CleanUpError },
  noCopy: { meaning: 'What only the worktree has could not be kept for Restore.', type: NoCopyError },
  branchMoved: { meaning: "The remote's branch has commits that the task lacks.", type: BranchMovedError },
  github: {
    meaning: 'The GitHub CLI is missing or signed out, or GitHub refused or did not answer.',
    type: GitHubError,
  },
  needsConsent: { meaning: 'Only the user can agree to this.' },
  notAllowed: { meaning: 'An agent asked for more than it may have.', type: NotAllowedError },
  declined: { meaning: 'The confirmation was declined.' },
  failed: { meaning: 'Anything else. The message names the cause.' },
} as const;

export type ErrorCode = keyof typeof ERRORS;

export class CommandError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Gives the error its code. It stays the same object, as callers offer remedies by its class and fields. */
export function coded(error: unknown): Error {
  if (error instanceof CommandError || error instanceof ExecError) return error;
  const [code = 'failed'] =
    Object.entries(ERRORS).find(([, kind]) => 'type' in kind && error instanceof kind.type) ?? [];
  const thrown = error instanceof Error ? error : new Error(messageOf(error));
  // An AbortError has a `code` with no setter.
  return Object.defineProperty(thrown, 'code', { value: code, enumerable: true, configurable: true });
}
