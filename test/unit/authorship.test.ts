import { expect, test } from 'vitest';
import { authorOf, cutAtSaves, onlyReads } from '../../src/model/forks/authorship';
import { withEdits } from '../../src/model/forks/edits';
import { NO_SETTINGS } from '../../src/model/thread/thread';
import { reachOf } from '../../src/threads/snapshots/conducts';

const ran = (text: string, more = {}) => ({
  edited: new Set<string>(),
  writers: [{ text, from: 10, to: 20, reach: null, ...more }],
});
const IDLE = { edited: new Set<string>(), writers: [] };
const PATCHED = { edited: new Set(['/shop/a.js']), writers: [] };

test.for([
  ['the user saved it while a command that names it ran', 'user', { source: 'save' }, ran('touch a.js'), []],
  ['it came with a commit', 'commit', { source: 'commit' }, ran('git pull'), []],
  ['both threads patched the file, and this is our patch', 'turn', { source: 'edit' }, PATCHED, [PATCHED]],
  ['the turn ran nothing', 'user', {}, IDLE, []],
  ['a command that names it ran then', 'turn', {}, ran('sed -i s/x/y/ src/a.js'), []],
  ['the command names only files like it', 'unknown', {}, ran('touch data.js a.json'), []],
  ['the command had ended', 'user', { at: 21 }, ran('touch a.js'), []],
  ['its time is not known', 'unknown', { at: null }, ran('make'), []],
  ['the sandbox could not write there', 'user', {}, ran('touch a.js', { reach: ['/shop/sub'] }), []],
  ['another thread patched it', 'thread', {}, ran('node a.js'), [PATCHED]],
  ["only another thread's command ran then", 'thread', {}, ran('make', { to: 12 }), [ran('make')]],
  ["only another thread's command names it", 'thread', {}, ran('make'), [ran('touch a.js')]],
  ["either thread's command may have written it", 'unknown', {}, ran('make'), [ran('make')]],
  ["the turn's patch is mixed with another's lines", 'unknown', { holdsEdit: true }, PATCHED, []],
] as const)('when %s, the author is: %s', ([, author, evidence, own, others]) => {
  expect(authorOf({ file: '/shop/a.js', source: null, at: 15, holdsEdit: false, ...evidence }, own, others)).toBe(
    author,
  );
});

test('only a command that plainly writes nothing counts as a read', () => {
  const reads = ["rg -n 'a|b>' src 2>/dev/null | head", "cd x && sed -n '1,9p' a", 'until [ -e go ]; do sleep 1; done'];
  const others = [
    'cat a > b',
    'cat a | tee b',
    'echo "$(rm a)"',
    'sed -n -i p a',
    'git diff --output=a',
    'ls; make',
    'catalog',
  ];
  expect([...reads, ...others].filter(onlyReads)).toEqual(reads);
});

test('a sandbox limits what a turn wrote only while no command can have been let out of it', () => {
  const settings = {
    ...NO_SETTINGS,
    cwd: '/shop',
    sandbox: { mode: 'read-only' },
    approvalPolicy: 'on-request',
  } as const;
  expect([
    reachOf(settings, true),
    reachOf(settings, false),
    reachOf({ ...settings, approvalsReviewer: 'auto_review' }, true),
    reachOf({ ...settings, permissionProfile: 'mine' }, true),
    reachOf({ ...settings, approvalPolicy: 'never' }, false),
  ]).toEqual([[], null, null, null, []]);
});

const version = (id: string) => ({ mode: '100644', id });

test.for([
  ['seen whole', { at: 5, before: version('1'), after: version('2') }, '0>1 (1>2) 2>3'],
  ['whose content was not seen', { at: 5 }, '(0>3)'],
  ['of its folder', { at: 5, path: 'src' }, '(0>3)'],
  ['that the last snapshot just missed', { at: 11, before: version('3'), after: version('4') }, '0>3'],
  ['that the last snapshot just caught', { at: 11, before: version('2'), after: version('3') }, '0>2 (2>3)'],
] as const)("a file's change is cut at a save %s", ([, save, expected]) => {
  const stretches = cutAtSaves(
    { path: 'src/a', before: version('0'), after: version('3') },
    [{ path: 'src/a', ...save }],
    10,
  );
  const words = stretches.map(({ before, after, saved }) =>
    saved ? `(${before.id}>${after.id})` : `${before.id}>${after.id}`,
  );
  expect(words.join(' ')).toBe(expected);
});

test('edits are made again at the nearest place, whatever the line ends, and one that does not fit is not', () => {
  const update = (diff: string) => [{ path: 'a', kind: 'update', movedTo: null, diff }] as const;
  expect(withEdits('x\ny\nx\n', 'other', update('@@ -3 +3 @@\n-x\n+z\n'))).toEqual({ text: 'x\ny\nz\n', made: 1 });
  expect(withEdits('x\r\ny', 'z\r\ny\r\n', update('@@ -1 +1 @@\n-x\n+z\n'))).toEqual({ text: 'z\r\ny\r\n', made: 1 });
  expect(withEdits('', 'z\n', update('@@ -0,0 +1 @@\n+z\n'))).toEqual({ text: 'z\n', made: 1 });
  expect(withEdits('y\n', 'z\n', update('@@ -1 +1 @@\n-x\n+z\n'))).toEqual({ text: 'y\n', made: 0 });
});
