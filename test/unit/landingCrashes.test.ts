// A landing and an Undo Land are cut off at a few chosen steps, or with ALL_STEPS=1 at each in turn.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../src/git/git';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { landBench } from '../support/landBench';
import { gate } from '../support/scriptedModel';

/** After a `kill` no further step is taken. `diskFull` fails one step, and `gitKilled` one that has had its effect. */
type How = 'kill' | 'diskFull' | 'gitKilled';
type Bench = Awaited<ReturnType<typeof landBench>>;
type Window = ReturnType<Bench['window']>;

const CHANGING = /^git (update-ref|commit|reset|checkout|worktree add|update-index -z)( |$)|^record|^write/;
const text = (first: string, last: string) => `${first}\n1\n2\n3\n4\n5\n${last}\n`;

/**
 * Runs `work` in a window of its own, which ends at the step whose number is `at`, or at the first for which that matches
 * "NAME on SUBJECT", with the subject of the target's commit. False if it has no such step.
 */
async function strike(
  bench: Bench,
  at: RegExp | number,
  how: How,
  work: (window: Window, struck: Promise<void>) => Promise<unknown>,
) {
  const window = bench.window();
  let [count, isStruck] = [0, false];
  const struck = gate();
  const failure = () => Object.assign(new Error('No space left on device'), { code: 'ENOSPC' });
  const fails = (name: string) => {
    if (isStruck) return how === 'kill';
    if (!CHANGING.test(name) || (how === 'gitKilled' && !name.startsWith('git'))) return false;
    isStruck = typeof at === 'number' ? ++count === at : at.test(`${name} on ${bench.subjects().at(-1)}`);
    if (isStruck) struck.open();
    if (isStruck) window.state.runs = false;
    return isStruck;
  };
  const slowSteps = (type, method: string, nameOf: (self, ...args) => string) => {
    const real = type.prototype[method];
    vi.spyOn(type.prototype, method).mockImplementation(async function (this: unknown, ...args) {
      if (!fails(nameOf(this, ...args))) return real.apply(this, args);
      if (how === 'gitKilled') await real.apply(this, args);
      throw failure();
    });
  };
  for (const method of ['bytes', 'withHooks'])
    slowSteps(Git, method, (_git, args) => `git ${args.join(' ').replace(/^(-c \S+ )+/, '')}`);
  const stages = () => bench.queues.all().flatMap(({ landings }) => landings.map(({ stage }) => stage.type));
  slowSteps(RecordStore, 'update', ({ format }) => `record ${format.folder} ${stages()}`);
  for (const method of ['renameSync', 'unlinkSync'] as const) {
    const real = fs[method];
    vi.spyOn(fs, method).mockImplementation((...args) => {
      const file = path.relative(bench.source.root, String(args.at(-1)));
      if (!file.startsWith('.') && fails(`write ${file}`)) throw failure();
      return real(...args);
    });
  }
  await work(window, struck.opened).catch((error) => expect(isStruck, error.stack).toBe(true));
  await window.close();
  vi.restoreAllMocks();
  return isStruck;
}

async function cutOff(what: 'landing' | 'Undo', at: RegExp | number, how: How) {
  const bench = await landBench({ a: text('old', 'old'), gone: 'old', mine: 'old' });
  onTestFinished(bench.close);
  const { source, project } = bench;
  const checked = path.join(bench.root, 'checked');
  project.check = `git rev-parse HEAD >> ${checked}`;
  const made = await bench.tasks({ one: { one: '1' }, two: { a: text('two', 'old'), gone: null, two: '2' } });
  source.write({ a: text('old', 'staged') });
  source.git('add', 'a');
  source.write({ a: text('old', 'unstaged'), note: 'untracked' });
  if (what === 'Undo') await bench.land('one', 'two');
  await bench.stop();
  if (what === 'landing') await bench.request('one', 'two');
  const isStruck = await strike(bench, at, how, (window, struck) =>
    what === 'Undo' ? window.landings.undo('two') : Promise.race([window.ended('one', 'two'), struck]),
  );
  expect([text('old', 'unstaged'), text('two', 'unstaged')]).toContain(source.files().a);
  source.write({ mine: 'committed' });
  source.git('commit', '--quiet', '--message', 'mine', 'mine');

  const next = bench.window();
  const stageOf = (id: string) => next.landings.of(id)?.stage.type;
  await next.ended('one', 'two');
  await expect.poll(() => stageOf('two')).not.toBe('undoing');
  if (what === 'Undo' && stageOf('two')) await next.landings.undo('two');
  for (const id of ['one', 'two']) if (stageOf(id) === 'returned') await next.land(id);

  const files = { one: '1', mine: 'committed', note: 'untracked' };
  const landed = { ...files, a: text('two', 'unstaged'), two: '2' };
  expect(source.files()).toEqual(what === 'Undo' ? { ...files, a: text('old', 'unstaged'), gone: 'old' } : landed);
  expect([source.git('status', '--porcelain'), source.git('show', ':a')]).toEqual([
    'MM a\n?? note',
    text(what === 'Undo' ? 'old' : 'two', 'staged').trim(),
  ]);
  const subjects = String(bench.subjects().sort());
  expect(what === 'Undo' ? ['mine,one', 'Revert "two",mine,one,two'] : ['mine,one,two']).toContain(subjects);
  const moves = source.git('log', '--walk-reflogs', '--grep-reflog=^land: [0-9]', '--format=%H', 'main').split('\n');
  expect(fs.readFileSync(checked, 'utf8').split('\n')).toEqual(expect.arrayContaining(moves));
  if (what === 'Undo') {
    const work = made.two.git('diff', '--name-status', made.two.git('merge-base', 'HEAD', 'main'));
    expect([work, made.two.files().two]).toEqual([expect.stringMatching(/^M\ta\nD\tgone/), '2']);
  }
  return isStruck;
}

test.for([
  ['landing', 'gitKilled', /^git commit/],
  ['landing', 'kill', /^write two/],
  ['landing', 'kill', /^record landings moving.* on two$/],
  ['Undo', 'kill', /^git update-index .* on one$/],
] as const)('a %s that meets %s at %s is finished once, and spares the files of the user', async ([what, how, at]) => {
  expect(await cutOff(what, at, how)).toBe(true);
});

const ALL = (['landing', 'Undo'] as const).flatMap((what) =>
  (['kill', 'diskFull', 'gitKilled'] as const).map((how) => [what, how] as const),
);
if (process.env.ALL_STEPS)
  test.for(ALL)('a %s survives %s at every step', { timeout: 3_600_000 }, async ([what, how]) => {
    const failures: string[] = [];
    const note = (nth: number) => (error) => failures.push(`${nth}: ${error.stack} ${JSON.stringify(error.actual)}`);
    for (let nth = 1; failures.length < 5 && (await cutOff(what, nth, how).catch(note(nth))); nth++);
    expect(failures).toEqual([]);
  });
