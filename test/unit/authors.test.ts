// Who wrote a line. `SEEDS=100-200` runs those random histories in place of the usual few, and prints what was found.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { claimOf, writtenWords } from '../../src/model/forks/attribution';
import { hashesIn, printOf } from '../../src/model/forks/lineMap';
import { edgedLines } from '../../src/model/forks/writtenLines';
import { authorBench } from '../support/authorBench';
import type { Files, Repository } from '../support/repository';

const [first, last = first] = process.env.SEEDS?.split('-').map(Number) ?? [0, 2];
const SEEDS = Array.from({ length: last - first + 1 }, (_, at) => first + at);
const YEAR_MS = 365 * 86_400_000;
const lines = (...all: string[]) => all.map((line) => `${line}\n`).join('');

async function open(committed: Files) {
  const bench = await authorBench(committed);
  onTestFinished(bench.close);
  return bench;
}

test("a line stays its turn's through edits, a rename and commits, and the user's own and copied lines have none", async () => {
  const { blame, source, turn } = await open({ 'é "a".js': lines('first line', 'second line') });
  await turn('A', source, { 'é "a".js': lines('first line', 'const tax = 20;', 'second line') });
  await turn('B', source, { made: lines('by some generator') }, 'npm run generate');
  source.write({
    'é "a".js': `\uFEFF${lines('my own words', 'first line', '    const tax = 20;', 'second line')}`.replaceAll(
      '\n',
      '\r\n',
    ),
  });
  expect([await blame('é "a".js'), await blame('made')]).toEqual(['- - A -', 'B?']);
  source.commit();
  source.git('mv', 'é "a".js', 'b.js');
  source.commit();
  source.commit({
    'b.js': lines('my own words', 'first line', 'const tax  =  20;', 'second line'),
    copy: lines('first line', 'by some generator'),
  });
  expect([await blame('b.js'), await blame('copy')]).toEqual(['- - A -', '- -']);

  await turn('C', source, { 'b.js': null, 'c.js': `${source.files()['b.js']}${lines('added after the move')}` });
  source.commit();
  expect(await blame('c.js')).toBe('- - A - C');
});

test('a line that was taken out and typed again is a guess, and one from a task that went nowhere has no turn', async () => {
  const { blame, source, task, turn } = await open({ a: lines('first line'), b: lines('first line') });
  await turn('A', source, { a: lines('first line', 'const tax = 20;') });
  source.commit();
  source.commit({ a: lines('first line') });
  source.commit({ a: lines('first line', 'const tax = 20;') });
  const attempt = await task('attempt');
  await turn('B', attempt, { b: lines('first line', 'const fee = 5;') });
  source.commit({ b: lines('first line', 'const fee = 5;') });
  expect([await blame('a'), await blame('b'), await blame('b', attempt)]).toEqual(['- A?', '- -', '- B']);
});

test('of attempts that wrote the same line, the kept one has it, also once all have been removed and pruned', async () => {
  const {
    blame,
    files,
    prune,
    records,
    source,
    storage,
    task,
    turn,
    open: another,
  } = await open({ a: lines('first line') });
  for (const id of ['A', 'B', 'C']) await turn(id, await task(id), { a: lines('first line', 'const tax = 20;') });
  await files.keep('B', []);
  source.commit();
  for (const id of ['A', 'B', 'C']) await files.removeWorktree(id, true);
  const refs = source.git('for-each-ref');
  await prune(Date.now() + YEAR_MS);
  expect([records.turns.values(), records.tasks.values(), await blame('a')]).toEqual([[], [], '- B']);
  expect([source.git('for-each-ref'), source.git('status', '--porcelain')]).toEqual([refs, '']);

  const log = path.join(storage, 'written-lines/turns.jsonl');
  expect(fs.readFileSync(log, 'utf8')).not.toContain('tax');
  fs.appendFileSync(log, '\n{"version":1,"key":"cut","value":{"turnId"');
  await turn('D', source, { a: lines('first line', 'const tax = 20;', 'const fee = 5;') });
  await another().prune(Date.now() + YEAR_MS);
  expect(await blame('a')).toBe('- B D');
});

test.for([
  [[8], true, false, 'Written'],
  [[8], true, true, 'Line 8 written'],
  [[8, 12], false, true, 'Lines 8 and 12 probably written'],
  [[8, 9, 10, 14], true, true, '4 lines from line 8 written'],
] as const)(
  'a turn that wrote the lines %j is not said to have written all of a selection',
  ([own, certain, isSelection, words]) => {
    expect(writtenWords({ lines: [...own], certain }, isSelection)).toBe(words);
  },
);

test('a line is known by the hashes that version 1 stored', async () => {
  const { storage, written } = await open({ a: '' });
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v1-written'), storage, { recursive: true });
  const hashes = hashesIn(printOf(edgedLines('const tax = 20;\n')));
  const [{ files }] = await written.find('0123456789abcdef', [hashes[1]], []);
  expect(claimOf(files[0], hashes, 1, { isSameFile: true, isCommonplace: false })).toEqual({ isSure: true, share: 1 });
});

/** A line's writer is the number of blanks at its end, which neither Git's blame nor ours sees. The user's is 0. */
const ownerOf = (line: string) => line.length - line.trimEnd().length;
const COMMON = ['}', 'return total;', 'break;'];

