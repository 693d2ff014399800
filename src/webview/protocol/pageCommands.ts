// biome-ignore-all format: `npm run generate` writes this file from the table of commands.

/** The only commands that a page can run, without `codexThreads.`. */
export const PAGE_COMMANDS = ['new', 'newTask', 'configure', 'rename', 'archive', 'unarchive', 'openInTerminal', 'send', 'steer', 'queue', 'stop', 'retry', 'continue', 'dismissInterruption', 'answer', 'compact', 'goal', 'review', 'ask', 'editMessage', 'moveMessage', 'steerMessage', 'cancelMessage', 'resubmitMessage', 'discardMessage', 'pauseQueue', 'resumeQueue', 'resumeAtReset', 'fork', 'editAndFork', 'implementPlan', 'fanOut', 'showOverlap', 'compare', 'showChanges', 'keep', 'undoKeep', 'resolveConflicts', 'rewind', 'undoRewind', 'finishRewind', 'showRewindChanges', 'setUp', 'check', 'changeCheck', 'cancelCheck', 'sendCheck', 'checkInTerminal', 'runAction', 'commit', 'openInSourceControl', 'updateWorktree', 'undoUpdate', 'sendConflicts', 'openWorktree', 'removeWorktree', 'tidy', 'archiveOtherForks', 'restoreWorktree', 'reviewChanges', 'sendComments', 'export', 'open', 'openInSideBar', 'openInTab', 'switchThread', 'findInThread', 'copySessionId', 'forkGraph'] as const;

/** The host adds the `threadId`, and asks for whatever else is missing. */
export interface PageArguments {
  new: { cwd?: string; text?: string; images?: string[]; name?: string; model?: string; effort?: string; access?: 'read-only' | 'workspace-write' | 'danger-full-access'; mode?: 'default' | 'plan'; worktree?: boolean; base?: string; currentFiles?: boolean; draft?: string };
  newTask: { cwd?: string };
  configure: { model?: string; effort?: string; access?: 'read-only' | 'workspace-write' | 'danger-full-access'; mode?: 'default' | 'plan'; approvalPolicy?: 'untrusted' | 'on-request' | 'never'; cwd?: string; ask?: 'model' | 'access' | 'mode' | 'approvalPolicy' | 'cwd' };
  rename: { name?: string };
  archive: Record<string, never>;
  unarchive: Record<string, never>;
  openInTerminal: Record<string, never>;
  send: { text?: string; images?: string[]; messageId?: string; context?: string; suggestion?: string };
  steer: { text?: string; images?: string[]; messageId?: string; context?: string; suggestion?: string };
  queue: { text?: string; images?: string[]; messageId?: string; context?: string; suggestion?: string };
  stop: Record<string, never>;
  retry: Record<string, never>;
  continue: Record<string, never>;
  dismissInterruption: Record<string, never>;
  answer: { requestId?: string; choice?: string; answers?: Record<string, string> };
  compact: Record<string, never>;
  goal: { objective?: string; paused?: boolean; clear?: boolean };
  review: { base?: string; commit?: string; instructions?: string };
  ask: { text?: string };
  editMessage: { messageId?: string; text?: string };
  moveMessage: { messageId?: string; index?: number };
  steerMessage: { messageId?: string };
  cancelMessage: { messageId?: string };
  resubmitMessage: { messageId?: string };
  discardMessage: { messageId?: string };
  pauseQueue: Record<string, never>;
  resumeQueue: Record<string, never>;
  resumeAtReset: { enabled?: boolean };
  fork: { afterTurnId?: string; beforeTurnId?: string; currentFiles?: boolean; access?: 'read-only' | 'workspace-write' | 'danger-full-access'; worktree?: boolean; text?: string; images?: string[]; name?: string; cwd?: string; provider?: string; model?: string; effort?: string; mode?: 'default' | 'plan'; messageId?: string };
  editAndFork: { turnId?: string; itemId?: string; worktree?: boolean; currentFiles?: boolean; access?: 'read-only' | 'workspace-write' | 'danger-full-access'; provider?: string; model?: string };
  implementPlan: { inFork?: boolean; provider?: string; model?: string };
  fanOut: { variants?: { text: string; name?: string; model?: string; effort?: string }[]; afterTurnId?: string; beforeTurnId?: string; currentFiles?: boolean; access?: 'read-only' | 'workspace-write' | 'danger-full-access'; mode?: 'default' | 'plan'; fresh?: boolean; cwd?: string; base?: string };
  showOverlap: { againstThreadId?: string };
  compare: { threadIds?: string[] };
  showChanges: { turnId?: string };
  keep: { revertLaterTurns?: boolean; leaveOut?: boolean | string[] };
  undoKeep: Record<string, never>;
  resolveConflicts: { path?: string; take?: 'mine' | 'theirs' };
  rewind: { turnId?: string; files?: boolean; conversation?: boolean; inFork?: boolean; stop?: boolean; lastTurnId?: string; leaveOut?: boolean | string[] };
  undoRewind: Record<string, never>;
  finishRewind: { leave?: boolean };
  showRewindChanges: { turnId?: string; path?: string };
  setUp: { choice?: 'run' | 'skip' | 'cancel'; jobId?: string };
  check: { command?: string };
  changeCheck: Record<string, never>;
  cancelCheck: Record<string, never>;
  sendCheck: Record<string, never>;
  checkInTerminal: Record<string, never>;
  runAction: { name?: string };
  commit: { message?: string; force?: boolean; mixed?: string[] };
  openInSourceControl: Record<string, never>;
  updateWorktree: Record<string, never>;
  undoUpdate: Record<string, never>;
  sendConflicts: Record<string, never>;
  openWorktree: { in?: 'window' | 'terminal' };
  removeWorktree: { force?: boolean; withoutCopy?: boolean; others?: string[] };
  tidy: { force?: boolean; withoutCopy?: boolean };
  archiveOtherForks: { force?: boolean; withoutCopy?: boolean; threadIds?: string[] };
  restoreWorktree: Record<string, never>;
  reviewChanges: Record<string, never>;
  sendComments: { choose?: boolean };
  export: Record<string, never>;
  open: { turnId?: string; preview?: boolean };
  openInSideBar: Record<string, never>;
  openInTab: Record<string, never>;
  switchThread: Record<string, never>;
  findInThread: Record<string, never>;
  copySessionId: Record<string, never>;
  forkGraph: Record<string, never>;
}
