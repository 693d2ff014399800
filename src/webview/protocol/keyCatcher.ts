/** A thread's page runs this before its style sheet and its bundle have loaded. The bundle takes `caughtKeys` over. */
export const KEY_CATCHER =
  "window.caughtKeys = []; addEventListener('keydown', (event) => window.caughtKeys?.push(event));";

export interface KeyCatcher {
  caughtKeys?: { key: string; ctrlKey: boolean; metaKey: boolean; altKey: boolean; defaultPrevented: boolean }[];
}
