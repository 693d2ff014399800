/** What a command needs of a thread. Each is one of the flags by which a thread's menus go too. */
export const NEEDS = [
  'busy',
  'idle',
  'failed',
  'cutOff',
  'archived',
  'pinned',
  'loose',
  'kin',
  'loaded',
  'worktree',
  'kept',
  'waiting',
  'returned',
  'message',
] as const;
export type Need = (typeof NEEDS)[number];
