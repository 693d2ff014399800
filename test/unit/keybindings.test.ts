import fs from 'node:fs';
import vm from 'node:vm';
import { expect, test } from 'vitest';

const { keybindings } = JSON.parse(fs.readFileSync('package.json', 'utf8')).contributes;

/** Where the default keymaps use the chords' first key alone, as their `when` clauses say, less what is always true. */
const TAKEN = {
  'Clear Terminal':
    "isMac && (terminalFocus || accessibleViewIsShown && accessibleViewCurrentProviderId == 'terminal')",
  "Cursor's inline edit": 'codexThreads.inCursor && editorFocus',
  "Cursor's terminal prompt": 'codexThreads.inCursor && (terminalFocus || terminalPromptBarVisible)',
};

const FOCUSES = [
  {},
  { editorFocus: true },
  { terminalFocus: true },
  { terminalPromptBarVisible: true },
  { accessibleViewIsShown: true, accessibleViewCurrentProviderId: 'terminal' },
  { accessibleViewIsShown: true, accessibleViewCurrentProviderId: 'hover' },
];
const UNSET = Object.fromEntries(FOCUSES.flatMap(Object.keys).map((key) => [key, undefined]));
const CONTEXTS = FOCUSES.flatMap((focus) =>
  [false, true].flatMap((isMac) =>
    [false, true].map((inCursor) => ({ ...focus, isMac, codexThreads: { inCursor, canDrop: true } })),
  ),
);

/** These clauses are JavaScript too, and a key that is misspelt throws. */
const holds = (when: string, context: object) => Boolean(vm.runInNewContext(when, { ...UNSET, ...context }));

test('a chord yields exactly where a default keymap uses its first key alone', () => {
  expect(keybindings).not.toEqual([]);
  const free = CONTEXTS.filter((context) => !Object.values(TAKEN).some((when) => holds(when, context)));
  for (const { command, when = 'true' } of keybindings)
    expect(
      CONTEXTS.filter((context) => holds(when, context)),
      command,
      // New Thread has a second binding, which takes the focus out of a file without waiting for the extension.
      // That one and Drop Hunk are only for an editor.
    ).toEqual(/runCommands|dropHunk/.test(command) ? free.filter((context) => 'editorFocus' in context) : free);
});
