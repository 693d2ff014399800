import type { Access, Mode } from './thread';

const PREFIX = 'new:';
const FAN_OUT = 'fanOut:';

/** What stands for a thread's id until its first message has started it. With no folder chosen, `cwd` is empty. */
export function newThreadId(cwd: string): string {
  return PREFIX + cwd;
}

/** The folder in which it would start, or null for the id of a real thread. */
function folderOfNew(id: string): string | null {
  return id.startsWith(PREFIX) ? id.slice(PREFIX.length) : null;
}

/** The id of the page on which the forks of a Fan Out are described. */
export function fanOutId(sourceId: string): string {
  return FAN_OUT + sourceId;
}

/** The thread that would be forked, or null for any other id. */
export function sourceOfNew(id: string): string | null {
  return id.startsWith(FAN_OUT) ? id.slice(FAN_OUT.length) : null;
}

export function isNew(id: string): boolean {
  return keyOfNew(id) !== null;
}

/** What its choices are kept by: its folder, or Fan Out's id. */
export function keyOfNew(id: string): string | null {
  return sourceOfNew(id) === null ? folderOfNew(id) : id;
}

/** What a thread is started with. Codex decides whatever is left out. */
export interface Choices {
  model?: string;
  effort?: string;
  access?: Access;
  mode?: Mode;
  worktree?: boolean;
  agentTools?: boolean;
}

export interface Defaults extends Choices {
  /** Set where Codex starts a thread read-only for want of trust. A task has a worktree of its own to edit. */
  taskAccess?: Access;
}

/**
 * What to remember after a change. A choice that equals Codex's default is not kept, so that it goes on following the
 * config. Full access never is.
 */
export function remembered(before: Choices, change: Choices, defaults: Defaults): Choices {
  const { model, effort } = change.model ? change : { ...before, effort: change.effort ?? before.effort };
  const access = change.access === 'danger-full-access' ? before.access : (change.access ?? before.access);
  const unless = <T>(value: T, usual: T): T | undefined => (value === usual ? undefined : value);
  return {
    model: unless(model, defaults.model),
    effort: unless(effort, defaults.effort),
    access: defaults.taskAccess ? access : unless(access, defaults.access),
    mode: unless(change.mode ?? before.mode, defaults.mode ?? 'default'),
    worktree: unless(change.worktree ?? before.worktree, false),
    agentTools: unless(change.agentTools ?? before.agentTools, false),
  };
}
