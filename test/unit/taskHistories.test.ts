// Random histories of a task, held against plain Git. `SEEDS=100-200` runs those seeds in place of the usual few.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_FILE_BYTES } from '../../src/git/disk';
import { keepBench } from '../support/keepBench';
import { commitAll, plainGit, subjectsOf, succeeds, unmergedIn } from '../support/plainGit';
import type { Repository } from '../support/repository';

const [first, last = first] = process.env.SEEDS?.split('-').map(Number) ?? [0, 5];
const SEEDS = Array.from({ length: last - first + 1 }, (_, at) => first + at);
const TEXTS = ['a', 'in/é b', 'out/c'];
const textOf = (name: string) => Array.from({ length: 12 }, (_, at) => `${name} line ${at}\n`).join('');
const large = (words: string) => Buffer.concat([Buffer.from(`${words}\0`), Buffer.alloc(MAX_FILE_BYTES)]);
const link = (repository: Repository, n: number) => {
  fs.mkdirSync(path.join(repository.root, 'lib'), { recursive: true });
  repository.git('update-index', '--add', '--cacheinfo', '160000', String(n + 1).padEnd(40, 'a'), 'lib');
};

/** What each kind of repository starts with, and the edit that is special to it. */
const KINDS: Record<string, { begin?(source: Repository): void; edit?(where: Repository, n: number): void }> = {
  renames: {},
  CRLF: {
    begin: (source) =>
      source.write({
        '.gitattributes': '* text eol=crlf\n',
        ...Object.fromEntries(TEXTS.map((name) => [name, textOf(name).replaceAll('\n', '\r\n')])),
      }),
  },
  LFS: {
    begin(source) {
      source.git('lfs', 'install', '--local', '--skip-repo');
      source.git('config', 'core.hooksPath', '/dev/null');
      source.write({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'data.bin': 'first\0' });
    },
    edit: (where, n) => where.write({ 'data.bin': `version ${n}\0` }),
  },
  'a sparse cone': {},
  'a submodule': { begin: (source) => link(source, 0), edit: link },
  'large files': { edit: (where, n) => where.write({ big: large(`version ${n}`) }) },
};

const edit = fc.record({
  how: fc.constantFrom('line', 'line', 'line', 'special', 'special', 'rename', 'add', 'delete', 'swap', 'mode'),
  file: fc.nat(5),
  line: fc.constantFrom(0, 6),
});
type Edit = typeof edit extends fc.Arbitrary<infer T> ? T : never;
const round = fc.record({
  own: fc.array(edit, { minLength: 1, maxLength: 2 }),
  theirs: fc.array(edit, { maxLength: 2 }),
  saved: fc.constantFrom('not', 'staged', 'commit', 'commit', 'byHand'),
  arrives: fc.constantFrom('commit', 'commit', 'fetch', 'amend'),
  next: fc.constantFrom(
    'update',
    'update',
    'update',
    'undo',
    'keep',
    'rebase',
    'merge',
    'squash',
    'land',
    'push',
    'rename',
  ),
});

