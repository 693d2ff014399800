import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test as base, expect, vi } from 'vitest';
import { MAX_FILE_BYTES } from '../../src/git/disk';
import { keepBench } from '../support/keepBench';

const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changed[at] ?? at}\n`).join('');
const names = (list: { path: string }[]) => list.map((each) => each.path).sort();

async function open() {
  const bench = await keepBench({ a: lines(), b: lines(), '.gitignore': '.env\nbuild/\n' });
  bench.source.git('config', 'user.name', 'Ada');
  bench.source.git('config', 'user.email', 'ada@example.com');
  const own = async (id: string) => names((await bench.files.forkChanges(id)).changes);
  return { ...bench, own };
}

const test = base.extend<{ bench: Awaited<ReturnType<typeof open>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await open();
    await use(bench);
    await bench.close();
  },
});

test('a task starts from the commit, and has the uncommitted changes only if they are asked for', async ({ bench }) => {
  const { source } = bench;
  const committed = source.files();
  source.write({ a: 'dirty', b: null, 'né w': 'untracked' });
  const clean = await bench.task('clean');
  expect([clean.files(), clean.git('status', '--porcelain'), await bench.own('clean')]).toEqual([committed, '', []]);
  expect((await bench.task('dirty', { currentFiles: true })).files()).toEqual(source.files());
  expect(await bench.own('dirty')).toEqual([]);
});

test("a task from a branch has that branch's files as Git checks them out, and can bring uncommitted changes", async ({
  bench,
}) => {
  const { source } = bench;
  source.git('switch', '-c', 'other');
  source.commit({ '.gitattributes': '*.bat text eol=crlf\n', 'é run.bat': 'one\ntwo\n', a: lines({ 0: 'other' }) });
  source.git('switch', 'main');
  source.write({ a: lines({ 11: 'mine' }) });
  const task = await bench.task('t', { base: ' other ' });
  expect(task.files()).toMatchObject({ 'é run.bat': 'one\r\ntwo\r\n', a: lines({ 0: 'other' }) });
  expect([task.git('status', '--porcelain'), task.git('rev-parse', 'HEAD')]).toEqual([
    '',
    source.git('rev-parse', 'other'),
  ]);
  expect((await bench.task('u', { base: 'other', currentFiles: true })).files().a).toBe(
    lines({ 0: 'other', 11: 'mine' }),
  );

  source.write({ a: lines({ 0: 'mine' }) });
  const before = source.git('worktree', 'list');
  await expect(bench.task('v', { base: 'other', currentFiles: true })).rejects.toThrow(
    'changes to a conflict with other',
  );
  await expect(bench.task('v', { base: '--all' })).rejects.toThrow('There is no branch or commit --all');
  expect(source.git('worktree', 'list')).toBe(before);
});

test.for([
  ['plain', '.env\nbuild/*.txt\nnotes\n'],
  ['CRLF and a byte-order mark', '\ufeff.env\r\nbuild/*.txt\r\nnotes\r\n'],
])('.worktreeinclude copies what it names and Git ignores: %s', async ([, include], { bench }) => {
  bench.source.write({
    '.worktreeinclude': include,
    '.env': 'secret',
    'build/é 1.txt': '1',
    'build/2.js': '2',
    notes: 'not ignored',
  });
  expect(Object.keys((await bench.task('t')).files()).sort()).toEqual([
    '.env',
    '.gitignore',
    'a',
    'b',
    'build/é 1.txt',
  ]);
});

test('a file that only an uncommitted rule ignores is not copied to where it would be committed', async ({ bench }) => {
  bench.source.write({ '.worktreeinclude': 'key\n', '.gitignore': 'key\n', key: 'secret' });
  expect((await bench.task('t')).files().key).toBeUndefined();
});

test("Commit holds only the task's own lines, under the user's name, and a second one only what is new", async ({
  bench,
}) => {
  const { source, files } = bench;
  source.write({ a: lines({ 0: 'inherited' }), b: lines({ 0: 'inherited' }), note: 'inherited' });
  const task = await bench.task('t', { currentFiles: true });
  await expect(files.commit('t', 'Nothing')).rejects.toThrow('has no changes of its own');
  task.write({ a: lines({ 0: 'inherited', 11: 'own' }), 'new é': 'own' });
  const before = task.files();
  const made = await files.commit('t', '# Not a comment\n\n$(body)');
  expect(made).toEqual({
    commit: task.git('rev-parse', 'HEAD'),
    branch: task.git('branch', '--show-current'),
    leftOut: ['a', 'b', 'note'],
  });
  expect(task.git('log', '-1', '--format=%an %B')).toBe('Ada # Not a comment\n\n$(body)\n');
  expect(task.git('diff', '-z', '--name-only', 'main', 'HEAD')).toBe('a\0new é\0');
  expect(`${task.git('show', 'HEAD:a')}\n`).toBe(lines({ 11: 'own' }));
  expect([task.files(), task.git('status', '--porcelain')]).toEqual([before, ' M a\n M b\n?? note']);
  expect(await files.hasUnkeptWork('t')).toBe(false);

  task.write({ a: lines({ 0: 'inherited', 11: 'again' }), 'new é': null });
  expect(await files.hasUnkeptWork('t')).toBe(true);
  await files.commit('t', 'Again');
  expect(task.git('diff', '--name-only', 'main', 'HEAD')).toBe('a');
  expect(`${task.git('show', 'HEAD:a')}\n`).toBe(lines({ 11: 'again' }));
  expect(await files.removeWorktree('t', false)).toEqual([{ branch: made.branch }]);
});

test('changes that cannot be separated are named first, and committed only when that is agreed', async ({ bench }) => {
  bench.source.write({ a: lines({ 5: 'inherited' }) });
  const task = await bench.task('t', { currentFiles: true });
  task.write({ a: lines({ 5: 'inherited and own' }) });
  expect(await bench.files.previewCommit('t')).toMatchObject({ paths: ['a'], mixed: ['a'] });
  await expect(bench.files.commit('t', 'Both')).rejects.toThrow('in a, the thread');
  await bench.files.commit('t', 'Both', { mixed: ['a'] });
  expect([task.git('status', '--porcelain'), await bench.files.hasUnkeptWork('t')]).toEqual(['', false]);
});

test("the checkout's hook refuses with its own words and loses nothing, and the worktree's copy never runs", async ({
  bench,
}) => {
  const { source, files } = bench;
  const hook = (root: string, line: string) =>
    fs.writeFileSync(path.join(root, 'hooks/pre-commit'), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  fs.mkdirSync(path.join(source.root, 'hooks'));
  hook(source.root, 'git diff --cached a | grep -q TODO && echo "No TODOs, please" && exit 1; exit 0');
  source.commit();
  source.git('config', 'core.hooksPath', 'hooks');
  const task = await bench.task('t');
  hook(task.root, 'touch escaped');
  task.write({ a: 'TODO', b: 'staged' });
  task.git('add', 'b');
  const state = () => [task.files(), task.git('status', '--porcelain'), task.git('rev-parse', 'HEAD')];
  const before = state();
  await expect(files.commit('t', 'Try')).rejects.toThrow(
    'Nothing was committed, and no work is lost. No TODOs, please',
  );
  expect(state()).toEqual(before);
  task.write({ a: 'done' });
  await files.commit('t', 'Try');
  expect([task.git('status', '--porcelain'), task.files().escaped]).toEqual(['', undefined]);
});

test("an update brings the checkout's work, which is then in neither the diff, Keep nor Commit, and can be undone", async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 11: 'own' }) });
  const before = task.files();
  source.commit({ a: lines({ 0: 'landed' }), landed: '1' });
  source.write({ b: lines({ 0: 'uncommitted' }) });

  expect(names((await files.update('t', [])).writes)).toEqual(['a', 'b', 'landed']);
  expect(task.files()).toEqual({ ...source.files(), a: lines({ 0: 'landed', 11: 'own' }) });
  expect((await files.forkChanges('t')).changes).toMatchObject([{ path: 'a', lines: { added: 1, removed: 1 } }]);
  expect((await files.update('t', [])).writes).toEqual([]);
  await files.undoUpdate('t', []);
  expect([task.files(), await bench.own('t')]).toEqual([before, ['a']]);

  await files.update('t', []);
  await files.commit('t', 'Own');
  expect([task.git('rev-parse', 'HEAD^'), task.git('show', '--format=', '--numstat')]).toEqual([
    source.git('rev-parse', 'HEAD'),
    '1\t1\ta',
  ]);
  source.git('restore', 'b');
  expect(names((await files.keep('t', [])).writes)).toEqual(['a']);
});

test('a conflict gets markers, which block landing until they are resolved, and Keep is then clean', async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 5: 'own' }) });
  source.write({ a: lines({ 5: 'first task' }) });
  expect(names((await files.keep('t', [])).conflicts)).toEqual(['a']);

  expect(await files.update('t', [])).toMatchObject({ marked: ['a'], conflicts: [] });
  expect(task.files().a).toContain('<<<<<<< Yours\nown\n=======\nfirst task\n>>>>>>> Incoming\n');
  for (const blocked of [() => files.keep('t', []), () => files.commit('t', 'm'), () => files.update('t', [])])
    await expect(blocked()).rejects.toThrow('Resolve the conflicts in a');
  task.write({ a: lines({ 5: 'both' }) });
  await expect(files.undoUpdate('t', [])).rejects.toThrow('1 file changed since: a');
  expect([(await files.keep('t', [])).conflicts, source.files().a]).toEqual([[], lines({ 5: 'both' })]);
});

test('an unsaved file holds the whole update back, and the next update brings it', async ({ bench }) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  source.write({ a: lines({ 0: 'newer' }), b: lines({ 0: 'newer' }) });
  expect((await files.update('t', [path.join(task.root, 'a')])).conflicts).toMatchObject([
    { path: 'a', reason: 'unsaved' },
  ]);
  expect([await bench.own('t'), (await files.keep('t', [])).writes]).toEqual([[], []]);
  expect(names((await files.update('t', [])).writes)).toEqual(['a', 'b']);
  expect([task.files(), await bench.own('t')]).toEqual([source.files(), []]);
});

test('an update does not bring kept work back, and each Keep and update can be undone in any order', async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 5: 'kept' }), b: lines({ 5: 'reverted' }) });
  await files.keep('t', []);
  task.write({ a: lines({ 5: 'improved' }) });
  source.git('restore', 'b');
  source.write({ newer: '1' });
  expect(await files.update('t', [])).toMatchObject({ writes: [{ path: 'newer' }], marked: [], conflicts: [] });
  expect(await bench.own('t')).toEqual(['a', 'b']);
  await files.keep('t', []);
  expect(source.files()).toEqual(task.files());
  await files.undoUpdate('t', []);
  expect([task.files().newer, (await files.keep('t', [])).writes, source.files().newer]).toEqual([undefined, [], '1']);
  await files.undo('t', []);
  await files.undo('t', []);
  expect(source.files().a).toBe(lines());
});

test('kept work that was taken out again outlasts an update, although its file has changed in another line', async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 0: 'own' }) });
  await files.keep('t', []);
  source.write({ a: lines({ 11: 'other' }) });
  await files.update('t', []);
  expect([task.files().a, await files.hasUnkeptWork('t')]).toEqual([lines({ 0: 'own', 11: 'other' }), true]);
});

test('an update brings large files and submodules, and its Undo takes them away', async ({ bench }) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: 'own' });
  for (const name of ['big', 'b']) fs.writeFileSync(path.join(source.root, name), Buffer.alloc(MAX_FILE_BYTES + 1));
  fs.mkdirSync(path.join(source.root, 'sub'));
  source.git('update-index', '--add', '--cacheinfo', '160000', source.git('rev-parse', 'HEAD'), 'sub');
  source.commit();
  expect((await files.update('t', [])).large).toEqual(['b', 'big']);
  expect([task.git('status', '--porcelain'), await bench.own('t')]).toEqual([' M a', ['a']]);
  expect((await files.preview('t', [])).conflicts).toEqual([]);
  await files.undoUpdate('t', []);
  expect([task.git('status', '--porcelain'), fs.existsSync(path.join(task.root, 'big'))]).toEqual([' M a', false]);
  await files.update('t', []);
  await files.commit('t', 'Own');
  expect(task.git('diff', '--name-status', 'main', 'HEAD')).toBe('M\ta');
});

test('Commit has kept work too, and a file that Git overlooks does not count as landed', async ({ bench }) => {
  const { source, files } = bench;
  source.git('update-index', '--assume-unchanged', 'b');
  const task = await bench.task('t');
  task.write({ a: 'kept' });
  await files.keep('t', []);
  source.write({ newer: '1' });
  await files.update('t', []);
  task.write({ b: 'overlooked', c: 'own' });
  expect(await files.previewCommit('t')).toMatchObject({ paths: ['a', 'c'], hidden: ['b'] });
  await files.commit('t', 'Own');
  expect(await files.hasUnkeptWork('t')).toBe(true);
  await expect(files.commit('t', 'Again')).rejects.toThrow('Git has been told to overlook changes to b');
});

test("a refusal after an update leaves the branch and the index alone, and the user's own merge is not concluded", async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: 'staged' });
  task.git('add', 'a');
  task.write({ a: 'later' });
  source.commit({ newer: '1' });
  await files.update('t', []);
  const hook = path.join(source.root, '.git/hooks/pre-commit');
  fs.mkdirSync(path.dirname(hook), { recursive: true });
  fs.writeFileSync(hook, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const state = () => [task.git('rev-parse', 'HEAD'), task.git('status', '--porcelain'), task.git('show', ':a')];
  const before = state();
  await expect(files.commit('t', 'Own')).rejects.toThrow('A hook refused');
  expect(state()).toEqual(before);

  fs.rmSync(hook);
  await files.commit('t', 'Own');
  source.commit({ a: 'clash' });
  expect(() => task.git('merge', 'main')).toThrow();
  await expect(files.commit('t', 'Markers')).rejects.toThrow('A merge is under way');
});

test("an update of a task from another branch follows that branch, and not the checkout's", async ({ bench }) => {
  const { source, files } = bench;
  source.git('switch', '-c', 'other');
  source.commit({ a: lines({ 0: 'other' }) });
  source.git('switch', 'main');
  source.commit({ a: lines({ 11: 'main' }) });
  const task = await bench.task('t', { base: 'other' });
  task.write({ b: 'own' });
  source.git('switch', 'other');
  source.commit({ a: lines({ 0: 'other', 5: 'newer' }) });
  source.git('switch', 'main');
  source.write({ uncommitted: 'on main' });
  expect(await files.update('t', [])).toMatchObject({ onto: 'other', behind: 1, writes: [{ path: 'a' }] });
  expect([task.files().a, await bench.own('t')]).toEqual([lines({ 0: 'other', 5: 'newer' }), ['b']]);
  await files.commit('t', 'Own');
  expect(task.git('diff', '--name-only', 'other', 'HEAD')).toBe('b');
});

test('an update that was cut off blocks landing until it is finished, and outlasts pruning', async ({ bench }) => {
  const { source, files, operations } = bench;
  const task = await bench.task('t');
  source.write({ a: 'newer', b: 'newer' });
  await files.update('t', []);
  task.write({ b: lines() });
  await operations.change(files.require('t'), 'update', ([step]) => [{ ...step, state: 'applying' }]);
  source.write({ a: 'newest', b: 'newest' });
  await bench.snapshots.take(source.root);
  await bench.prune(Date.now() + 40 * 86_400_000);
  await expect(files.keep('t', [])).rejects.toThrow('was cut off');
  await files.update('t', []);
  expect([task.files().b, await bench.own('t')]).toEqual(['newer', []]);
});

base(
  'in any order of edits, updates, keeps and commits, no line is lost and no commit holds a foreign one',
  async () => {
    const step = fc.constantFrom('task', 'task', 'user', 'userCommit', 'update', 'keep', 'commit');
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 7, maxLength: 9 }), async (steps) => {
        const bench = await open();
        const { source, files } = bench;
        try {
          const task = await bench.task('t');
          const last = { own: '0', foreign: '11' };
          const edit = (repository, at: number, text: string) =>
            repository.write({ a: repository.files().a.split('\n').with(at, text).join('\n') });
          for (const [at, name] of [...steps, 'update', 'keep'].entries()) {
            if (name === 'task') last.own = `own ${at}`;
            if (name.startsWith('user')) last.foreign = `foreign ${at}`;
            if (name === 'task') edit(task, 0, last.own);
            else if (name === 'user') edit(source, 11, last.foreign);
            else if (name === 'userCommit')
              source.commit({ a: source.files().a.split('\n').with(11, last.foreign).join('\n') });
            else if (name === 'update')
              expect(await files.update('t', [])).toMatchObject({ marked: [], conflicts: [] });
            else if (name === 'keep') expect((await files.keep('t', [])).conflicts).toEqual([]);
            else if (
              await files
                .commit('t', 'Own')
                .catch((error) => expect(error.message).toMatch(/no changes of its own/) && false)
            )
              expect(task.git('show', '--format=', '--unified=0')).not.toMatch(/^[-+]foreign/m);
          }
          const wanted = lines({ 0: last.own, 11: last.foreign });
          expect([source.files().a, task.files().a]).toEqual([wanted, wanted]);
        } finally {
          await bench.close();
        }
      }),
      { seed: 16, numRuns: Number(process.env.RUNS ?? 6) },
    );
  },
);

const placeOf = async ({ files }, id = 't') => {
  const { place, behind, changes } = await files.standings.of(files.require(id));
  return [place, behind, names(changes)];
};
const subjects = (repository) => repository.git('log', '--format=%s', 'main..HEAD').split('\n');

test('an update is a rebase that follows a rename, carries staged and unstaged work, and can be undone', async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 11: 'committed' }) });
  await files.commit('t', 'First');
  task.write({ b: lines({ 11: 'staged' }) });
  task.git('add', 'b');
  task.write({ b: lines({ 11: 'later' }), new: 'untracked' });
  const state = () => [task.files(), task.git('status', '--porcelain'), task.git('rev-parse', 'HEAD', ':b')];
  const before = state();
  source.git('mv', 'a', 'moved');
  source.commit({ b: lines({ 0: 'main' }) });
  expect(await placeOf(bench)).toEqual(['uncommitted', 1, ['a', 'b', 'new']]);

  expect(await files.update('t', [])).toMatchObject({ how: 'rebase', onto: 'main', marked: [] });
  expect([task.git('rev-parse', 'HEAD^'), subjects(task)]).toEqual([source.git('rev-parse', 'HEAD'), ['First']]);
  expect(task.files()).toMatchObject({ moved: lines({ 11: 'committed' }), b: lines({ 0: 'main', 11: 'later' }) });
  expect([task.git('status', '--porcelain'), `${task.git('show', ':b')}\n`]).toEqual([
    'MM b\n?? new',
    lines({ 0: 'main', 11: 'staged' }),
  ]);
  await files.undoUpdate('t', []);
  expect(state()).toEqual(before);
});

test.for(['rebase', 'merge'])(
  'commits that conflict in a %s are all on the branch once that is resolved and committed',
  async (how, { bench }) => {
    const { source, files } = bench;
    const task = await bench.task('t');
    for (const [subject, change] of Object.entries({
      One: { one: '1' },
      Two: { a: lines({ 5: 'own' }) },
      Three: { three: '3' },
    })) {
      task.write(change);
      await files.commit('t', subject);
    }
    const tip = task.git('rev-parse', 'HEAD');
    if (how === 'merge') task.git('update-ref', 'refs/remotes/origin/task', tip);
    source.commit({ a: lines({ 5: 'main' }), b: 'main' });
    expect(await files.update('t', [])).toMatchObject({ how, marked: ['a'] });
    await files.undoUpdate('t', []);
    expect([task.git('rev-parse', 'HEAD'), task.git('status', '--porcelain')]).toEqual([tip, '']);

    await files.update('t', []);
    expect(task.git('diff', '--name-only', '--diff-filter=U')).toBe('a');
    expect(task.files().a).toContain('<<<<<<< Yours\nown\n=======\nmain\n>>>>>>> Incoming\n');
    task.write({ a: lines({ 5: 'both' }) });
    expect(await placeOf(bench)).toEqual(['uncommitted', 0, ['a', 'one', 'three']]);
    await files.commit('t', 'Resolve');
    expect(subjects(task)).toEqual([...(how === 'merge' ? ['Resolve'] : []), 'Three', 'Two', 'One']);
    expect([task.git('status', '--porcelain'), await placeOf(bench)]).toEqual([
      '',
      ['committed', 0, ['a', 'one', 'three']],
    ]);
    source.git('merge', '--ff-only', task.git('branch', '--show-current'));
    expect([source.files(), (await placeOf(bench))[0]]).toEqual([task.files(), 'landed']);
  },
);

test('a task follows a squash, later edits of its lines, and branches that were renamed', async ({ bench }) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  expect(await placeOf(bench)).toEqual(['empty', 0, []]);
  task.commit({ a: lines({ 5: 'first' }) });
  task.commit({ a: lines({ 5: 'second' }) });
  task.git('branch', '-m', 'mine');
  source.git('branch', '-m', 'trunk');
  source.git('switch', '-c', 'elsewhere');
  expect(await files.standings.of(files.require('t'))).toMatchObject({ place: 'committed', target: { name: 'trunk' } });
  source.git('switch', 'trunk');
  source.git('merge', '--squash', 'mine');
  source.commit();
  source.commit({ a: lines({ 5: 'built on' }) });
  expect(await placeOf(bench)).toEqual(['landed', 2, ['a']]);
  expect(await files.update('t', [])).toMatchObject({ marked: [] });
  expect([task.files(), await placeOf(bench)]).toEqual([source.files(), ['landed', 0, []]]);
});

test('after a rebase by hand, Keep brings only the work, and not what the target has deleted since', async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.commit({ a: lines({ 11: 'own' }) });
  source.commit({ brief: 'soon gone', a: lines({ 0: 'main' }) });
  task.git('rebase', 'main');
  source.commit({ brief: null, a: lines({ 0: 'main again' }) });
  expect(await placeOf(bench)).toEqual(['committed', 1, ['a']]);
  expect(await files.keep('t', [])).toMatchObject({ writes: [{ path: 'a' }], conflicts: [] });
  expect(source.files().a).toBe(lines({ 0: 'main again', 11: 'own' }));
});

test('a key that Git has staged for removal is not committed', async ({ bench }) => {
  bench.source.commit({ key: 'example' });
  const task = await bench.task('t');
  task.write({ '.gitignore': 'key\n', key: 'secret' });
  task.git('rm', '--cached', 'key');
  await bench.files.commit('t', 'Own');
  expect([task.git('diff', '--name-status', 'main', 'HEAD'), task.files().key]).toEqual([
    'M\t.gitignore\nD\tkey',
    'secret',
  ]);
});

test('what an update brought draws no warning once the user has committed it', async ({ bench }) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 5: 'own' }) });
  source.write({ a: lines({ 5: 'kept from another' }) });
  await files.update('t', []);
  task.write({ a: lines({ 5: 'both' }) });
  expect(await files.previewCommit('t')).toMatchObject({ mixed: ['a'] });
  source.commit();
  expect(await files.previewCommit('t')).toMatchObject({ paths: ['a'], mixed: [], leftOut: [] });
  await files.commit('t', 'Own');
  expect(task.git('rev-parse', 'HEAD^')).toBe(source.git('rev-parse', 'HEAD'));
});

test('a second update closes a conflict that was resolved and never staged, and its Undo opens it again', async ({
  bench,
}) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 5: 'own' }) });
  source.commit({ a: lines({ 5: 'main' }) });
  await files.update('t', []);
  task.write({ a: lines({ 5: 'both' }) });
  const before = task.git('ls-files', '--stage');
  source.commit({ b: 'newer' });
  await files.update('t', []);
  expect(task.git('status', '--porcelain')).toBe(' M a');
  await files.undoUpdate('t', []);
  expect(task.git('ls-files', '--stage')).toBe(before);
});

test('commits that wait on a conflict keep their messages and ignored files, and only Commit signs them', async ({
  bench,
}) => {
  const { source, files, root } = bench;
  const task = await bench.task('t');
  task.write({ a: lines({ 5: 'one' }), '.env': 'example' });
  task.git('add', '--force', '.env');
  await files.commit('t', 'One');
  task.write({ a: lines({ 5: 'two' }) });
  await files.commit('t', 'Twö\n\nWhy');
  source.commit({ a: lines({ 5: 'main' }) });
  await files.update('t', []);
  task.write({ a: lines({ 5: 'both' }) });
  const signature = '-----BEGIN PGP SIGNATURE-----\\n-----END PGP SIGNATURE-----\\n';
  const signer = `#!/bin/sh\ncat > ${root}/signed\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\nprintf -- '${signature}'\n`;
  fs.writeFileSync(`${root}/gpg`, signer, { mode: 0o755 });
  source.git('config', 'gpg.program', `${root}/gpg`);
  source.git('config', 'commit.gpgsign', 'true');
  expect(await files.previewCommit('t')).toMatchObject({ pending: 2, isNew: false });
  expect(fs.existsSync(`${root}/signed`)).toBe(false);
  await files.commit('t', '');
  expect(task.git('cat-file', 'commit', 'HEAD')).toMatch(/\ngpgsig .*\n\nOne\n\nTwö\n\nWhy$/s);
  expect([task.git('diff', '--name-only', 'main', 'HEAD'), task.git('status', '--porcelain')]).toEqual(['.env\na', '']);
});

