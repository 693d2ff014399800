import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { argumentOf } from '../../src/cli/argument';
import { tableOf } from '../../src/cli/columns';
import { candidates } from '../../src/cli/completion';
import { statusOfResult } from '../../src/cli/exitStatus';
import { kebab } from '../../src/cli/flags';
import { programFor } from '../../src/cli/program';
import { COMMAND_NAMES, rowOf } from '../../src/commands/table';

const program = programFor(
  { version: '0', programs: '', env: {}, warn: expect.unreachable },
  undefined,
  expect.unreachable,
);
const textOf = (spans) => spans.map((span) => span.text ?? span).join('');

test('every row that needs no screen is a command, whose help has an example', () => {
  for (const name of COMMAND_NAMES.filter((each) => each !== 'board')) {
    const command = program.commands.find((each) => each.name() === kebab(name));
    expect(Boolean(command), name).toBe(Boolean(rowOf(name).run));
    let help = '';
    command?.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    if (command) expect(help).toContain(`Examples:\n  codex-threads ${kebab(name)}`);
  }
});

test("the help of blame does not say that its path is from the repository's root, as that of other commands is", () => {
  const helpOf = (name: string) => program.commands.find((each) => each.name() === name)?.helpInformation();
  expect(['blame', 'comment'].map((name) => helpOf(name)?.includes("repository's root"))).toEqual([false, true]);
});

test.for([
  ['steer', ['Tax', 'use', 'August'], { threadId: 'Tax', text: 'use August' }],
  ['land', ['Tax', 'Shipping'], { threadIds: ['Tax', 'Shipping'] }],
  ['new', ['Add a tax'], { cwd: process.cwd(), text: 'Add a tax' }],
  ['rename', ['Tax', 'VAT'], { threadId: 'Tax', name: 'VAT' }],
])('the words of %s %j fill its fields', async ([name, words, fields]) => {
  expect(await argumentOf(rowOf(name).input, words, {}, false)).toEqual(fields);
});

test.for([
  ['send', { state: 'accepted' }, 0],
  ['queue', { state: 'held' }, 0],
  ['send', { state: 'notSent' }, 1],
  ['steer', { state: 'unconfirmed' }, 3],
  ['wait', { status: 'needsYou', reason: 'An approval.' }, 4],
  ['wait', { status: 'running', reason: 'The time ran out.' }, 1],
  ['check', { ok: false }, 1],
  ['land', [{ commit: 'abc' }, { commit: null, reason: 'It conflicts.' }], 1],
  ['updateWorktree', { files: [], conflicts: ['a'] }, 4],
])('%s with %j ends with %d', ([name, result, status]) => {
  expect(statusOfResult(name, result)).toBe(status);
});

test('a table fits any terminal with its ids whole, and a pipe gets one line of tabs for each row', () => {
  const columns = [{ head: 'id', whole: true }, { head: 'title' }, { head: 'folder' }];
  const rows = [['01a2bfc5-1234', '消費税を追加する 👩‍👩‍👧 and\nmore\t\x1b[2Jwords '.repeat(3), 'shop']];
  for (let room = 14; room < 120; room += 5) {
    const lines = textOf(tableOf(columns, rows, room))
      .trimEnd()
      .split('\n');
    expect([lines.length, lines[1].slice(0, 13)]).toEqual([2, rows[0][0]]);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(room);
  }
  expect(textOf(tableOf(columns, rows, null))).toMatch(/^01a2bfc5-1234\t[^\p{Cc}]+\tshop\n$/u);
});

test.for([
  [['completi'], ['completion']],
  [['steer', '01'], ['01a2']],
  [['new', '--worktr'], ['--worktree']],
  [['new', '--access', 'w'], ['workspace-write']],
  [['steer', '01a2', ''], []],
])('%j is completed with %j', async ([words, found]) => {
  expect(await candidates(program, words, async () => ['01a2', '02b3'])).toEqual(found);
});