async function open(kind: string) {
  const bench = await keepBench(Object.fromEntries(TEXTS.map((name) => [name, textOf(name)])));
  onTestFinished(bench.close);
  const { source, files, root } = bench;
  fs.appendFileSync(
    path.join(source.root, '.git/config'),
    '[user]\nname = Ada\nemail = ada@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n',
  );
  KINDS[kind].begin?.(source);
  commitAll(source, 'Begin');
  source.git('init', '--quiet', '--bare', path.join(root, 'origin'));
  source.git('remote', 'add', 'origin', path.join(root, 'origin'));
  source.git('push', '--quiet', '--set-upstream', 'origin', 'main');
  if (kind === 'a sparse cone') source.git('sparse-checkout', 'set', '--cone', 'in');
  const task = await bench.task('t');
  let [target, n] = ['main', 0];

  function change(where: Repository, { how, file, line }: Edit) {
    const isText = (each: string) =>
      !/^$|^\.|^lib$|^big|\.bin$/.test(each) && fs.existsSync(path.join(where.root, each));
    const listed = new Set(where.git('ls-files', '-z', '--cached', '--others').split('\0'));
    const texts = [...listed]
      .filter((each) => isText(each) && fs.statSync(path.join(where.root, each)).isFile())
      .sort();
    const [name, end] = [texts[file % texts.length], kind === 'CRLF' ? '\r\n' : '\n'];
    n++;
    if (how === 'special' && KINDS[kind].edit) return KINDS[kind].edit(where, n);
    // The user works outside the cone too.
    const folder = how === 'special' && where === source ? 'out' : 'in';
    if (!name || how === 'add' || folder === 'out')
      return where.write({ [`${folder}/new ${n}`]: textOf(`new ${n}`).replaceAll('\n', end) });
    const text = fs.readFileSync(path.join(where.root, name), 'utf8');
    if (how === 'rename') where.write({ [name]: null, [`in/moved ${n}`]: text });
    else if (how === 'delete') where.write({ [name]: null });
    else if (how === 'swap' && name.startsWith('in/'))
      where.write({ [name]: null, [`${name}/inner`]: `inner ${n}${end}` });
    else if (how === 'mode') fs.chmodSync(path.join(where.root, name), 0o755);
    else where.write({ [name]: text.split(end).toSpliced(line, 1, `edit ${n}`).join(end) });
  }

  const standing = () => files.standings.of(files.require('t'));
  const state = () => [
    task.files(),
    task.git('status', '--porcelain'),
    task.git('ls-files', '--stage', '-t'),
    task.git('rev-parse', 'HEAD'),
  ];
  const branch = () => task.git('branch', '--show-current');
  const sidesAlike = (names: string[]) => names.map((name) => name.replace(/~.*/, '~')).sort();

  async function agrees() {
    const { places, clashes, ...expected } = plainGit(source, task, target).standing();
    const found = await standing();
    const work = found.changes.map((each) => `${each.path} ${each.after?.id ?? 'none'}`);
    expect({ work, behind: found.behind, clashes: sidesAlike(found.clashes), conflicts: found.conflicts }).toEqual({
      ...expected,
      clashes: sidesAlike(clashes),
      conflicts: [],
    });
    expect(places).toContain(found.place);
    return found;
  }

  async function commit() {
    const { copy } = plainGit(source, task, target);
    const message = `Task ${++n}`;
    const made = await files
      .commit('t', message)
      .catch((error) => expect(error.message).toMatch('no changes of its own'));
    expect(task.git('rev-parse', 'HEAD^{tree}')).toBe(copy.git('rev-parse', 'HEAD^{tree}'));
    if (made) expect(task.git('status', '--porcelain')).toBe('');
  }

  /** A text is resolved as a sandboxed turn must do it, with nothing staged. */
  async function resolve(marked: string[]) {
    expect([marked, (await standing()).conflicts]).toEqual([unmergedIn(task), marked]);
    for (const name of marked) {
      const file = path.join(task.root, name);
      const text = fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, 'latin1') : '';
      if (name.endsWith('.bin')) task.write({ [name]: `resolved ${++n}\0` });
      else if (/^<{7}/m.test(text)) fs.writeFileSync(file, text.replace(/^[<=>]{7}.*\r?\n/gm, ''), 'latin1');
      else if (name === 'lib') link(task, ++n);
      else task.git('add', '--all', '--sparse', '--', name);
    }
  }

  async function update(isUndone: boolean) {
    if (succeeds(task, 'rev-parse', '--verify', 'MERGE_HEAD')) await commit();
    const [before, expected] = [state(), plainGit(source, task, target).updated()];
    const waiting = files.operations.of(files.require('t'), 'update').at(-1)?.pending.length;
    const updated = await files.update('t', [], { currentFiles: false });
    expect(updated.conflicts).toEqual([]);
    // Git merges the uncommitted work along with the commits here, and can miss a conflict of the commits alone.
    if (expected?.files && updated.marked.length === 0) expect(task.files()).toEqual(expected.files);
    if (expected?.files && updated.how === 'rebase') expect(updated.marked).toEqual([]);
    if (expected?.files && updated.isMade && !waiting) expect(subjectsOf(task)).toEqual(expected.subjects);
    if (expected?.conflicts) expect(sidesAlike(updated.marked)).toEqual(sidesAlike(expected.conflicts));
    if (updated.isMade) expect(unmergedIn(task)).toEqual(updated.marked);
    if (!updated.isMade) return;
    if (!isUndone) return resolve(updated.marked);
    await files.undoUpdate('t', []);
    expect(state()).toEqual(before);
  }

  function byHand(verb: string) {
    commitAll(task, `By hand ${++n}`);
    if (!succeeds(task, ...(verb === 'merge' ? ['merge', '--no-edit'] : ['rebase']), target)) task.git(verb, '--abort');
  }

  async function land(...how: string[]) {
    await commit();
    succeeds(source, 'merge', '--ff-only', '@{upstream}');
    const { clashes, place, changes } = await agrees();
    const merges = succeeds(source, 'merge', '--no-edit', ...how, branch());
    if (place !== 'landed') expect(merges).toBe(clashes.length === 0);
    if (!merges) return source.git('reset', '--hard');
    commitAll(source, `Squash ${++n}`);
    if (changes.length > 0) expect((await standing()).place).toBe('landed');
  }

  function arrive(how: string) {
    source.git('add', '--all', '--sparse');
    const amends = how === 'amend' && source.git('rev-list', '--count', 'HEAD') !== '1';
    if (!succeeds(source, 'commit', ...(amends ? ['--amend'] : []), '--message', `User ${++n}`) || how !== 'fetch')
      return;
    source.git('push', '--quiet', '--force', path.join(root, 'origin'), 'HEAD:main');
    source.git('reset', '--quiet', '--hard', 'HEAD^');
    source.git('fetch', '--quiet');
  }

  const steps: Record<string, () => unknown> = {
    not() {},
    staged: () => task.git('add', '--all', '--sparse'),
    commit,
    byHand: () => commitAll(task, `By hand ${++n}`),
    update: () => update(false),
    undo: () => update(true),
    async keep() {
      await files.keep('t', []);
      commitAll(source, `Kept ${++n}`);
    },
    rebase: () => byHand('rebase'),
    merge: () => byHand('merge'),
    squash: () => land('--squash'),
    land: () => land(),
    push: () => task.git('push', '--quiet', '--force', 'origin', 'HEAD:refs/heads/task'),
    rename() {
      task.git('branch', '--move', `mine${++n}`);
      target = `trunk${n}`;
      source.git('branch', '--move', target);
    },
  };
  return { source, task, change, arrive, steps, agrees };
}

