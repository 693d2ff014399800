import type { ShownMessage } from '../../src/model/messages/message';
import type { Failure } from '../../src/model/thread/failure';
import type { Field } from '../../src/model/thread/form';
import type { UserRequest } from '../../src/model/thread/request';
import { EMPTY_VIEW, type ForkMark, type ThreadView } from '../../src/model/thread/threadView';
import type { FileChange, Item, ItemContent } from '../../src/model/transcript/item';
import type { Turn } from '../../src/model/transcript/transcript';
import { ASKING, asTask, exited, LANDINGS, RIVAL, TROUBLED_PULL } from './taskSamples';

export const THREAD_ID = '01a2ae38-068b-7690-905d-3ae8208cc2fc';
export const BUSY = { busy: true, status: 'running' } as const;
export const NEW_THREAD = { id: 'new:/home/ada/shop', title: 'New thread', contextUsed: null };
export const SOURCE = { id: 'source', title: 'Checkout', afterTurn: 3, sharesFiles: true };
export const USAGE_LIMIT: Failure = {
  cause: 'usageLimit',
  message: "You've hit your usage limit.",
  resetsAt: Date.UTC(2031, 0, 5, 14, 5),
};

export function threadView(fields: Partial<ThreadView> = {}): ThreadView {
  return {
    ...EMPTY_VIEW,
    id: THREAD_ID,
    title: 'Fix checkout total',
    cwd: '/home/ada/shop',
    model: 'gpt-5.5',
    effort: 'high',
    access: 'workspace-write',
    contextUsed: 0.41,
    ...fields,
  };
}

export function forkMark(id: string, afterTurn: number, fields: Partial<ForkMark> = {}): ForkMark {
  const point = { inheritedTurns: afterTurn, lastInheritedTurnId: afterTurn ? `t${afterTurn}` : null };
  return { id, title: id, status: 'idle', point, ...fields };
}

/** Its items are numbered `i0`, `i1` and so on. */
export function turn(id: string, contents: (ItemContent & Partial<Item>)[], fields: Partial<Turn> = {}): Turn {
  const items = contents.map((content, index): Item => ({ id: `i${index}`, status: 'completed', ...content }));
  return { id, status: 'completed', items, failure: null, inherited: false, startedAt: null, endedAt: null, ...fields };
}

export const user = (text: string, clientId: string | null = null) => ({
  type: 'user' as const,
  text,
  clientId,
  images: [],
});
export const agent = (text: string) => ({ type: 'agent' as const, text, questions: [] });
export const command = (line: string, output: string, exitCode: number | null) => ({
  type: 'command' as const,
  command: line,
  output,
  exitCode,
  durationMs: exitCode === null ? null : 2100,
});

export function exchanges(from: number, to: number, fields: Partial<Turn> = {}) {
  const numbers = Array.from({ length: to - from + 1 }, (_, index) => from + index);
  return numbers.map((n) => turn(`t${n}`, [user(`Prompt ${n}.`), agent(`Reply ${n}.`)], fields));
}

export function message(id: string, fields: Partial<ShownMessage> = {}): ShownMessage {
  return {
    id,
    text: `Text of ${id}`,
    state: 'queued',
    as: 'queue',
    label: 'Queued',
    note: null,
    images: [],
    ...fields,
  };
}

export const CHANGE: FileChange = {
  path: '/home/ada/shop/src/cart.ts',
  kind: 'update',
  movedTo: null,
  diff: '@@ -11,3 +11,4 @@\n const sum = add(items);\n-return discount(discount(sum));\n+const total = discount(sum);\n+return total;\n',
};

export const CHOICES = [
  { id: 'accept', label: 'Allow', allows: true },
  { id: 'acceptForSession', label: 'Allow for This Session', allows: true },
  { id: 'decline', label: 'Deny', allows: false },
];

export function approval(line: string, id = 'r1'): UserRequest {
  const grants = ['It can reach the network.'];
  const reason = 'The tests need a package that is not installed.';
  return { id, turnId: 't1', type: 'command', command: line, cwd: '/home/ada/shop', reason, grants, choices: CHOICES };
}

export const QUESTIONS: UserRequest = {
  id: 'r2',
  turnId: 't1',
  type: 'questions',
  questions: [
    {
      id: 'unit',
      header: 'Unit',
      text: 'How should prices be stored?',
      options: [
        { label: 'Cents', description: 'Integers, no new dependency' },
        { label: 'Decimals', description: 'With decimal.js' },
      ],
      secret: false,
    },
    { id: 'token', header: '', text: 'What is the registry token?', options: [], secret: true },
  ],
};

const REPLY = `The discount is applied **twice** in \`src/cart.ts:12\`, once by \`cart.total\` and again at checkout.

\`\`\`ts
// Prices are in cents.
export function total(items: Item[]): number {
  return discount(add(items), 0.1, "SPRING");
}
\`\`\`

- The [pricing guide](https://example.com/pricing) allows one discount
- Rounding was already right

| Basket | Before | After |
|---|--:|--:|
| Two shirts | 32.40 | 36.00 |`;