test('while another Git has the index locked, Update and Commit change nothing', async ({ bench }) => {
  const { source, files } = bench;
  const tasks = [await bench.task('t'), await bench.task('u')];
  source.commit({ b: 'newer' });
  for (const task of tasks) {
    task.write({ a: 'own' });
    fs.writeFileSync(`${task.git('rev-parse', '--absolute-git-dir')}/index.lock`, '');
  }
  await Promise.all([
    expect(files.update('t', [])).rejects.toThrow('so nothing was changed'),
    expect(files.commit('u', 'Own')).rejects.toThrow('so nothing was committed'),
  ]);
  for (const task of tasks) expect(task.git('rev-parse', 'HEAD')).toBe(source.git('rev-parse', 'HEAD^'));
});

test.for(['before', 'after'])(
  'a commit by hand, after an update was cut off %s it moved the branch, loses nothing',
  async (when, { bench }) => {
    const { source, files, operations } = bench;
    const task = await bench.task('t');
    source.commit({ b: 'newer' });
    await files.update('t', []);
    if (when === 'before') task.git('reset', '--hard', 'HEAD^');
    task.write({ b: lines(), a: 'own' });
    await operations.change(files.require('t'), 'update', ([step]) => [{ ...step, state: 'applying' }]);
    task.git('commit', '--message', 'By hand', 'a');
    await files.update('t', []);
    expect([task.files().b, await placeOf(bench)]).toEqual(['newer', ['committed', 0, ['a']]]);
  },
);