test.for(SEEDS.map((seed) => [seed, Object.keys(KINDS)[seed % Object.keys(KINDS).length]] as const))(
  'after any history, Git agrees with what we say of a task: seed %i, with %s',
  async ([seed, kind]) => {
    const { source, task, change, arrive, steps, agrees } = await open(kind);
    const rounds = fc.sample(round, { seed, numRuns: process.env.SEEDS ? 5 : 3, unbiased: true });
    // So few rounds could otherwise pass without one update of uncommitted work.
    const [, second] = rounds;
    rounds[1] = {
      ...second,
      saved: 'not',
      theirs: [...second.theirs, { how: 'add', file: 0, line: 0 }],
      next: seed % 4 === 3 ? 'undo' : 'update',
    };
    for (const [at, { own, theirs, saved, arrives, next }] of rounds.entries()) {
      try {
        for (const each of own) change(task, each);
        await steps[saved]();
        for (const each of theirs) change(source, each);
        arrive(arrives);
        await agrees();
        await steps[next]();
        if (at === rounds.length - 1 || process.env.SEEDS) await agrees();
      } catch (error) {
        (error as Error).message += `\nAfter ${rounds
          .slice(0, at + 1)
          .map((each) => JSON.stringify(each))
          .join('\n')}`;
        throw error;
      }
    }
  },
);
