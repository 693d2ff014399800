import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test as base, expect, onTestFinished, vi } from 'vitest';
import { nextStep } from '../../src/model/forks/landing';
import { FolderBusyError } from '../../src/threads/changes/folderGuard';
import { landBench } from '../support/landBench';
import { repositoryAt } from '../support/repository';

const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changed[at] ?? at}\n`).join('');

const test = base.extend<{ bench: Awaited<ReturnType<typeof landBench>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await landBench({ a: lines(), b: lines(), '.gitignore': 'built\n' });
    await use(bench);
    await bench.close();
  },
});

base('halving lands every task but the culprits, only ever on a checked state, and in few checks', () => {
  fc.assert(
    fc.property(fc.array(fc.boolean(), { minLength: 1, maxLength: 16 }), (isBad) => {
      const [queue, landed, known] = [[...isBad.keys()], [], new Map()];
      const keyOf = (count: number) => String([...landed, ...queue.slice(0, count)]);
      while (queue.length > 0) {
        const step = nextStep(queue.map((_, at) => known.get(keyOf(at + 1)) ?? null));
        if (step.type === 'blame') expect(isBad[queue.shift()]).toBe(true);
        else if (step.type === 'check')
          known.set(keyOf(step.count), queue.slice(0, step.count).some((each) => isBad[each]) ? 'failed' : 'passed');
        else {
          expect(known.get(keyOf(step.count))).toBe('passed');
          landed.push(...queue.splice(0, step.count));
        }
      }
      expect(landed).toEqual([...isBad.keys()].filter((each) => !isBad[each]));
      expect(known.size).toBeLessThanOrEqual(
        1 + isBad.filter(Boolean).length * (1 + Math.ceil(Math.log2(isBad.length))),
      );
    }),
    { seed: 25 },
  );
});

test("tasks land in order after one check, under the user's name and hooks, with the user's own work in place", async ({
  bench,
}) => {
  const { source, project } = bench;
  project.check = 'test -f one';
  const made = await bench.tasks({
    one: { one: '1', a: lines({ 0: 'one' }) },
    two: { two: '2' },
    three: { b: lines({ 0: 'three' }) },
  });
  made.two.git('add', '.');
  made.two.git('commit', '-m', 'Its own');
  made.two.write({ more: 'more' });
  fs.mkdirSync(path.join(source.root, '.git/hooks'), { recursive: true });
  fs.writeFileSync(path.join(source.root, '.git/hooks/commit-msg'), '#!/bin/sh\necho "\nHooked" >> "$1"\n', {
    mode: 0o755,
  });
  await bench.files.keep('three', []);
  source.write({ a: lines({ 11: 'staged' }) });
  source.git('add', 'a');
  source.write({ a: lines({ 6: 'unstaged', 11: 'staged' }), note: 'untracked' });

  const results = await bench.land('one', 'two', 'three');
  expect(bench.subjects()).toEqual(['one', 'Its own', 'two', 'three']);
  expect(results.map(({ commit }) => commit)).toEqual(source.git('rev-parse', 'main~3', 'main~1', 'main').split('\n'));
  expect([project.checks, source.git('log', '-1', '--format=%an %b')]).toEqual([1, 'Ada Hooked\n']);
  expect(source.git('status', '--porcelain')).toBe('MM a\n?? note');
  expect([`${source.git('show', ':a')}\n`, source.files().a]).toEqual([
    lines({ 0: 'one', 11: 'staged' }),
    lines({ 0: 'one', 6: 'unstaged', 11: 'staged' }),
  ]);
  for (const id of ['one', 'two', 'three']) expect(await bench.placeOf(id)).toBe('landed');
  await expect(bench.land('one')).rejects.toThrow('has landed already');
  expect(await bench.files.removeWorktree('two', false)).toEqual([]);
});

test('a task that conflicts, or fails only beside another, is handed back updated and named, and holds up no other', async ({
  bench,
}) => {
  const { project, source } = bench;
  project.check = 'if test -f fire -a -f ice; then echo Steam; exit 1; fi';
  const made = await bench.tasks({
    fire: { fire: '', a: lines({ 5: 'fire' }) },
    calm: { calm: '' },
    rival: { a: lines({ 5: 'rival' }) },
    ice: { ice: '' },
    last: { last: '' },
  });
  const results = await bench.land('fire', 'calm', 'rival', 'ice', 'last');
  expect(bench.subjects()).toEqual(['fire', 'calm', 'last']);
  expect(results[2]).toEqual({ threadId: 'rival', commit: null, reason: 'It conflicts with “fire” in a.' });
  await expect
    .poll(() => bench.view('ice'))
    .toMatchObject({ reason: 'The check failed together with “fire”.', setback: { failure: { output: 'Steam\n' } } });
  expect([made.ice.git('rev-parse', 'HEAD'), made.ice.git('status', '--porcelain')]).toEqual([
    source.git('rev-parse', 'main'),
    '?? ice',
  ]);
  expect(made.rival.files().a).toContain('<<<<<<< Yours\nrival\n=======\nfire\n');

  made.rival.write({ a: lines({ 5: 'both' }) });
  await bench.land('rival');
  expect([bench.subjects().slice(2), source.files().a]).toEqual([['last', 'rival'], lines({ 5: 'both' })]);
});

test('a target that moves during the check is checked again, and one that fails by itself blames no task', async ({
  bench,
}) => {
  const { project, source } = bench;
  project.check = '! test -f broken';
  await bench.tasks({ t: { t: '' } });
  project.beforeCheck = async () => project.checks === 0 && source.commit({ broken: '' });
  expect(await bench.land('t')).toMatchObject([{ commit: null, reason: 'The check fails on main even without it.' }]);
  expect(source.files().t).toBeUndefined();
});

test.for([
  ['a rebase', 'A rebase is under way'],
  ['an edit', 'Your uncommitted changes to a conflict'],
  ['an unsaved file', 'a (has unsaved changes in an editor)'],
])('a landing waits for %s in the checkout, says so, and is not checked twice', async ([what, words], { bench }) => {
  const { project, source } = bench;
  project.check = 'true';
  await bench.tasks({ t: { a: lines({ 5: 'task' }) } });
  if (what === 'a rebase') source.git('-c', 'sequence.editor=echo break >', 'rebase', '-i', 'HEAD');
  if (what === 'an edit') source.write({ a: lines({ 5: 'mine' }) });
  if (what === 'an unsaved file') await bench.saves.setUnsaved([path.join(source.root, 'a')]);
  const before = source.files();
  await bench.request('t');
  await expect.poll(() => bench.view('t')).toMatchObject({ type: 'waiting', reason: expect.stringContaining(words) });
  expect([bench.subjects(), source.files()]).toEqual([[], before]);
  if (what === 'a rebase') source.git('rebase', '--abort');
  if (what === 'an edit') source.write({ a: lines() });
  await bench.saves.setUnsaved([]);
  await bench.ended('t');
  expect([bench.subjects(), source.git('status', '--porcelain'), project.checks]).toEqual([['t'], '', 1]);
});

test('the set-up runs again only when a dependency has changed, and what it changes is not what is checked', async ({
  bench,
}) => {
  const { project } = bench;
  Object.assign(project, {
    setUp: 'touch built made; echo changed > b',
    check: 'test -f built -a -f made; ! grep changed b',
  });
  await bench.tasks({ one: { one: '' }, two: { two: '' }, three: { 'package.json': '{}' } });
  expect((await bench.landings.preview('one')).setUp).toBe(project.setUp);
  const counts = [];
  for (const id of ['one', 'two', 'three']) counts.push(await bench.land(id).then(() => project.setUps));
  expect([counts, bench.subjects()]).toEqual([
    [1, 1, 2],
    ['one', 'two', 'three'],
  ]);
});

test('a cancelled landing ends its check and leaves the task as it was, and newer work does not land unasked', async ({
  bench,
}) => {
  bench.project.check = 'exec sleep 100';
  const { t } = await bench.tasks({ t: { t: 'seen' } });
  await bench.request('t');
  await expect.poll(() => bench.view('t')?.type).toBe('checking');
  await bench.landings.cancel('t');
  expect(await bench.ended('t')).toEqual([{ threadId: 't', commit: null, reason: 'The landing was cancelled.' }]);
  expect(t.git('status', '--porcelain')).toBe('?? t');

  const preview = await bench.landings.preview('t');
  t.write({ t: 'unseen' });
  await bench.landings.request([{ preview, message: 't' }]);
  expect([(await bench.ended('t'))[0].reason, bench.subjects()]).toEqual([expect.stringContaining('have changed'), []]);
});

test('Undo Land takes the unpushed tip off, reverts any other commit, and gives the task its work again', async ({
  bench,
}) => {
  const { source, landings } = bench;
  const made = await bench.tasks({ one: { a: lines({ 0: 'one' }) }, two: { two: '2' }, three: { three: '3' } });
  const [, second] = await bench.land('one', 'two', 'three');
  source.write({ a: lines({ 0: 'one', 11: 'mine' }) });
  expect(await landings.undo('three')).toBe(second.commit);
  await landings.undo('one');
  source.git('update-ref', 'refs/remotes/origin/main', 'main');
  expect([bench.subjects(), source.git('status', '--porcelain'), source.files().a]).toEqual([
    ['one', 'two', 'Revert "one"'],
    ' M a',
    lines({ 11: 'mine' }),
  ]);
  expect([made.one.git('rev-parse', 'HEAD'), made.one.git('status', '--porcelain')]).toEqual([
    source.git('rev-parse', 'main'),
    ' M a',
  ]);
  expect([await bench.placeOf('one'), await bench.placeOf('three')]).toEqual(['uncommitted', 'uncommitted']);
  await expect(landings.undo('one')).rejects.toThrow('nothing to undo');

  await bench.land('one', 'three');
  source.git('update-ref', 'refs/remotes/origin/main', 'main');
  await landings.undo('three');
  expect(bench.subjects().slice(3)).toEqual(['one', 'three', 'Revert "three"']);
});

test('Undo Land finds its commits after the user has rebased or squashed the target', async ({ bench }) => {
  const { source, landings } = bench;
  const made = await bench.tasks({ one: { one: '1' }, two: { a: lines({ 0: 'first' }) } });
  made.two.git('commit', '--all', '-m', 'Its own');
  made.two.write({ a: lines({ 0: 'two' }) });
  source.git('switch', '--create', 'theirs');
  source.commit({ theirs: '' });
  source.git('switch', 'main');
  await bench.land('one', 'two');
  source.git('rebase', 'theirs');
  const below = source.git('rev-parse', 'main~2');
  expect(await landings.undo('two')).toBe(below);
  expect([source.files().a, made.two.files().a]).toEqual([lines(), lines({ 0: 'two' })]);
  expect(made.two.git('log', '--format=%s', 'main..')).toBe('Its own');

  source.git('reset', '--soft', 'main~');
  source.commit({ mine: '' });
  await landings.undo('one');
  expect([source.files().one, source.files().mine]).toEqual([undefined, '']);
  expect([made.one.git('status', '--porcelain'), await bench.placeOf('one')]).toEqual(['?? one', 'uncommitted']);
});

test('kept work that the user has edited further lands around their edits, and an ignored file of theirs is spared', async ({
  bench,
}) => {
  const { source } = bench;
  const { t } = await bench.tasks({ t: { a: lines({ 5: 'task' }), added: 'task\n' } });
  await bench.files.keep('t', []);
  source.write({ a: lines({ 5: 'task, and mine' }), added: 'mine\n', built: 'mine' });
  t.write({ built: 'task' });
  t.git('add', '--force', 'built');
  const before = source.files();
  await bench.request('t');
  await expect.poll(() => bench.view('t')).toMatchObject({ reason: expect.stringMatching(/in the way .*: built/) });
  expect(source.files()).toEqual(before);
  source.write({ built: null });
  await bench.ended('t');
  expect([source.files(), source.git('status', '--porcelain')]).toEqual([
    { ...before, built: 'task' },
    ' M a\n M added',
  ]);
});

test('signed commits land on a target in a second worktree or in none, and Undo spares new work and what came from upstream', async ({
  bench,
}) => {
  const { source } = bench;
  const key = path.join(bench.root, 'key');
  // It stands for gpg, which the machine may lack.
  const signs = 'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "-----BEGIN PGP SIGNATURE-----"';
  fs.writeFileSync(key, `#!/bin/sh\n${signs}\n`, { mode: 0o755 });
  const made = await bench.tasks({ one: { one: '1' }, two: { two: '2' } });
  source.git('switch', '--quiet', '--detach');
  source.commit({ theirs: '' });
  source.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  source.git('remote', 'add', 'origin', bench.root);
  source.git('branch', '--set-upstream-to=origin/main', 'main');
  await bench.files.update('two', []);
  source.git('config', 'gpg.program', key);
  source.git('config', 'commit.gpgsign', 'true');
  await bench.land('one', 'two');
  expect([bench.subjects(), source.files().one]).toEqual([['Work', 'one', 'two'], undefined]);
  for (const commit of ['main', 'main~1']) expect(source.git('cat-file', 'commit', commit)).toContain('gpgsig');

  const second = repositoryAt(path.join(bench.root, 'second'));
  source.git('worktree', 'add', '--quiet', second.root, 'main');
  made.two.write({ newer: 'newer' });
  await bench.landings.undo('two');
  expect([bench.subjects(), second.files().two, second.git('status', '-s')]).toEqual([['Work', 'one'], undefined, '']);
  expect(made.two.git('status', '--porcelain')).toBe('?? newer\n?? two');
});

