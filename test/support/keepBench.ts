// Keep on real Git and real files, with no Codex: a checkout, a worktree fork of it, and windows on their storage.
import fs from 'node:fs';
import path from 'node:path';
import { DEFAULT_FORK_SETTINGS } from '../../src/threads/snapshots/settings';
import { createFiles } from '../../src/threads/tasks/files';
import { newRecord } from '../../src/threads/tasks/worktrees/origins';
import { type Files, GIT_ENV, newRepository, repositoryAt } from './repository';
import { scratchFolder } from './scratchCodex';

const silent = { on: () => ({ dispose() {} }) };

export async function keepBench(committed: Files) {
  const root = scratchFolder('keep');
  const source = newRepository(path.join(root, 'shop'), committed);
  const storage = path.join(root, 'storage');
  const transcripts = { read: async () => [] };
  const warnings: string[] = [];
  const windows: ReturnType<typeof createFiles>[] = [];

  /** No thread is ever running in it. */
  function open() {
    const log = { info() {}, warn() {} };
    const options = { storage, home: path.join(root, 'codex'), env: { ...GIT_ENV, HOME: root }, log };
    const catalog = {
      ids: [],
      threads: new Map(),
      onDidChange: silent,
      refresh() {},
      state: () => ({}),
      title: (id) => id,
      settings: async () => ({ cwd: source.root }),
    };
    const window = createFiles(
      {
        ...options,
        trusted: () => true,
        warn: (text) => warnings.push(text),
        forkSettings: () => DEFAULT_FORK_SETTINGS,
      },
      {
        catalog,
        log,
        outbox: { refresh() {}, all: () => [] },
        sessions: { onEvent: silent, onDidChange: silent },
        transcripts,
      },
    );
    windows.push(window);
    return window;
  }

  const parts = open();
  async function fork(threadId: string, from = source.root) {
    const origin = await parts.origins.ofFork('', from, 'now');
    const folder = path.join(root, threadId);
    source.git('worktree', 'add', '--quiet', '-b', threadId, folder);
    const worktree = {
      repository: origin.checkout.repository,
      folder,
      branch: threadId,
      commit: source.git('rev-parse', 'HEAD'),
    };
    for (const [at, copies] of [
      [folder, false],
      [from, true],
    ] as const) {
      for (const name of fs.readdirSync(at).filter((each) => each !== '.git')) {
        if (copies)
          fs.cpSync(path.join(from, name), path.join(folder, name), { recursive: true, verbatimSymlinks: true });
        else fs.rmSync(path.join(folder, name), { recursive: true });
      }
    }
    await parts.records.tasks.update(threadId, () => newRecord(threadId, worktree, origin));
    return repositoryAt(folder);
  }

  /** A task's worktree, made as the product makes it. */
  async function task(threadId: string, from = {}) {
    const origin = await parts.origins.ofTask(source.root, from);
    return parts.worktrees.create(origin, threadId, async (worktree) => {
      await parts.records.tasks.update(threadId, () => newRecord(threadId, worktree, origin));
      return repositoryAt(worktree.folder);
    });
  }

  return {
    ...parts,
    task,
    root,
    source,
    storage,
    warnings,
    open,
    fork,
    async close() {
      await Promise.all(windows.map((window) => window.closeFiles()));
      fs.rmSync(root, { recursive: true, force: true });
    },
  };
}
