/** What a command can need of a thread. Most are flags by which a thread's menus go too. */
const NEEDS = [
  'idle',
  'failed',
  'cutOff',
  'plan',
  'archived',
  'unarchived',
  'loaded',
  'pinned',
  'loose',
  'kin',
  'forked',
  'task',
  'worktree',
  'movable',
  'moved',
  'comments',
  'commented',
  'held',
  'kept',
  'dropped',
  'conflicts',
  'updated',
  'marked',
  'checking',
  'checkFailed',
  'app',
  'landing',
  'pull',
  'rewound',
  'message',
  'waiting',
  'returned',
] as const;
export type Need = (typeof NEEDS)[number];

/** What is known without reading any thread. */
const ON_RECORD: readonly Need[] = [
  'task',
  'worktree',
  'comments',
  'commented',
  'kept',
  'message',
  'waiting',
  'returned',
];

/** What only a task can have, so that it is lacking where there is no worktree. */
const OF_TASK: readonly Need[] = ['moved', 'updated', 'marked', 'checking', 'checkFailed', 'app', 'landing', 'pull'];

/**
 * The needs whose commands the palette leaves out. `flags` are those of the thread in view. With none in view a command
 * guesses or asks, so they are those of all threads that we have records of, and only what those would show is judged.
 */
export function lacking(flags: string[], isInView: boolean): Need[] {
  const known = flags.includes('worktree') ? ON_RECORD : [...ON_RECORD, ...OF_TASK];
  return (isInView ? NEEDS : known).filter((need) => !flags.includes(need));
}
