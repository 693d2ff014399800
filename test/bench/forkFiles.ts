import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { openThreads } from '../../src/threads/threads';
import { wire } from '../../src/threads/wiring';
import { GIT_ENV, newRepository } from '../support/repository';
import { CODEX, type ScratchCodex } from '../support/scratchCodex';
import { type Bench, timed } from './bench';

export const FILES = 10_000;
const CHANGED = 10;
const ATTEMPTS = 8;

export const nameOf = (n: number) => `src/part${n % 20}/unit${n % 400}/file${n}.ts`;
export const textOf = (n: number, revision: number) => `export const value${n} = ${revision};\n`.repeat(80);

/** The median time of each. They take turns, so that both meet the same load. */
export async function inTurn(bench: Bench, prepare: () => unknown, ours: () => unknown, theirs: () => unknown) {
  const theirTimes: number[] = [];
  const ourMedian = await bench.repeat(async () => {
    await prepare();
    theirTimes.push(await timed(theirs));
    return timed(ours);
  });
  return [ourMedian, await bench.repeat(async () => theirTimes.pop() ?? Number.NaN)] as const;
}

export function optionsFor(scratch: ScratchCodex) {
  return {
    home: scratch.home,
    storage: path.join(scratch.root, 'storage'),
    env: { ...GIT_ENV, ...scratch.env },
    ripgrep: null,
    clientVersion: '0.0.0',
    executable: () => CODEX,
    workspace: '',
    keeperProgram: () => null,
    trusted: () => true,
    startsDaemon: () => false,
    usesDesktopSocket: () => false,
    warn: console.warn,
    log: { info() {}, warn() {} },
  };
}

/** Snapshots, worktree forks and attempts, against the Git commands that do the nearest thing. */
export function forkFiles(bench: Bench) {
  return bench.withHome(async (scratch) => {
    const all = Array.from({ length: FILES }, (_, n) => [nameOf(n), textOf(n, 0)]);
    const source = newRepository(scratch.project);
    source.git('config', 'gc.auto', '0');
    source.commit(Object.fromEntries(all));
    source.git('gc', '--quiet');
    const git = (...args: string[]) => execFileSync('git', args, { cwd: source.root, env: GIT_ENV, stdio: 'pipe' });
    let revision = 0;
    const change = () => {
      revision++;
      for (let n = 0; n < FILES; n += FILES / CHANGED) source.write({ [nameOf(n + 1)]: textOf(n, revision) });
    };
    const options = optionsFor(scratch);
    const parts = wire(options);
    const threads = openThreads(options, parts);
    try {
      const snapshot = () => parts.snapshots.take(source.root);
      const first = await timed(snapshot);
      const [ours, status] = await inTurn(bench, change, snapshot, () => git('status'));
      bench.row('Snapshot, 10,000 files with 10 changed', { ms: ours }, ['git status', status, 3]);
      bench.row("A repository's first snapshot", { ms: first });

      const { threadId } = await threads.actions.start({ cwd: source.root, text: 'one' });
      const session = parts.sessions.of(threadId);
      await session.until(() => session.latest?.status === 'completed', 60_000);
      const request = { threadId, afterTurnId: session.turns.at(-1)?.id, worktree: true };
      await parts.recorder.drained();
      const add = () => git('worktree', 'add', path.join(scratch.root, `plain${revision}`));
      const [forked, added] = await inTurn(bench, change, () => threads.actions.fork(request), add);
      bench.row("Worktree fork, 10,000 files, with Codex's fork", { ms: forked }, ['git worktree add', added, 1.5]);

      const variants = Array.from({ length: ATTEMPTS }, () => ({ text: 'attempt' }));
      let finish = () => {};
      const attempts = async () => {
        // As a real model's would, the turns outlast the start.
        finish = bench.model.slow('attempt');
        const started = await threads.actions.startAttempts({ cwd: source.root, variants });
        for (const result of started) if ('error' in result) throw new Error(result.error);
      };
      const adds = () =>
        variants.map((_, n) => git('worktree', 'add', path.join(scratch.root, `plain${revision}-${n}`)));
      // What the last attempts still do would otherwise be charged to Git.
      const settle = async () => {
        finish();
        for (const live of parts.sessions.on()) await live.until(() => !live.running, 60_000);
        await parts.recorder.drained();
        change();
      };
      const [eight, plain] = await inTurn(bench, settle, attempts, adds);
      bench.row('Eight attempts, 10,000 files, until each turn has begun', { ms: eight }, [
        '8 git worktree add',
        plain,
        1.5,
      ]);
    } finally {
      await threads.dispose();
    }
  });
}
