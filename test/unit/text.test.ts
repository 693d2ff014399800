import { expect, test } from 'vitest';
import { withoutShell } from '../../src/codex/shellCommand';
import { plain } from '../../src/editor/ui/plainText';
import { changeSides, countLines } from '../../src/model/transcript/fileChange';
import { threadMarkdown } from '../../src/model/transcript/markdownExport';

test('links, icons, escape codes, bidi controls and line breaks are neutralised for native UI', () => {
  const shown = plain('[go](command:x) $(trash) \u001b[31mred\u001b[0m \u202eevil\r\nnext\u0007');
  expect(shown).not.toMatch(/\]\(|\$\(/);
  expect(shown.replaceAll('\u200b', '')).toBe('[go](command:x) $(trash) red evil next');
  expect(plain('ab🛒🛒', 4)).toBe('ab…');
});

test('only a system shell is left out of the command that the user approves', () => {
  expect(withoutShell(`/bin/bash -lc 'rm "a b"'`)).toBe('rm "a b"');
  for (const command of ["./bash -c 'ls'", "/bin/bash -c 'ls' extra", "/bin/bash -c 'open"])
    expect(withoutShell(command)).toBe(command);
});

test('an edit is counted and split by its hunks, even where a line looks like a header', () => {
  const change = {
    path: 'a',
    kind: 'update',
    movedTo: null,
    diff: '--- a\n+++ a\n@@ -1,2 +1,2 @@\n keep\n--- old\n+new\n@@ -9 +9,2 @@\n end\n+more\n',
  } as const;
  expect(countLines(change)).toEqual({ added: 2, removed: 1 });
  expect(changeSides(change)).toEqual({ before: 'keep\n-- old\n⋯\nend\n', after: 'keep\nnew\n⋯\nend\nmore\n' });
});

test("an export keeps a command's output inside its fence", () => {
  const items = [
    { type: 'user', text: 'Hi\nthere', images: [] },
    { type: 'command', command: 'cat a.md', output: '```\n# Inside\n', exitCode: 0 },
  ];
  expect(threadMarkdown({ id: 'id', title: '<b>', cwd: null }, [{ id: 't', status: 'interrupted', items }])).toBe(
    '# \\<b\\>\n\nSession id\n\n## Turn 1 (interrupted)\n\n**You**\n\n> Hi\n> there\n\n````console\n$ cat a.md\n```\n# Inside\n````\n\nExit code 0\n',
  );
});
