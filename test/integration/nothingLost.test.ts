// Random work in a checkout and its tasks, against an oracle that knows only the files and Git. It drives nothing but what
// the editor can call, so it holds however the code below is arranged. LOSS_SEEDS=50 runs more seeds.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { type Repository, repositoryAt } from '../support/repository';
import { taskProject } from '../support/tasks';
import { test } from '../support/world';

const SEEDS = Array.from({ length: Number(process.env.LOSS_SEEDS ?? 3) }, (_, at) => at + 1);
const NAMES = ['a', 'a', 'b', 'new', '.env'];
const BLANK = Array.from({ length: 12 }, (_, at) => `${at}\n`).join('');

const GIT = {
  restore: ['restore', '.'],
  stash: ['stash', '--include-untracked'],
  pop: ['stash', 'pop'],
  reset: ['reset', '--hard', 'HEAD~'],
  stage: ['add', '--all'],
  commitByHand: ['commit', '--all', '--message', 'By hand'],
  switchAway: ['switch', '--detach', 'HEAD~'],
  switchBack: ['switch', '-'],
  rebase: ['rebase', '--autostash', 'main'],
  gc: ['gc', '--quiet', '--prune=now'],
};
const OURS = ['keep', 'undoKeep', 'update', 'undoUpdate', 'commit', 'rewind', 'tidy', 'force', 'bringBack'] as const;
const DROPS = ['drop', 'undoDrop'] as const;
type Kind = keyof typeof GIT | (typeof OURS | typeof DROPS)[number] | 'turn' | 'edit';

const stepOf = (...kinds: Kind[]) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    inCheckout: fc.boolean(),
    name: fc.constantFrom(...NAMES),
    line: fc.nat(11),
    replaces: fc.boolean(),
  });
type Step = ReturnType<typeof stepOf> extends fc.Arbitrary<infer T> ? T : never;
const [writing, usersGit] = [stepOf('turn', 'edit'), stepOf(...(Object.keys(GIT) as Kind[]))];
/** Steps in any order would mostly be refused, so each round has the shape of a piece of work. */
const roundWith = (git: Kind) =>
  fc.tuple(
    stepOf('turn').map((step) => ({ ...step, inCheckout: false })),
    writing,
    stepOf('keep', 'keep', 'commit', 'update', 'drop').map((step) => ({ ...step, inCheckout: false })),
    stepOf(git),
    stepOf(...OURS, ...DROPS, 'drop'),
    fc.oneof(writing, usersGit),
    stepOf('tidy', 'tidy', 'force', 'rewind', 'undoKeep'),
  );
const rounds = fc
  .shuffledSubarray<Kind>(['restore', 'stash', 'reset', 'switchAway', 'rebase'], { minLength: 5 })
  .chain((kinds) => fc.tuple(...kinds.map(roundWith)));

/** Each line that is written is a word that occurs once. */
const linesIn = (text: string) => new Set(text.match(/\b(turn|user)\d+\b/g));

interface Place extends Repository {
  id: string;
  /** While it is removed, the files that it had. */
  removed?: Record<string, string>;
}

