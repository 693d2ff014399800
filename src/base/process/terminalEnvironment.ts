/** What VS Code takes out of a terminal's environment. */
const EDITORS_OWN =
  /^(ELECTRON_.+|VSCODE_(?!PORTABLE|SHELL_LOGIN|ENV_(REPLACE|APPEND|PREPEND)).+|SNAP(_.*)?|GDK_PIXBUF_.+)$/;
/** The editor's Snap keeps each variable that it changes under this suffix, and empty if it was not set. */
const ORIGINAL = '_VSCODE_SNAP_ORIG';

/** The environment that the editor would give a terminal. Some linters relax their rules on seeing `VSCODE_PID`. */
export function terminalEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const entries = Object.entries(env).flatMap(([name, value]) => {
    if (name.endsWith(ORIGINAL)) return value ? [[name.slice(0, -ORIGINAL.length), value] as const] : [];
    return name + ORIGINAL in env ? [] : [[name, value] as const];
  });
  return Object.fromEntries(entries.filter(([name]) => !EDITORS_OWN.test(name)));
}
