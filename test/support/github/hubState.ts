// What the stand-in for GitHub holds: real bare repositories, and their issues and pull requests.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { GIT_ENV } from '../repository';

export const VIEWER = 'ada';
const IDENTITY = ['-c', 'user.name=GitHub', '-c', 'user.email=hub@example.com'];

export interface Check {
  name: string;
  /** Null while it runs. */
  conclusion: string | null;
  log?: string;
  /** It is a commit status of some other CI. */
  isStatus?: boolean;
}

export interface Said {
  author: string;
  body: string;
  state?: string;
}

export interface Thread {
  path: string;
  line: number;
  diffHunk: string;
  isResolved: boolean;
  comments: Said[];
}

export interface Item {
  number: number;
  title: string;
  body: string;
  author: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
}

export interface Pull extends Item {
  /** The repository that its branch is in, as "owner/name". */
  from: string;
  branch: string;
  base: string;
  commit: string;
  isDraft: boolean;
  isQueued: boolean;
  threads: Thread[];
  comments: Said[];
  reviews: Said[];
}

/** Git's own hooks print and refuse as GitHub's do. */
const HOOKS = (url: string) => ({
  'post-receive': `while read old new ref; do echo "Create a pull request by visiting:"; echo "  ${url}/pull/new/\${ref#refs/heads/}"; done`,
  update: `case "$1" in refs/heads/release*) echo "error: GH006: Protected branch update failed for $1." >&2; exit 1;; esac`,
});

export type HubState = ReturnType<typeof hubState>;

export function hubState(folder: string, host: string) {
  const folderOf = (name: string) => path.join(folder, `${name}.git`);
  const gitIn = (name: string, ...args: string[]) =>
    execFileSync('git', [...IDENTITY, ...args], {
      cwd: folderOf(name),
      env: GIT_ENV,
      stdio: 'pipe',
      encoding: 'utf8',
    }).trimEnd();
  const name = 'acme/shop';
  const git = (...args: string[]) => gitIn(name, ...args);
  const tipOf = (of: string, branch: string) =>
    gitIn(of, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);

  /** Null if they conflict. It goes through an index, as `merge-tree` cannot do this in older Gits. */
  function mergedTree({ base, commit }: Pull) {
    const env = { ...GIT_ENV, GIT_INDEX_FILE: path.join(folder, 'index') };
    const run = (...args: string[]) => spawnSync('git', args, { cwd: folderOf(name), env, encoding: 'utf8' });
    fs.rmSync(env.GIT_INDEX_FILE, { force: true });
    run('read-tree', '-i', '-m', '--aggressive', git('merge-base', base, commit), base, commit);
    const plain = run('write-tree');
    const merged = plain.status === 0 ? plain : run('merge-tree', '--write-tree', base, commit);
    return merged.status === 0 ? merged.stdout.trim() : null;
  }

  const state = {
    host,
    name,
    folderOf,
    git,
    tipOf,
    mergedTree,
    issues: [] as Item[],
    pulls: [] as Pull[],
    settings: { methods: ['SQUASH', 'MERGE'], hasQueue: false, needsApproval: false },
    /** What CI says of a pull request's present commit. */
    ci: (_pull: Pull): Check[] => [],
    /** By the id of its job. */
    logs: new Map<number, string>(),
    nextNumber: () => 41 + state.issues.length + state.pulls.length,

    create(repository: string) {
      fs.mkdirSync(folderOf(repository), { recursive: true });
      gitIn(repository, 'init', '--quiet', '--bare', '--initial-branch=main');
      for (const [hook, script] of Object.entries(HOOKS(`https://${host}/${repository}`)))
        fs.writeFileSync(path.join(folderOf(repository), 'hooks', hook), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    },

    /** Moves an open pull request to its branch's commit. */
    follow(pull: Pull) {
      const tip = pull.state === 'OPEN' && tipOf(pull.from, pull.branch);
      if (!tip || tip === pull.commit) return;
      git('fetch', '--quiet', folderOf(pull.from), `+refs/heads/${pull.branch}:refs/pull/${pull.number}/head`);
      pull.commit = tip;
    },

    addIssue(title: string, body: string, author = 'grace') {
      state.issues.push({ number: state.nextNumber(), title, body, author, state: 'OPEN' });
      return state.issues[state.issues.length - 1];
    },

    addPull(fields: Partial<Pull> & Pick<Pull, 'branch'>) {
      const usual = {
        title: 'A change',
        body: '',
        author: VIEWER,
        from: name,
        base: 'main',
        commit: '',
        isDraft: false,
      };
      const empty = { state: 'OPEN' as const, isQueued: false, threads: [], comments: [], reviews: [] };
      const pull: Pull = { number: state.nextNumber(), ...usual, ...empty, ...fields };
      if (!tipOf(pull.from, pull.branch) || !tipOf(name, pull.base))
        throw new Error('Base or head ref must be a branch');
      const isTwin = (other: Pull) =>
        other.state === 'OPEN' && other.from === pull.from && other.branch === pull.branch;
      if (state.pulls.some(isTwin)) throw new Error(`A pull request already exists for ${pull.branch}.`);
      state.follow(pull);
      state.pulls.push(pull);
      return pull;
    },

    comment(pull: Pull, file: string, line: number, body: string, author = 'grace') {
      state.follow(pull);
      const lines = git('show', `${pull.commit}:${file}`).split('\n').slice(0, line);
      const diffHunk = [`@@ -0,0 +1,${line} @@`, ...lines.map((each) => `+${each}`)].join('\n');
      pull.threads.push({ path: file, line, diffHunk, isResolved: false, comments: [{ author, body }] });
      return pull.threads[pull.threads.length - 1];
    },

    /** A rebase is made as a squash. */
    merge(pull: Pull, method = 'SQUASH') {
      state.follow(pull);
      const tree = mergedTree(pull);
      if (!tree) throw new Error('Pull Request is not mergeable');
      const parents = ['-p', pull.base, ...(method === 'MERGE' ? ['-p', pull.commit] : [])];
      git(
        'update-ref',
        `refs/heads/${pull.base}`,
        git('commit-tree', tree, ...parents, '-m', `${pull.title} (#${pull.number})`),
      );
      Object.assign(pull, { state: 'MERGED', isQueued: false });
    },
  };
  state.create(name);
  return state;
}