test.for(SEEDS)(
  'no step of ours loses a line that a turn or the user wrote (seed %i)',
  async (seed, { world, win }) => {
    const source = taskProject(world, { a: BLANK, b: BLANK, '.worktreeinclude': '.env\n' });
    source.git('config', 'user.name', 'Ada');
    source.git('config', 'user.email', 'ada@example.com');
    source.commit({ file: 'newer\n' });
    source.write({ '.env': BLANK });
    const checkout: Place = { ...source, id: await win.converse(['Hello'], { access: 'workspace-write' }) };
    const tasks: Place[] = [];
    /** Where each line was written, until its author or the user's own Git throws it away there. */
    const owed = new Map<string, Place>();
    const log: string[] = [];
    const filesOf = (place: Place) => Object.values(place.removed ?? place.files()).join('\n');

    /** The lines that the user can see without us: in a folder, an index, a commit or a stash. */
    function visible() {
      const present = [checkout, ...tasks].filter(({ removed }) => !removed);
      const stashes = source.git('stash', 'list', '--format=%H').split('\n').filter(Boolean);
      const staged = present.map((place) => place.git('diff', '--cached'));
      return linesIn(
        [...present.map(filesOf), ...staged, source.git('log', '--all', ...stashes, '-m', '-p')].join('\n'),
      );
    }
    function missingOf(lines: Iterable<string>) {
      const now = visible();
      return [...lines].filter((line) => !now.has(line));
    }
    const story = () => `after:\n${log.join('\n')}\n`;
    /** Any step may refuse. It must still lose nothing. */
    const attempt = (work: Promise<unknown>) =>
      work.then(
        () => true,
        (error: Error) => void log.push(`  refused: ${error.message}`),
      );

    async function bringBack(task: Place) {
      if (!task.removed) return;
      await win.tidy.restore(task.id);
      expect(task.files(), story()).toEqual(task.removed);
      task.removed = undefined;
    }

    /** Whatever `step` takes out of sight, `back` has to show again. */
    async function reversible(step: () => Promise<unknown>, back: () => Promise<unknown>) {
      const before = [...visible()].filter((line) => owed.has(line));
      await attempt(step());
      const lost = missingOf(before);
      if (lost.length > 0) await attempt(back());
      expect(missingOf(lost), story()).toEqual([]);
      return lost;
    }

    async function write(place: Place, { kind, name, line, replaces }: Step) {
      const word = `${kind === 'turn' ? 'turn' : 'user'}${log.length}`;
      const lines = (place.files()[name] ?? BLANK).split('\n').toSpliced(line, Number(replaces), word);
      if (kind === 'edit') {
        place.write({ [name]: lines.join('\n') });
        await win.files.saves.note(path.join(place.root, name));
      } else {
        const prepared = path.join(world.scratch.root, word);
        fs.writeFileSync(prepared, lines.join('\n'));
        await win.messages.submit('send', { threadId: place.id, text: `$ cat ${prepared} > ${name}` });
        await expect.poll(() => linesIn(filesOf(place)).has(word)).toBe(true);
        await win.settled(place.id);
        await win.messages.status(place.id);
      }
      owed.set(word, place);
    }

    async function rewind(place: Place) {
      const request = { threadId: place.id, turnId: (await win.turns(place.id)).at(-1).id, conversation: false };
      const undo = () => win.actions.undoRewind(place.id, []);
      const lost = await reversible(() => win.actions.rewind(request, []), undo);
      if (lost.length > 0) await attempt(win.actions.rewind(request, []));
    }

    /** A drop is meant to take lines out of sight, so its Undo has to bring every one of them back. */
    async function drop(place: Place, { line, replaces }: Step) {
      // A file that was chosen blindly would mostly be refused, so it is one that has a turn's line.
      const written = Object.entries(place.files()).flatMap(([name, text]) =>
        text.split('\n').flatMap((each, at) => (/^turn/.test(each) ? { paths: [name], line: at + 1 } : [])),
      );
      const request = (!replaces && written[line % written.length]) || { paths: ['.'] };
      const dropping = () => win.tasks.drops.drop(place.id, request, []);
      const lost = await reversible(dropping, () => win.tasks.drops.undo(place.id, []));
      if (lost.length > 0) await dropping();
    }

    async function tidy(task: Place, force: boolean) {
      const [before, files] = [visible(), task.files()];
      if (!(await attempt(win.tidy.apply(task.id, { force, archive: false, cleanup: 'require' })))) return;
      task.removed = files;
      const lost = missingOf(before);
      expect(force ? [] : lost, story()).toEqual([]);
      // The others are looked for in the files that Restore brings back later.
      if (lost.some((line) => !linesIn(filesOf(task)).has(line))) await bringBack(task);
      expect(task.removed ? [] : missingOf(lost), story()).toEqual([]);
    }

    async function take(step: Step, task: Place) {
      const { kind } = step;
      const { files } = win;
      const place = step.inCheckout || task.removed ? checkout : task;
      const nothing = async () => {};
      log.push(
        `${kind}, ${place === checkout ? 'checkout' : 'task'}, task ${tasks.indexOf(task)}, ${step.name}:${step.line}`,
      );
      if (kind === 'keep')
        return reversible(
          () => files.keep(task.id, []),
          () => files.undo(task.id, []),
        );
      if (kind === 'update')
        return reversible(
          () => files.update(task.id, []),
          () => files.undoUpdate(task.id, []),
        );
      if (kind === 'undoUpdate') return reversible(() => files.undoUpdate(task.id, []), nothing);
      if (kind === 'commit') return reversible(() => files.commit(task.id, 'Work'), nothing);
      if (kind === 'undoKeep')
        return reversible(
          () => files.undo(task.id, []),
          () => bringBack(task),
        );
      if (kind === 'bringBack') return bringBack(task);
      if (kind === 'tidy' || kind === 'force') return task.removed ? undefined : tidy(task, kind === 'force');
      if (kind === 'undoDrop') return reversible(() => win.tasks.drops.undo(place.id, []), nothing);
      if (kind === 'rewind') await rewind(place);
      else if (kind === 'drop') await drop(place, step);
      else if (kind === 'turn' || kind === 'edit') await write(place, step);
      else await attempt((async () => place.git(...GIT[kind]))());
      const left = linesIn(filesOf(place));
      for (const [line, home] of owed) if (home === place && !left.has(line)) owed.delete(line);
    }

    for (const steps of fc.sample(rounds, { seed, numRuns: 1, unbiased: true })[0]) {
      // A new task takes over from a removed one, with the checkout's uncommitted changes.
      if (!tasks.at(-1) || tasks.at(-1).removed) {
        const request = { cwd: source.root, text: 'Hello', access: 'workspace-write', currentFiles: true };
        const { threadId, cwd } = await win.actions.startTask(request);
        await win.settled(threadId);
        tasks.push({ ...repositoryAt(cwd), id: threadId });
      }
      for (const step of steps) await take(step, tasks.at(-1));
    }
    for (const task of tasks) await bringBack(task);
    expect(owed.size).toBeGreaterThan(0);
  },
);