test('a refusing hook, a removed worktree and a deleted target each hand a task back, and the unused worktree of the queue goes', async ({
  bench,
}) => {
  const { project, source } = bench;
  project.check = 'true';
  await bench.tasks({ hooked: { refused: '' }, removed: { removed: '' }, late: { late: '' } });
  source.write({ '.git/hooks/pre-commit': '#!/bin/sh\nif test -f refused; then echo Not this; exit 1; fi' });
  fs.chmodSync(path.join(source.root, '.git/hooks/pre-commit'), 0o755);
  project.beforeCheck = async () => {
    if (project.checks === 0) await bench.files.removeWorktree('removed', true);
    else for (const args of ['switch --create trunk', 'branch --delete main']) source.git(...args.split(' '));
  };
  expect((await bench.land('hooked', 'removed', 'late')).map(({ reason }) => reason)).toEqual([
    expect.stringContaining('Not this'),
    'The landing was cancelled.',
    'The branch main has been deleted.',
  ]);
  expect(source.git('worktree', 'list')).toContain('/landing-');
  for (const id of ['hooked', 'removed', 'late']) await bench.records.tasks.update(id, () => null);
  await expect.poll(() => bench.queues.all()[0].worktree).toBeNull();
  expect(source.git('worktree', 'list')).not.toContain('/landing-');
});

