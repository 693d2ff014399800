import { expect } from 'vitest';
import { test } from './panelTest';
import { exchanges, forkMark, SOURCE, THREAD_ID } from './samples';

test('a turn names its forks, opens one, and compares them', async ({ panel }) => {
  const forks = [forkMark('Cents', 1), forkMark('Decimals', 1), forkMark('Later', 2), forkMark('Afresh', 0)];
  await panel.show({ forks }, exchanges(1, 2));
  expect(await panel.text('[data-turn=t1] .fork-marks')).toMatch(/^\s*2 forks from here\s+Cents\s+Decimals\s+Compare$/);
  expect(await panel.text('[data-turn=t2] .fork-marks')).toMatch(/^\s*1 fork from here\s+Later$/);
  expect(await panel.text('.turns > .fork-marks')).toMatch(/1 fork from the start\s+Afresh/);
  await panel.button('Decimals').click();
  await panel.button('Compare').click();
  expect(await panel.posted('openThread')).toMatchObject([{ threadId: 'Decimals' }]);
  expect(await panel.commands()).toEqual([{ name: 'compare', args: { threadIds: ['Cents', 'Decimals'] } }]);
});

test('a fork steps round its siblings, and offers Keep only when it is at rest', async ({ panel }) => {
  const siblings = [forkMark(THREAD_ID, 3), forkMark('second', 3), forkMark('third', 3)];
  const worktree = { branch: 'codex-threads/cents', keep: null, removed: false };
  await panel.show({ source: SOURCE, siblings, worktree });
  await panel.button('Previous fork').click();
  await panel.button('Next fork').click();
  expect(await panel.posted('openThread')).toMatchObject([{ threadId: 'third' }, { threadId: 'second' }]);
  expect(await panel.button('Keep in Checkout…').count()).toBe(1);
  await panel.update({ busy: true, status: 'running' });
  expect(await panel.button('Keep in Checkout…').count()).toBe(0);
});

test('any prompt can be edited and forked, and a turn that changed files shows them', async ({ panel }) => {
  await panel.show({ changedTurns: { t2: { approximate: true } } }, exchanges(1, 2));
  await panel.button('Edit & Fork').first().click();
  await panel.page.getByRole('button', { name: 'Show Changes' }).click();
  expect(await panel.text('[data-turn=t2]')).toContain('Show Changes (approximate)');
  expect(await panel.commands()).toEqual([
    { name: 'editAndFork', args: { turnId: 't1', itemId: 'i0' } },
    { name: 'showChanges', args: { turnId: 't2' } },
  ]);
});