/** A turn with every kind of item. */
export const FULL_TURN = turn(
  't1',
  [
    { ...user('Why is the total wrong?', 'c1'), images: ['/tmp/receipt.png', null] },
    { type: 'reasoning', text: '**Tracing the total**\n\nThe sum looks right, so check the discount.' },
    {
      type: 'plan',
      text: '',
      steps: [
        { text: 'Reproduce it', status: 'completed' },
        { text: 'Fix the discount', status: 'inProgress' },
        { text: 'Add a test', status: 'pending' },
      ],
    },
    { ...command('npm test', '\u001b[31mFAIL\u001b[0m cart.test.ts\nexpected 3600, got 3240\n', 1), truncated: true },
    { type: 'edit', changes: [CHANGE] },
    { type: 'tool', name: 'docs.search', input: '{"query":"discount"}', output: 'One result' },
    { type: 'retry', text: 'Reconnecting… 1/5' },
    { type: 'compaction' },
    { type: 'unknown', name: 'hologram', text: '{"depth":3}' },
    agent(REPLY),
  ],
  { startedAt: Date.UTC(2026, 0, 5, 14, 4, 18), endedAt: Date.UTC(2026, 0, 5, 14, 5) },
);

/** Between them they draw every part of the panel. */
const field = (id: string, kind: Field['kind'], ...values: string[]): Field => {
  const options = values.map((value) => ({ label: value, description: '', value }));
  return { id, kind, header: id, text: '', options, secret: false, required: kind === 'text', initial: '' };
};
export const OF_DESK = { id: 'r3', turnId: null, server: 'desk', reason: 'Describe it.', choices: CHOICES.slice(-1) };
export const FORM: UserRequest = {
  ...OF_DESK,
  type: 'form',
  questions: [
    field('Summary', 'text'),
    field('Team', 'choice', 'web', 'shop'),
    field('Labels', 'choices', 'bug', 'tax'),
  ],
};
export const PROPOSED = turn('t1', [user('Plan it'), { type: 'plan', text: 'Do it.', steps: [] }]);

export const SCREENS: Record<string, [Partial<ThreadView>, Turn[]]> = {
  setUp: [asTask({ setup: ASKING }), []],
  task: [
    { ...asTask({ check: exited(1, { output: 'EPERM', blamesSandbox: true }), marked: ['a.js'] }), comments: 2 },
    [],
  ],
  inReview: [asTask({ pull: TROUBLED_PULL }), []],
  handedBack: [asTask({ landing: LANDINGS.failed }), []],
  rival: [RIVAL, []],
  codexFeatures: [
    {
      mode: 'plan',
      goal: { objective: 'Make every test pass, and keep the public interface as it is', status: 'usageLimited' },
      limits: [{ key: 'a', name: null, usedPercent: 88, windowMinutes: 300, resetsAt: USAGE_LIMIT.resetsAt }],
      warnings: ['Error parsing rules; custom rules not applied.\nThe string in line 1 has no end.'],
      subagents: [
        {
          id: 'child',
          title: 'Tag the release, and then write the notes for it in every language',
          status: 'needsYou',
        },
      ],
      requests: [{ ...FORM, from: { id: 'child', title: 'Tag the release' } }],
    },
    [turn('t0', [{ type: 'notice', text: 'A hook blocked the message: No secrets' }]), PROPOSED],
  ],
  newThread: [{ ...NEW_THREAD, mode: 'plan', access: 'danger-full-access' }, []],
  history: [
    { source: SOURCE, marks: { c1: { as: 'queue', edited: true } } },
    [...exchanges(0, 0, { inherited: true }), FULL_TURN],
  ],
  forks: [
    {
      source: SOURCE,
      siblings: [forkMark('other', 3), forkMark('forks', 3)],
      worktree: { branch: 'codex-threads/store-prices-as-integer-1a2b3c', keep: { type: 'kept' }, removed: false },
      forks: [
        forkMark('Round each line of the cart before adding them up', 1),
        forkMark('Decimals', 1, { status: 'needsYou' }),
      ],
      changedTurns: { t1: { approximate: true } },
    },
    exchanges(1, 2),
  ],
  approval: [
    {
      busy: true,
      status: 'needsYou',
      holder: 'daemon',
      requests: [approval('npm install decimal.js \u202e# && npm test')],
      messages: [
        message('a', { text: 'Add a regression test', label: 'Queued · 1st' }),
        message('b', {
          text: 'Update the changelog',
          label: 'Queued · 2nd',
          note: 'Queued because the turn had ended.',
        }),
      ],
    },
    [
      turn(
        't1',
        [user('Run the tests'), { ...command('npm test', 'RUN v4\n✓ cart.test.ts', null), status: 'running' }],
        { status: 'running' },
      ),
    ],
  ],
  questions: [{ busy: true, status: 'needsYou', requests: [QUESTIONS] }, exchanges(1, 1, { status: 'running' })],
  failure: [
    {
      status: 'failed',
      queue: { type: 'failed', failure: USAGE_LIMIT },
      messages: [
        message('a', { text: 'Add a regression test', state: 'held', label: 'Held: usage limit, resets 14:05' }),
        message('b', { text: 'Use cents instead', state: 'notSent', label: 'Not sent: the turn was stopped' }),
        message('c', { text: 'Then update the docs', state: 'unconfirmed', label: 'May have been sent' }),
      ],
    },
    [
      turn('t1', [user('Explain it'), { ...agent('The total is'), status: 'cutShort' }], { status: 'interrupted' }),
      turn('t2', [user('Go on')], { status: 'failed', failure: USAGE_LIMIT }),
    ],
  ],
};