test('the markers in a large text hold back a commit', async ({ bench }) => {
  const { source, files } = bench;
  const big = (first: string) => ({ big: `${first}\n${`${'x'.repeat(1023)}\n`.repeat(MAX_FILE_BYTES / 1024)}` });
  source.commit(big('old'));
  const task = await bench.task('t');
  task.write(big('own'));
  source.commit(big('main'));
  expect((await files.update('t', [])).marked).toEqual(['big']);
  await expect(files.commit('t', 'Own')).rejects.toThrow('Resolve the conflicts in big');
  task.write(big('both'));
  expect(await files.previewCommit('t')).toMatchObject({ paths: ['big'] });
});

test.for(['sha1', 'sha256'])(
  'a task that began before the first commit of a %s repository is updated and lands',
  async (format, { bench }) => {
    const { source, files } = bench;
    source.write({ '.git': null });
    source.git('init', '--initial-branch=main', `--object-format=${format}`);
    source.git('config', 'user.name', 'Ada');
    source.git('config', 'user.email', 'ada@example.com');
    const task = await bench.task('t', { currentFiles: true });
    task.write({ own: '1' });
    await files.commit('t', 'Own');
    source.commit();
    expect(await files.update('t', [])).toMatchObject({ marked: [], conflicts: [] });
    expect([await placeOf(bench), task.git('status', '--porcelain')]).toEqual([['committed', 0, ['own']], '']);
    source.git('merge', '--ff-only', task.git('branch', '--show-current'));
    expect((await placeOf(bench))[0]).toBe('landed');
  },
);

