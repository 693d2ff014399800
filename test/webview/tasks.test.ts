import axe from 'axe-core';
import { expect } from 'vitest';
import { test } from './panelTest';
import { ASKING, asTask, branch, exited, job, LANDINGS, NEW_IN_REPOSITORY, RIVAL } from './taskSamples';

const promptOf = (panel, number: number) => panel.page.getByLabel(`Prompt of attempt ${number}`);

test('a thread that writes in the same checkout is named, until a worktree is chosen', async ({ panel }) => {
  await panel.show(RIVAL, [], 'Add tax');
  expect(await panel.text('.composer')).toContain('Fix the cart is writing in this checkout');
  await panel.button('Use a Worktree').click();
  await panel.choose('Where it works: New worktree', 'Bring My Uncommitted Changes to It');
  expect(await panel.text('.composer')).not.toContain('is writing');
  await panel.box.press('Enter');
  expect(await panel.commands()).toMatchObject([
    { name: 'send', args: { text: 'Add tax', place: { worktree: true, currentFiles: true }, variants: [] } },
  ]);
});

test('attempts outlast a reload, fewer of them drop no prompt, and one with no prompt is named', async ({ panel }) => {
  await panel.page.setViewportSize({ width: 400, height: 700 });
  await panel.show(NEW_IN_REPOSITORY);
  await panel.choose('Attempts: 1', '8 Attempts');
  await promptOf(panel, 8).fill('Last');
  await panel.page.evaluate(axe.source);
  expect((await panel.page.evaluate<axe.AxeResults>('axe.run({ preload: false })')).violations).toEqual([]);
  await panel.reload();
  await panel.reopen(NEW_IN_REPOSITORY);
  await panel.choose('Attempts: 8', '2 Attempts');
  await promptOf(panel, 2).press('Enter');
  expect([await panel.text('.banner.error'), await panel.commands()]).toEqual(['Attempt 1 has no prompt.', []]);
  await panel.box.fill('Shared');
  await panel.button('Start 2 Attempts').click();
  expect(await panel.commands()).toMatchObject([
    { args: { text: 'Shared', place: { worktree: true }, variants: [{ text: '' }, { text: 'Last' }] } },
  ]);
  await panel.finish({ text: 'The disk is full.', inOutbox: false });
  await panel.button('Remove attempt 1').click();
  expect(await panel.box.inputValue()).toBe('Shared\n\nLast');
});

test('a script is shown as it will run, and the answer names the job that was shown', async ({ panel }) => {
  await panel.show(asTask({ setup: ASKING }));
  expect(await panel.text('.setup')).toMatch(
    /outside the sandbox:\s+<b>npm<\/b> ci U\+202E.*rm -r node_modules.*npm test/s,
  );
  await panel.button('Run Set-up').click();
  await panel.update(asTask({ setup: job({ type: 'running', pid: 1 }, { output: 'added 3 packages' }) }));
  expect(await panel.text('.setup')).toContain('added 3 packages');
  await panel.button('Cancel').click();
  await panel.update(asTask({ setup: exited(3) }));
  expect(await panel.text('.setup')).toContain('It exited with code 3');
  for (const name of ['Run Set-up', 'Start Without It']) await panel.button(name).click();
  expect(await panel.commands()).toEqual(
    ['run', 'cancel', 'run', 'skip'].map((choice) => ({ name: 'setUp', args: { choice, jobId: 'job' } })),
  );
});

test('a task offers what its state calls for, and a result that is out of date offers nothing to fix', async ({
  panel,
}) => {
  const offered = () => panel.page.locator('.header .button, .waiting .button').allInnerTexts();
  const failed = exited(1, { output: 'listen EPERM', blamesSandbox: true, wantsNetwork: true });
  await panel.show(asTask({ check: failed, actions: ['Start'] }));
  expect(await offered()).toEqual([
    'Fork…',
    'Review',
    'Land',
    'Run Check',
    'Allow Network…',
    'Open Check in Terminal',
    'Blame the Code',
  ]);
  await panel.choose('Thread actions', 'Run: Start');
  expect(await panel.commands()).toEqual([{ name: 'runAction', args: { name: 'Start' } }]);
  await panel.update(asTask({ check: { ...failed, outdated: true }, marked: ['a.js'], lastUpdate: 'applied' }));
  expect(await offered()).toEqual([
    'Fork…',
    'Send Conflicts to Codex',
    'Resolve…',
    'Undo Update',
    'Review',
    'Run Check',
  ]);
  expect(await panel.text('.task')).toContain('Check out of date');
  expect(await panel.page.getByRole('link', { name: 'a.js' }).getAttribute('href')).toBe('/work/tax/a.js');
  await panel.update(asTask({ branch: branch({ place: 'committed', behind: 3 }) }));
  expect(await panel.text('.task')).toContain('2 files · committed · 3 behind origin/main');
  expect(await offered()).toEqual([
    'Fork…',
    'Review',
    'Update from origin/main',
    'Open in Source Control',
    'Land',
    'Run Check',
  ]);
  for (const [behind, conflicts, updates] of [
    [3, [], ['Update from origin/main']],
    [0, ['a.js'], ['Update from origin/main']],
    [0, [], []],
  ] as const) {
    const overlaps = ['main', undefined].map((target) => ({ other: null, target, files: ['a.js'], conflicts }));
    await panel.update({ ...asTask({ branch: branch({ behind }) }), overlaps });
    expect((await offered()).filter((name) => /^(Update|Show)/.test(name)).sort()).toEqual([
      'Show Overlap',
      'Show Overlap',
      ...updates,
    ]);
  }
  await panel.update({ overlaps: [] });
  await panel.update(asTask({ branch: branch({ place: 'committed', underWay: 'rebase' }), marked: ['a.js'] }));
  expect(await panel.text('.banner.warning')).toContain('Git has stopped in a rebase');
  expect(await offered()).toEqual(['Fork…', 'Open in Source Control', 'Review', 'Run Check']);
  await panel.update(asTask({ branch: branch({ place: 'landed', behind: 1 }) }));
  expect(await panel.text('.task')).toContain('2 files · on main');
  expect(await offered()).toEqual(['Archive and Remove', 'Review']);
  await panel.update(asTask({ landing: LANDINGS.checking }));
  expect(await offered()).toEqual(['Fork…', 'Cancel Landing', 'Review']);
  await panel.update(asTask({ landing: LANDINGS.failed, check: exited(0) }));
  expect(await offered()).toEqual(['Fork…', 'Send to Codex', 'Review', 'Land']);
  await panel.update(asTask({ landing: LANDINGS.landed, branch: branch({ place: 'landed', awaitsPush: true }) }));
  expect(await offered()).toEqual(['Archive and Remove', 'Review', 'Push', 'Undo Land']);
});

test("a refused Push is shown until the task's target moves", async ({ panel }) => {
  const landed = (behind: number) => asTask({ branch: branch({ place: 'landed', awaitsPush: true, behind }) });
  await panel.show(landed(0));
  await panel.button('Push').click();
  const [{ callId }] = await panel.posted('command');
  await panel.send({ type: 'result', callId, error: { text: 'Pull, and then push again.' } });
  await panel.update(landed(0));
  expect(await panel.text('main')).toContain('Pull, and then');
  await panel.update(landed(2));
  expect(await panel.text('main')).not.toContain('Pull, and then');
});
