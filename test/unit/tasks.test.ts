import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { subjectOf } from '../../src/model/forks/commitMessage';
import { outcomeOf } from '../../src/model/forks/comparison';
import { MAX_OUTPUT_CHARACTERS } from '../../src/model/forks/job';
import { commentsMessage, placeOf } from '../../src/model/forks/reviewComment';
import { attemptNames, slugOf } from '../../src/model/forks/task';
import { readEnvironment } from '../../src/threads/tasks/scripts/environment';
import { Output } from '../../src/threads/tasks/scripts/script';

const FILE = `version = 1
name = "shop"
[setup]
script = """
npm ci
npm run build
"""
[setup.win32]
script = "npm.cmd ci"
[cleanup]
script = ""
[[actions]]
name = "Démarrer"
icon = "run"
command = "npm start"
[[actions]]
name = "Checks"
icon = "test"
command = "npm.cmd test"
platform = "win32"
[[actions]]
name = "Checks"
icon = "test"
command = "npm test"
`;

function checkoutWith(text: string, name = 'environment.toml') {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'environment-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  fs.mkdirSync(path.join(root, '.codex/environments'), { recursive: true });
  fs.writeFileSync(path.join(root, '.codex/environments', name), text);
  return root;
}

test('the set-up file reads the same with CRLF, a byte-order mark or another name, and by platform', () => {
  const actions = [
    { name: 'Démarrer', command: 'npm start' },
    { name: 'Checks', command: 'npm test' },
  ];
  for (const root of [
    checkoutWith(FILE),
    checkoutWith(`\ufeff${FILE.replaceAll('\n', '\r\n')}`),
    checkoutWith(FILE, 'dev.toml'),
  ])
    expect(readEnvironment(root, 'linux')).toEqual({
      setup: 'npm ci\nnpm run build',
      cleanup: '',
      actions,
      test: 'npm test',
      run: 'npm start',
    });
  expect(readEnvironment(checkoutWith(FILE), 'win32')).toMatchObject({ setup: 'npm.cmd ci', test: 'npm.cmd test' });
  expect(readEnvironment(checkoutWith('', 'notes.txt'))).toBeNull();
});

test.for([
  ['version = 1\n[setup\n', /environment\.toml cannot be used: .*, in line 2\.$/],
  ['[setup]\nscript = 1', /“setup\.script” is missing or of the wrong type/],
  ['[[actions]]\nname = "Run"', /“actions\.0\.command” is missing/],
] as const)('a malformed set-up file names its fault: %j', ([text, fault]) => {
  expect(() => readEnvironment(checkoutWith(text))).toThrow(fault);
});

test('attempts at one prompt get names that differ at their start, and others keep their titles', () => {
  const tries = [{ text: 'Fix it', model: 'big' }, { text: 'Fix it' }, { text: 'Other' }, { text: ' Fix it\n' }];
  expect(attemptNames(tries)).toEqual(['big: Fix it', 'Try 2: Fix it', undefined, 'Try 4: Fix it']);
  expect(attemptNames([tries[0], tries[0]])).toEqual(['Try 1: Fix it', 'Try 2: Fix it']);
  const late = ['a map', 'a list'].map((end) => ({ text: `Rewrite the totals of the basket page with ${end}` }));
  expect(attemptNames(late)).toEqual(['Try 1: …map', 'Try 2: …list']);
});

test("a branch's name and a commit's subject come from the prompt", () => {
  expect(['Ajouter une réduction à Noël', '修复', '```\ncode\n```\nFix this'].map(slugOf)).toEqual([
    'ajouter-une-reduction-a',
    'task',
    'fix-this',
  ]);
  expect(['add tax to cart.js. Then test it', 'iOS needs it', 'word '.repeat(30)].map(subjectOf)).toEqual([
    'Add tax to cart.js',
    'iOS needs it',
    `Word${' word'.repeat(13)}`,
  ]);
});

test('comments go as one message, in file order, at the lines where their code is now', () => {
  const on = (text: string, fields = {}) => {
    const made = { path: 'a.js', line: 1, endLine: 2, quote: 'one\n```', old: null, anchor: null, ...fields };
    const place = placeOf(made, { path: made.path, text: 'new\r\none\r\n```\r\nlast' });
    return { ...made, ...place, made, remarks: [{ author: { type: 'user' }, text, isDue: true }] };
  };
  const comments = [
    on('Too late', { line: 4, endLine: 4, quote: 'gone' }),
    on('Why?'),
    on('Why?', { path: '0.js', old: { store: '', id: '' } }),
  ];
  expect(commentsMessage(comments, (name) => `../${name}`)).toBe(
    [
      'Address these review comments.',
      '../0.js:1-2 (before your changes)\n````\none\n```\n````\nWhy?',
      '../a.js:2-3\n````\none\n```\n````\nWhy?',
      '../a.js:4 (these lines have changed since)\n```\ngone\n```\nToo late',
    ].join('\n\n'),
  );
});

test("an attempt's outcome has the commands whose last run failed, though a later command worked", () => {
  const runs = [
    ['npm test', 1],
    ['lint', 1],
    ['lint', 0],
    ['git status', 0],
  ];
  const items = runs.map(([command, exitCode]) => ({ type: 'command', status: 'completed', command, exitCode }));
  expect(outcomeOf([{ status: 'completed', items }])).toMatchObject({
    lastCommand: { command: 'git status' },
    failedCommands: [{ command: 'npm test', exitCode: 1 }],
  });
});

test('output keeps its end, whole characters, and the last state of a redrawn line', () => {
  const output = new Output();
  const accent = Buffer.from('é');
  output.add('stdout', Buffer.from('x'.repeat(MAX_OUTPUT_CHARACTERS * 2)));
  for (const bytes of [Buffer.from('\n10%\r\x1b[32m100%\x1b[0m\r\n'), accent.subarray(0, 1), accent.subarray(1)])
    output.add('stdout', bytes);
  expect(output.text).toMatch(/^\[The start of the output is left out\.\]\nx+\n100%\né$/);
  expect(output.text.length).toBeLessThanOrEqual(MAX_OUTPUT_CHARACTERS);
});