test('a conflict in a text that Git may not merge has no markers, and is open until the file changes', async ({
  bench,
}) => {
  const { source, files } = bench;
  source.commit({ '.gitattributes': 'a -merge\n' });
  const task = await bench.task('t');
  task.write({ a: lines({ 0: 'own' }) });
  source.commit({ a: lines({ 11: 'main' }) });
  expect((await files.update('t', [])).marked).toEqual(['a']);
  await expect(files.commit('t', 'Own')).rejects.toThrow('Resolve the conflicts in a');
  task.write({ a: lines({ 0: 'own', 11: 'main' }) });
  await files.commit('t', 'Own');
});

test('a conflict in a submodule that is not checked out is shown as any other', async ({ bench }) => {
  const { source, files } = bench;
  const link = (repository, digit: string) => {
    repository.git('update-index', '--add', '--cacheinfo', '160000', digit.repeat(40), 'lib');
    repository.git('commit', '--message', 'Link');
  };
  link(source, '1');
  const task = await bench.task('t');
  link(task, '2');
  link(source, '3');
  await files.update('t', [], { currentFiles: false });
  expect((await files.standings.of(files.require('t'))).conflicts).toEqual(['lib']);
});

test('ten inherited files that the task has changed too are merged as often as one', async ({ bench }) => {
  const { source, files } = bench;
  const ten = (changed: Record<number, string>) =>
    Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`f${at}`, lines({ 6: `file ${at}`, ...changed })]));
  source.commit(ten({}));
  source.write(ten({ 0: 'mine' }));
  const task = await bench.task('t', { currentFiles: true });
  task.write(ten({ 0: 'mine', 11: 'own' }));
  source.write(ten({ 0: 'mine', 3: 'more' }));
  const calls = vi.spyOn(bench.git, 'bytes');
  await files.update('t', []);
  expect(calls.mock.calls.filter(([args]) => args.includes('fast-import')).length).toBeLessThan(10);
  expect(task.files()).toMatchObject(ten({ 0: 'mine', 3: 'more', 11: 'own' }));
  await files.commit('t', 'Own');
  task.git('restore', '.');
  expect(task.files()).toMatchObject(ten({ 11: 'own' }));
});