test.for(SEEDS)('through random edits and Git operations, a certain answer is never wrong: seed %i', async (seed) => {
  const numbers = fc.sample(fc.nat(), { seed, numRuns: 3000, unbiased: true });
  const below = (limit: number) => numbers.pop() % limit;
  const oneOf = <T>(all: T[]) => all[below(all.length)];
  const start = (name: string) =>
    lines(...Array.from({ length: 6 }, (_, at) => (at % 3 === 2 ? '}' : `${name} line ${at}`)));
  const { authors, files, prune, source, task, turn } = await open({ one: start('one'), two: start('two') });
  fs.writeFileSync(path.join(source.root, '.git/info/attributes'), '* merge=union\n');
  const tasks = new Map<string, Repository>();
  /** The user's copies of turns' lines. If the original goes, the copy is that line, moved. */
  const copied = new Map<string, number>();
  let [serial, turns] = [0, 0];

  function edited(where: Repository, owner: number): Files {
    const [name, text] = oneOf(Object.entries(where.files()));
    const all = text.split('\n').slice(0, -1);
    const at = below(all.length + 1);
    const added = Array.from({ length: 1 + below(4) }, () =>
      below(4) === 0 ? oneOf(COMMON) : `value${++serial} = ${below(100)};`,
    );
    const original = oneOf(all);
    if (owner === 0 && below(3) === 0 && original.startsWith('value') && !copied.has(original.trim())) {
      copied.set(original.trim(), ownerOf(original));
      added.push(original.trim());
    }
    const removed = all.splice(at, below(3));
    // To put a line back where it was is no change.
    all.splice(
      at,
      0,
      ...added.filter((line) => !removed.some((each) => each.trim() === line)).map((line) => line + ' '.repeat(owner)),
    );
    return { [name]: lines(...all, ...(all.length < 3 ? [`value${++serial} = 0;${' '.repeat(owner)}`] : [])) };
  }
  const commit = (where: Repository) => where.git('status', '--porcelain') && where.commit();
  const tried = (where: Repository, undo: string[], ...args: string[]) => {
    try {
      return where.git(...args) !== null;
    } catch {
      return !where.git(...undo) && false;
    }
  };
  const finishing = (how: (id: string, branch: string, where: Repository) => unknown) => async () => {
    const [id, where] = oneOf([...tasks]) ?? [];
    if (!id) return;
    commit(source);
    await how(id, where.git('branch', '--show-current'), where);
    tasks.delete(id);
    await files.removeWorktree(id, true);
  };
  const byHand = (...args: string[]) =>
    finishing((_id, branch, where) => {
      commit(where);
      if (args[0] === '--ff-only' && !tried(where, ['rebase', '--abort'], 'rebase', 'main')) return;
      if (tried(source, ['reset', '--hard', '--quiet'], 'merge', '--no-edit', ...args, branch)) commit(source);
    });
  const inCheckout = () => turn(String(++turns), source, edited(source, turns));
  async function inTask() {
    const id = tasks.size < 2 ? `task${++serial}` : oneOf([...tasks.keys()]);
    if (!tasks.has(id)) tasks.set(id, await task(id));
    await turn(String(++turns), tasks.get(id), edited(tasks.get(id), turns));
  }
  const byUser = () => source.write(edited(source, 0));
  const STEPS = [
    ...[inCheckout, inCheckout, inTask, inTask, inTask, inTask, byUser, byUser, byUser],
    () => commit(source),
    () => source.git('commit', '--all', '--amend', '--no-edit', '--allow-empty'),
    () => source.git('mv', oneOf(source.git('ls-files').split('\n')), `file${++serial}`),
    () => tasks.size > 0 && ((where) => where.write(edited(where, 0)))(oneOf([...tasks.values()])),
    () => prune(Date.now() + YEAR_MS),
    finishing(async (id) => {
      await files.keep(id, []);
      if (Object.values(source.files()).some((text) => text.includes('<<<<<<<'))) await files.undo(id, []);
      source.git('add', '--all');
    }),
    byHand('--no-ff'),
    byHand('--squash'),
    byHand('--ff-only'),
    finishing(() => {}),
  ];

  const count = { ofTurns: 0, certain: 0, guessed: 0, wronglyGuessed: 0 };
  for (let step = 1; step <= 45; step++) {
    await oneOf(STEPS)();
    if (step % 15 !== 0) continue;
    for (const [name, text] of Object.entries(source.files())) {
      const all = text.split('\n').slice(0, -1);
      const found = await authors.of(path.join(source.root, name), 1, all.length);
      for (const [at, line] of all.entries()) {
        const answer = found.find((each) => each.lines.includes(at + 1));
        const isMoved = !all.includes(line + ' '.repeat(copied.get(line) ?? 0));
        const isRight = [ownerOf(line), isMoved && copied.get(line)].includes(Number(answer?.turnId));
        const isCertain = answer && !answer.guessed.includes(at + 1);
        if (isCertain)
          expect(
            isRight,
            `turn ${answer.turnId} for line ${at + 1} of\n${all.map((each) => `${ownerOf(each)} ${each}\n`).join('')}`,
          ).toBe(true);
        count.ofTurns += Number(ownerOf(line) > 0);
        if (answer) count[isCertain ? 'certain' : isRight ? 'guessed' : 'wronglyGuessed']++;
      }
    }
  }
  if (process.env.SEEDS) console.log(JSON.stringify(count));
  expect(count.certain).toBeGreaterThan(count.ofTurns / 4);
});
