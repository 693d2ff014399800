/** The threads that the window shows. */
export interface OnScreen {
  /** The thread of the tab that has the focus. */
  focused?: string;
  /**
   * The threads to which the document in the editor belongs: as their diff or output, or as a file in their worktree.
   */
  owners?: string[];
  /** The threads of the panels in view, the one used last first. */
  visible: string[];
  /** The one from whose panel the file in the editor was opened. Any thread may work on that file. */
  opener?: string;
  /** The thread that is selected in the tree, if the tree is in view and no other thread has been opened since. */
  selected?: string;
}

/** The one rule for which thread a command means when it names none. Undefined when the screen does not tell. */
export function threadInView(
  { focused, owners = [], visible, opener, selected }: OnScreen,
  final = false,
): string | undefined {
  const shown = (among: (string | undefined)[]): string | undefined => visible.find((id) => among.includes(id));
  const certain = focused ?? shown(owners) ?? owners[0] ?? shown([opener]);
  // Which of several panels was used last is only a guess, which is not enough for a command that cannot be undone.
  return certain ?? (final && visible.length > 1 ? undefined : (visible[0] ?? opener ?? selected));
}

/**
 * With no thread in view, a command takes the `likeliest`: that of the tab used last, or this workspace's newest. One
 * that acts at once and cannot be undone passes the threads that are at work as `rivals`, and is not left to a guess
 * while any other is among them. Undefined: ask.
 */
export function guessedThread(likeliest: { id: string } | null, rivals: { id: string }[]): string | undefined {
  return rivals.some(({ id }) => id !== likeliest?.id) ? undefined : likeliest?.id;
}