test("uncommitted changes come by the checkout's merge driver, and are not committed unasked", async ({ bench }) => {
  const { source, files } = bench;
  source.commit({ '.gitattributes': 'log merge=union\n', log: 'first\n' });
  const task = await bench.task('t');
  task.write({ log: 'first\nown\n' });
  source.git('switch', '-c', 'other');
  source.commit({ log: 'first\nother\n' });
  source.git('switch', 'main');
  source.write({ log: 'first\nmine\n' });
  expect(await files.update('t', [])).toMatchObject({ marked: [] });
  expect(task.files().log).toBe('first\nown\nmine\n');
  expect(await files.previewCommit('t')).toMatchObject({ mixed: ['log'] });
  expect((await bench.task('u', { base: 'other', currentFiles: true })).files().log).toBe('first\nother\nmine\n');
  expect(await bench.own('u')).toEqual([]);
});

test('inherited lines are left out of a file whose line ends the task has changed, where Git ignores those', async ({
  bench,
}) => {
  bench.source.commit({ '.gitattributes': '* text=auto\n' });
  bench.source.write({ a: lines({ 0: 'mine' }) });
  const task = await bench.task('t', { currentFiles: true });
  task.write({ a: lines({ 0: 'mine', 11: 'own' }).replaceAll('\n', '\r\n') });
  expect(await bench.files.commit('t', 'Own')).toMatchObject({ leftOut: ['a'] });
  expect(`${task.git('show', 'HEAD:a')}\n`).toBe(lines({ 11: 'own' }));
});