test('a target that is renamed is followed, by the tasks that are queued and by Undo Land', async ({ bench }) => {
  const { landings, project, source } = bench;
  project.check = 'true';
  const made = await bench.tasks({ one: { a: 'one' }, two: { a: 'two' } });
  const start = source.git('rev-parse', 'HEAD');
  await bench.land('one');
  source.git('branch', '--move', 'trunk');
  expect(await landings.preview('two')).toMatchObject({ target: 'trunk', clashes: ['a'] });
  expect(await landings.undo('one')).toBe(start);
  expect([source.git('rev-parse', 'trunk'), await bench.placeOf('one')]).toEqual([start, 'uncommitted']);

  bench.state.runs = false;
  await bench.request('two', 'one');
  source.git('branch', '--move', 'stem');
  bench.state.runs = true;
  expect(await bench.ended('two', 'one')).toMatchObject([
    { commit: source.git('rev-parse', 'stem') },
    { commit: null },
  ]);
  expect([bench.view('two')?.target, source.files().a]).toEqual(['stem', 'two']);
  expect(made.one.files().a).toContain('<<<<<<<');
});

test('a task that is handed back while a turn runs in it gets its commit taken back after that turn', async ({
  bench,
}) => {
  const { guard, project } = bench;
  project.check = '! test -f t';
  const { t } = await bench.tasks({ t: { t: '' } });
  project.beforeCheck = async () =>
    project.checks === 0 && vi.spyOn(guard, 'requireIdle').mockRejectedValueOnce(new FolderBusyError('t', 't', ''));
  await bench.land('t');
  expect(t.git('status', '--porcelain')).toBe('?? t');
});

