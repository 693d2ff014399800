import type { BranchView } from '../../src/model/forks/branch';
import type { JobView } from '../../src/model/forks/job';
import type { TaskView } from '../../src/model/forks/task';
import type { PullView } from '../../src/model/pulls/pullRequest';

export const job = (stage: JobView['stage'], fields: Partial<JobView> = {}): JobView => ({
  id: 'job',
  script: 'npm test',
  stage,
  output: '',
  outdated: false,
  blamesSandbox: false,
  wantsNetwork: false,
  ...fields,
});

export const exited = (exitCode: number, fields: Partial<JobView> = {}) => job({ type: 'exited', exitCode }, fields);

export const branch = (fields: Partial<BranchView> = {}): BranchView => ({
  name: 'codex-threads/tax',
  target: 'main',
  onto: 'origin/main',
  place: 'uncommitted',
  behind: 0,
  clashes: [],
  underWay: null,
  canFetch: true,
  ...fields,
});

export const task = (fields: Partial<TaskView> = {}): TaskView => ({
  changes: { files: 2, added: 8, removed: 1 },
  branch: branch(),
  marked: [],
  lastUpdate: null,
  setup: null,
  check: null,
  landing: null,
  checkCommand: 'npm test',
  app: null,
  appCommand: null,
  actions: [],
  ...fields,
});

export const asTask = (fields: Partial<TaskView> = {}) => ({
  worktree: { branch: 'codex-threads/tax', folder: '/work/tax', keep: null, removed: false },
  task: task(fields),
});

export const ASKING = job({
  type: 'asking',
  offer: {
    setup: `<b>npm</b> ci \u202e${'-long'.repeat(40)}`,
    cleanup: 'rm -r node_modules',
    check: 'npm test',
    lockfile: null,
  },
});

export const NEW_IN_REPOSITORY = {
  id: 'new:/home/ada/shop',
  start: { inRepository: true, worktree: false, rival: null },
};
export const RIVAL = {
  ...NEW_IN_REPOSITORY,
  start: { ...NEW_IN_REPOSITORY.start, rival: { id: 'other', title: 'Fix the cart' } },
};

const failure = {
  of: 'check',
  script: 'npm test',
  end: { type: 'exited', exitCode: 1 },
  output: '<b>FAIL</b>',
  blamesSandbox: false,
} as const;

export const LANDINGS = {
  checking: { type: 'checking', target: 'main', others: 2, output: 'ok tax' },
  waiting: { type: 'waiting', target: 'main', reason: 'A rebase is under way in your checkout.' },
  failed: {
    type: 'returned',
    target: 'main',
    reason: 'The check failed together with “Free shipping”.',
    setback: { type: 'failure', failure, others: [], isTargetBroken: false, failedOn: null },
  },
  landed: { type: 'landed', target: 'main', commit: 'abc', isChecked: true },
} satisfies Record<string, TaskView['landing']>;

export const pull = (fields: Partial<PullView> = {}): PullView => ({
  ...{
    number: 42,
    url: 'https://github.test/acme/shop/pull/42',
    state: 'open',
    isDraft: false,
    base: 'main',
    commit: 'abcdef0',
  },
  ...{
    checks: 'passed',
    review: 'approved',
    comments: 0,
    conflicts: false,
    isQueued: false,
    sync: 'same',
    problem: null,
  },
  news: { failure: false, comments: 0, conflicts: false },
  ...fields,
});

export const TROUBLED_PULL = pull({
  ...{ checks: 'failed', review: 'changesRequested', comments: 2, conflicts: true, base: `<b>${'long'.repeat(3)}</b>` },
  news: { failure: true, comments: 2, conflicts: true },
  problem: 'GitHub could not be reached.',
});