test('a renamed file counts once, with only the lines that differ, also once the worktree is removed', async ({
  bench,
}) => {
  const { files } = bench;
  const task = await bench.task('t');
  task.write({ a: null, moved: lines({ 5: 'changed' }), added: 'new\n' });
  const counts = { files: 2, added: 2, removed: 1 };
  const read = () => bench.inspections.read(files.require('t'));
  expect(await read()).toMatchObject({ changes: counts, paths: ['a', 'added', 'moved'] });
  expect((await files.previewCommit('t')).shown).toHaveLength(2);
  expect(await files.forkFiles('t')).toHaveLength(2);
  await files.removeWorktree('t', true);
  expect((await read())?.changes).toEqual(counts);
});

test("a removed task's place follows what is done to its branch by hand", async ({ bench }) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.commit({ a: lines({ 5: 'first' }) });
  const branch = task.git('branch', '--show-current');
  await files.removeWorktree('t', false);
  const place = async () => (await bench.inspections.read(files.require('t')))?.branch?.place;
  const commitThere = (text: string) => {
    source.git('switch', branch);
    source.commit({ a: lines({ 5: text }) });
    source.git('switch', 'main');
  };
  commitThere('second');
  expect(await place()).toBe('committed');
  source.git('merge', '--squash', branch);
  source.commit();
  expect(await place()).toBe('landed');
  commitThere('third');
  expect(await place()).toBe('committed');
  source.git('branch', '--force', branch, 'main');
  expect(await place()).toBe('committed');
});

test('a removed task has landed once the user commits all that was kept of it', async ({ bench }) => {
  const { source, files } = bench;
  (await bench.task('t')).write({ a: lines({ 5: 'own' }), b: null });
  await files.keep('t', []);
  await files.removeWorktree('t', false);
  const place = async () => (await bench.inspections.read(files.require('t')))?.branch?.place;
  source.commit({ a: lines({ 0: 'mine' }) });
  expect(await place()).toBe('uncommitted');
  source.commit({ a: lines({ 0: 'mine', 5: 'own' }) });
  expect(await place()).toBe('landed');
});

test('a Keep that was taken back has no newer changes for a rebase', async ({ bench }) => {
  const { source, files } = bench;
  const task = await bench.task('t');
  task.commit({ a: lines({ 5: 'own' }) });
  await files.keep('t', []);
  source.git('restore', '.');
  source.commit({ b: 'newer' });
  task.git('rebase', 'main');
  expect((await bench.inspections.read(files.require('t')))?.keep).toEqual({ type: 'reverted' });
});