test("a landing is not over while the task's own update is half made", async ({ bench }) => {
  const { t } = await bench.tasks({ t: { t: '' } });
  bench.source.commit({ a: 'newer' });
  const rename = fs.renameSync;
  let failures = 0;
  const full = vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    if (to === path.join(t.root, 'a') && failures++ === 0) throw Object.assign(new Error('Full'), { code: 'ENOSPC' });
    rename(from, to);
  });
  await bench.land('t').finally(() => full.mockRestore());
  expect([failures, t.files(), t.git('status', '--porcelain')]).toEqual([2, bench.source.files(), '']);
});

test('a check that runs out of disk space blames no task, and one that only says so fails', async ({ bench }) => {
  const disk = { blocks: 2 ** 30, bsize: 4096, bavail: 2 ** 15 };
  const statfs = vi.spyOn(fs.promises, 'statfs').mockImplementation(async () => disk);
  onTestFinished(() => statfs.mockRestore());
  const room = path.join(bench.root, 'room');
  bench.project.check = `test -f '${room}' -a ! -f loud || { echo 'No space left on device'; exit 1; }`;
  await bench.tasks({ t: { t: '' }, loud: { loud: '' } });
  await bench.request('t');
  const reason = expect.stringContaining('disk space');
  await expect.poll(() => bench.view('t')).toMatchObject({ type: 'waiting', reason });
  fs.writeFileSync(room, '');
  await expect.poll(() => bench.view('t')?.type).toBe('landed');
  disk.bavail = disk.blocks;
  await bench.land('loud');
  expect([bench.subjects(), bench.view('loud')?.type]).toEqual([['t'], 'returned']);
});
