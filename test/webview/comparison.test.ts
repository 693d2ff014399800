import axe from 'axe-core';
import { expect } from 'vitest';
import type { Attempt } from '../../src/model/forks/comparison';
import { bundlePanel, type PanelPage, type Theme } from './panelPage';
import { test as panelTest } from './panelTest';
import { exited, task } from './taskSamples';
import themes from './themes.json';

const test = panelTest.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  files: [async ({}, use) => use(await bundlePanel('comparison')), { scope: 'file' }],
});

const WORKTREE = { branch: 'codex-threads/a', keep: null, removed: false };
const LONG = 'very-long-'.repeat(30);

function attempt(id: string, fields: Partial<Attempt> = {}): Attempt {
  return {
    id,
    title: `Way ${id}`,
    model: 'gpt-5.5',
    status: 'idle',
    archived: false,
    worktree: WORKTREE,
    task: null,
    failedCommands: [],
    files: [{ path: 'src/cart.js', kind: 'update', lines: { added: 4, removed: 2 } }],
    tokens: {
      all: { inputTokens: 24_000, cachedInputTokens: 0, outputTokens: 100 },
      fixes: { inputTokens: 12_000, cachedInputTokens: 0, outputTokens: 0 },
    },
    prompt: 'Fix the total',
    turns: 1,
    lastTurn: 'completed',
    answer: 'Fixed in [the cart](src/cart.js:9).',
    failure: null,
    lastCommand: { command: 'npm test', exitCode: 0, running: false },
    ms: 42_000,
    runningSince: null,
    ...fields,
  };
}

const MANY = Array.from({ length: 11 }, (_, n) => ({ path: `${LONG}${n}.png`, kind: 'add' as const, lines: null }));
const ATTEMPTS = [
  attempt('a', { task: task({ check: exited(0, { script: LONG }) }) }),
  attempt('b', { status: 'running', lastTurn: 'running', files: null, title: LONG, prompt: `<b>${LONG}</b>` }),
  attempt('c', {
    worktree: { ...WORKTREE, keep: { type: 'kept' }, removed: true },
    files: MANY,
    answer: 'Long.\n\n'.repeat(60),
  }),
  attempt('d', { worktree: null, files: 'It has no snapshots.', lastTurn: 'failed', failure: 'Usage limit.' }),
];

const show = (panel: PanelPage) =>
  panel.send({
    type: 'comparison',
    view: { source: { id: 's', title: 'Checkout', afterTurn: 3 }, attempts: ATTEMPTS },
  });
const card = (panel: PanelPage, number: number) => panel.page.getByRole('region', { name: `Fork ${number}` });

test("each fork shows what it came to, and its buttons and links are that fork's", async ({ panel }) => {
  await show(panel);
  expect(await card(panel, 1).innerText()).toMatch(
    /Done.*42\.0 s.*24\.1K tokens, 12K by auto-fix.*gpt-5\.5.*Fix the total.*src\/cart\.js.*\+4 −2.*npm test.*exit 0.*Fixed in/s,
  );
  expect(await card(panel, 2).innerText()).toContain(`<b>${LONG}</b>`);
  expect(await card(panel, 3).innerText()).toMatch(/11 files, 3 not listed\s+Diff against/);
  expect(await panel.page.getByRole('button', { name: 'Land' }).count()).toBe(1);
  for (const name of ['fork point', 'fork 3', 'src/cart.js', 'Land'])
    await card(panel, 1).getByRole('button', { name }).click();
  await panel.choose('Other Ways to Finish', 'Keep in Checkout…');
  await card(panel, 2).getByRole('button', { name: 'Stop' }).click();
  await card(panel, 4).getByRole('link', { name: 'the cart' }).click();
  const diff = { type: 'act', action: 'showForkChanges', threadId: 'a' };
  expect(await panel.page.evaluate('posted')).toEqual([
    { type: 'ready' },
    diff,
    { ...diff, againstThreadId: 'c' },
    { ...diff, path: 'src/cart.js' },
    { type: 'act', action: 'land', threadId: 'a' },
    { type: 'act', action: 'keep', threadId: 'a' },
    { type: 'act', action: 'stop', threadId: 'b' },
    { type: 'openLink', href: 'src/cart.js:9', threadId: 'd' },
  ]);
});

test('passing attempts come first, only they get a tick, and with no check the failed commands are listed', async ({
  panel,
}) => {
  const failedCommands = [{ command: 'npm run lint', exitCode: 2, running: false }];
  const attempts = [
    attempt('a', { task: task({ check: exited(1) }), failedCommands }),
    attempt('b', { task: task({ check: exited(0, { outdated: true }) }), failedCommands }),
    attempt('c', { task: task({ check: exited(0) }) }),
  ];
  await panel.send({ type: 'comparison', view: { source: null, fresh: true, attempts } });
  expect(await panel.page.locator('.attempt').allInnerTexts()).toEqual([
    expect.stringMatching(/^3\s+Way c.*Check passed/s),
    expect.stringMatching(/^2\s+Way b.*Check out of date.*npm run lint\s+exit 2\s+npm test\s+exit 0/s),
    expect.stringMatching(/^1\s+Way a.*Check failed(?!.*lint)/s),
  ]);
  expect(await panel.page.locator('.state .codicon-check').count()).toBe(1);
});

test.for(Object.keys(themes) as Theme[])(
  'at 400 px in the %s theme, it fits and passes axe',
  async (theme, { panel }) => {
    await panel.page.setViewportSize({ width: 400, height: 2400 });
    await panel.useTheme(theme);
    await panel.page.evaluate(axe.source);
    await show(panel);
    const { violations } = await panel.page.evaluate<axe.AxeResults>('axe.run({ preload: false })');
    expect(violations.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`))).toEqual([]);
    expect(await panel.page.locator('main').evaluate((main) => main.scrollWidth)).toBeLessThanOrEqual(400);
  },
);

test('an answer that cannot be drawn is plain text, and the rest of the comparison works', async ({ panel }) => {
  const stars = `${'*'.repeat(2000)}a${'*'.repeat(2000)}`;
  const attempts = [attempt('a', { answer: stars }), attempt('b', { answer: '**Done**' })];
  const send = () => panel.send({ type: 'comparison', view: { source: null, attempts } });
  await send();
  expect(await card(panel, 1).innerText()).toContain(stars);

  // No text is known to make an answer throw, so something that drawing it needs is broken.
  await panel.page.evaluate('Map.groupBy = null');
  attempts[0] = attempt('a', { answer: '**Changed**' });
  await send();
  expect(await card(panel, 1).locator('.plain-text').innerText()).toBe('**Changed**');
  expect(await card(panel, 2).locator('strong').innerText()).toBe('Done');
  expect(await panel.page.getByRole('button', { name: /^Keep/ }).count()).toBe(2);
  expect(panel.faults.splice(0)).toEqual([expect.stringContaining('TypeError')]);
});

test('a fork that cannot be drawn at all is plain text beside the others', async ({ panel }) => {
  const attempts = [attempt('a', { lastCommand: {} as Attempt['lastCommand'] }), attempt('b')];
  await panel.send({ type: 'comparison', view: { source: null, attempts } });
  expect(await panel.text('.plain-text')).toBe('Way a\n\nFix the total\n\nFixed in [the cart](src/cart.js:9).');
  expect(await card(panel, 2).getByRole('button', { name: 'Keep in Checkout…' }).count()).toBe(1);
  expect(panel.faults.splice(0)).toEqual([expect.stringContaining('TypeError')]);
});
