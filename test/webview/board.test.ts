import axe from 'axe-core';
import { expect } from 'vitest';
import { BACKLOG, boardOf, boardRow, boardTask, lane, NOW } from './boardSamples';
import { bundlePanel, launchChromium, type PanelPage, type Theme } from './panelPage';
import { test as base, usePanel } from './panelTest';
import { approval, CHANGE, CHOICES, QUESTIONS } from './samples';
import { branch, exited, LANDINGS, pull, TROUBLED_PULL } from './taskSamples';
import themes from './themes.json';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  files: [async ({}, use) => use(await bundlePanel('board')), { scope: 'file' }],
});

/** Playwright's clock belongs to the whole profile, and cannot be taken out again. */
const withOwnClock = test.extend({
  panel: async ({ files }, use) => {
    const browser = await launchChromium();
    await usePanel(browser, files, use).finally(() => browser.close());
  },
});

const RUNNING = { working: true, lastTurn: 'running', words: 'npm test' } as const;
const LONG = `<b>Long</b> ${'title'.repeat(30)}`;
const asking = (id: string, request = approval(`run ${id}`)) => boardRow(id, { ...RUNNING, need: 'request', request });
const rowOf = (panel: PanelPage, id: string) => panel.page.locator(`[data-thread="${id}"]`);
const calls = async (panel: PanelPage) =>
  (await panel.posted('command')).map(({ threadId, command: { name, args } }) => [threadId, name, args]);
const FAMILY = [
  lane('root', 12),
  lane('early', 2, { from: { id: 'root', after: 1 }, state: 'kept' }),
  lane('late', 1, { from: { id: 'root', after: 12 }, state: 'rewound', title: LONG }),
  lane('empty', 0, { from: { id: 'root', after: 0 } }),
];
const ready = (id: string, fields = {}, endedAt = NOW) =>
  boardRow(id, { endedAt, task: boardTask({ branch: branch(), check: exited(0), ...fields }) });
const ON_THEIR_WAY = [
  ready('checking', { landing: LANDINGS.checking }),
  ready('waiting', { landing: LANDINGS.waiting }),
  ready('back', { landing: LANDINGS.failed }),
  ready('on main', { landing: LANDINGS.landed, branch: branch({ place: 'landed', awaitsPush: true }) }),
];
const formOf = (text: string) => ({
  type: 'taskForm',
  form: { cwd: '/shop', draftKey: 'newTasks:/shop', text, row: null, others: [{ taskId: 'a1', title: LONG }] },
});
const sheetOf = (messages: (string | null)[], drafting: string[] = [], id = 1) => ({
  type: 'landSheet',
  id,
  drafting,
  sheet: {
    question: `Land “${LONG}” on main?`,
    warnings: ['main is behind origin/main.'],
    terms: ['main moves only if this passes: npm test'],
    refused: [{ threadId: 'x', reason: '“x” has no work to land.' }],
    tasks: messages.map((message, at) => ({
      threadId: `t${at}`,
      title: `t${at}`,
      facts: '2 files',
      hasPassed: at === 0,
      doubts: at === 0 ? [] : [LONG],
      message,
    })),
  },
});

test.for(Object.keys(themes) as Theme[])(
  'at 400 px in the %s theme, a full board fits and passes axe',
  async (theme, { panel }) => {
    await panel.page.setViewportSize({ width: 400, height: 2600 });
    await panel.useTheme(theme);
    const edit = {
      id: 'e',
      type: 'edit',
      turnId: 't',
      itemId: 'i',
      changes: [CHANGE],
      reason: null,
      grants: [],
      choices: CHOICES,
    };
    const overlaps = [
      { other: { id: 'x', title: LONG }, files: [LONG], conflicts: [LONG] },
      { other: null, files: ['a'], conflicts: [] },
    ];
    const check = { stage: { type: 'exited', exitCode: 1 }, outdated: false };
    const rows = [
      asking('command'),
      asking('edit', edit),
      asking('question', QUESTIONS),
      boardRow('failed', { lastTurn: 'failed', messages: { queued: 0, held: 2, undecided: 1 } }),
      boardRow('running', { ...RUNNING, title: LONG, words: LONG, project: 'blog', hasRelatives: true }),
      boardRow('task', { task: boardTask({ check }), lines: { added: 41, removed: 3 }, overlaps, hasRelatives: true }),
      ready('ready'),
      ready('in review', { pull: TROUBLED_PULL }),
      ...ON_THEIR_WAY,
      boardRow('landed', { task: boardTask({ keep: { type: 'kept' } }) }),
    ];
    const limits = [{ key: 'a', name: null, usedPercent: 83, windowMinutes: 300, resetsAt: NOW }];
    await panel.send(boardOf(rows, FAMILY, { limits, elsewhere: 2, backlog: BACKLOG }));
    await panel.page.evaluate(axe.source);
    const judge = async () => (await panel.page.evaluate<axe.AxeResults>('axe.run({ preload: false })')).violations;
    const violations = await judge();
    await panel.send(formOf(`# Today\n- ${LONG}\n- Report (after 1)`));
    violations.push(...(await judge()));
    await panel.send(sheetOf(['Add tax', null], ['t0']));
    violations.push(...(await judge()));
    expect(violations.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`))).toEqual([]);
    const wide = (all: Element[]) =>
      all.filter((one) => one.getBoundingClientRect().right > 400).map((one) => one.outerHTML);
    expect(await panel.page.locator('button, textarea, p, .pane, h1, h3').evaluateAll(wide)).toEqual([]);
    expect(await panel.page.locator('b').count()).toBe(0);
  },
);

test('a pull request is merged at the commit on its row, and Land at the top takes no task that is meant for one', async ({
  panel,
}) => {
  const rows = [
    ready('green', { pull: pull() }),
    ready('red', { pull: TROUBLED_PULL }),
    ready('fixed', { pull: pull({ sync: 'ahead' }) }),
  ];
  await panel.send(boardOf([...rows, ready('fresh', { prefersPull: true }), ready('local')]));
  await rowOf(panel, 'green').getByText('#42 · CI passed · approved').waitFor();
  for (const name of [
    'Merge…: green',
    'Send to Codex: red',
    'Push: fixed',
    'Open Pull Request: fresh',
    'Land 1',
    'Tick All',
    'Land 2',
  ])
    await panel.button(name).click();
  expect(await calls(panel)).toEqual([
    ['green', 'mergePullRequest', { commit: 'abcdef0' }],
    ['red', 'sendFeedback', {}],
    ['fixed', 'push', {}],
    ['fresh', 'openPullRequest', {}],
    ['', 'land', { threadIds: ['local'] }],
    ['', 'land', { threadIds: ['local', 'fresh'] }],
  ]);
  expect(await panel.page.locator('b').count()).toBe(0);
});

test('a task that the user has unticked stays so after a reload', async ({ panel }) => {
  const board = boardOf([ready('yes'), ready('no')]);
  await panel.send(board);
  await panel.page.getByLabel('Tick no').press('Space');
  await panel.send(board);
  const memory = await panel.page.evaluate('JSON.stringify(window.memory)');
  // VS Code gives a page its state before the page's script runs. The script is removed so that no other test gets it.
  const script = await panel.page.addInitScript(`window.memory = ${memory}`);
  await panel.reload().finally(() => script.dispose());
  await panel.send(board);
  await panel.button('Land 1').click();
  expect(await calls(panel)).toEqual([['', 'land', { threadIds: ['yes'] }]]);
});

test('tasks that have passed start ticked, and land as they finished and then as they were ticked', async ({
  panel,
}) => {
  const others = [ready('rival', { isAttempt: true }), ready('stale', { check: exited(0, { outdated: true }) })];
  await panel.send(boardOf([ready('late'), ready('early', {}, NOW - 1), ready('no'), ...others, ...ON_THEIR_WAY]));
  for (const id of ['no', 'stale', 'rival']) await panel.page.getByLabel(`Tick ${id}`).press('Space');
  await panel.button('Land 4').click();
  await panel.choose('Other Ways to Finish: no', 'Commit…');
  for (const name of [
    'Cancel: waiting',
    'Send to Codex: back',
    'Push: on main',
    'Undo: on main',
    'Archive and Remove All',
  ])
    await panel.button(name).click();
  expect(await calls(panel)).toEqual([
    ['', 'land', { threadIds: ['early', 'late', 'stale', 'rival'] }],
    ['no', 'commit', {}],
    ['waiting', 'cancelLanding', {}],
    ['back', 'sendCheck', {}],
    ['on main', 'pushTarget', {}],
    ['on main', 'undoLand', {}],
    ['', 'tidyLanded', { threadIds: ['on main'] }],
  ]);
  expect(await panel.text('.rows')).toMatch(
    /NEEDS YOU.*together with “Free shipping”.*WORKING.*Checking with 2 others.*A rebase.*READY.*LANDED.*on main · not pushed/s,
  );
});

test('Archive and Remove All also names the tasks that are being read, as they may have landed', async ({ panel }) => {
  const unread = [boardRow('task', { reading: 'first', task: boardTask() }), boardRow('thread', { reading: 'first' })];
  await panel.send(boardOf([...unread, ...ON_THEIR_WAY]));
  await panel.button('Archive and Remove All').click();
  expect(await calls(panel)).toEqual([['', 'tidyLanded', { threadIds: ['task', 'on main'] }]]);
});

test("a refused Push is shown until the task's target moves", async ({ panel }) => {
  const landed = (behind: number, words = '') =>
    boardOf([{ ...ready('a', { branch: branch({ place: 'landed', awaitsPush: true, behind }) }), words }]);
  await panel.send(landed(0));
  await panel.button('Push: a').click();
  const [{ callId }] = await panel.posted('command');
  await panel.send({ type: 'result', callId, error: { text: 'Pull, and then push again.' } });
  await panel.send(landed(0, 'Other news'));
  expect(await panel.text('.board')).toContain('Pull, and then');
  await panel.send(landed(2));
  expect(await panel.text('.board')).not.toContain('Pull, and then');
});

test("Land's question takes a late draft only where the user has not been, and answers with what it shows", async ({
  panel,
}) => {
  const box = (id: string) => panel.page.getByLabel(`Commit message of ${id}`);
  await panel.send(sheetOf(['One', 'Two', null], ['t0', 't1']));
  await box('t1').fill('');
  expect(await panel.button('Land 3 Tasks').isDisabled()).toBe(true);
  await box('t1').fill('Mine');
  await panel.send(sheetOf(['Drafted one', 'Drafted two', null]));
  await box('t1').press('Control+Enter');
  await panel.send(sheetOf(['Again'], [], 2));
  await panel.page.keyboard.press('Escape');
  expect((await panel.posted('landTyped')).at(-1)).toMatchObject({ threadId: 't1', text: 'Mine' });
  expect(await panel.posted('landAnswer')).toMatchObject([
    { id: 1, messages: ['Drafted one', 'Mine', null] },
    { id: 2, messages: null },
  ]);
});

test('with nothing running it invites a task, and otherwise says what each thread is at', async ({ panel }) => {
  await panel.send(boardOf([boardRow('old')]));
  await panel.button('New Task').last().click();
  expect(await calls(panel)).toEqual([['', 'newTask', {}]]);
  await panel.send(
    boardOf([
      boardRow('a', { ...RUNNING, messages: { queued: 2, held: 0, undecided: 0 }, lines: { added: 4, removed: 1 } }),
    ]),
  );
  expect((await panel.text('.rows')).replace(/\s+/g, ' ')).toBe(
    'WORKING 1 a 2 queued +4 −1 1 min 15 s Running · npm test Stop',
  );
});

test.for([['pointer'], ['focus']])(
  'a row stays under the %s whatever comes, goes or grows, and moves once that has left',
  async ([by], { panel }) => {
    const [a, b, c] = ['a', 'b', 'c'].map((id) => boardRow(id, RUNNING));
    await panel.send(boardOf([asking('first'), a, b, c]));
    const row = rowOf(panel, 'b');
    await (by === 'pointer' ? row.hover() : row.getByRole('textbox').focus());
    const top = async () => Math.round((await row.boundingBox()).y);
    const place = await top();
    for (const rows of [
      [a, b, c],
      [asking('x'), asking('y'), asking('a'), b],
      [boardRow('b'), c],
      [c],
      [asking('z'), boardRow('b')],
    ]) {
      await panel.send(boardOf(rows));
      expect(Math.abs((await top()) - place)).toBeLessThanOrEqual(1);
      if (by === 'focus' && rows.length > 1)
        expect(await row.evaluate((li) => li.contains(document.activeElement))).toBe(true);
    }
    expect(await row.innerText()).toContain('Done · now in Done recently');
    await panel.page.getByRole('heading', { name: 'shop' }).click();
    await panel.page.getByRole('region', { name: 'Done recently' }).getByText('b', { exact: true }).waitFor();
    expect(await panel.page.locator('.rows').evaluate(({ scrollTop }) => scrollTop)).toBe(0);
  },
);

withOwnClock(
  "a second click lands neither on the next row's request nor on the same thread's next one",
  async ({ panel }) => {
    await panel.send(boardOf([asking('a'), asking('b')]));
    const allow = rowOf(panel, 'a').getByRole('button', { name: CHOICES[0].label, exact: true });
    await allow.click();
    const again = async () => {
      await panel.page.mouse.down();
      await panel.page.mouse.up();
    };
    await panel.send(boardOf([boardRow('a', RUNNING), asking('b')]));
    await again();
    await panel.page.keyboard.press('Enter');
    await panel.page.clock.install();
    await panel.page.clock.pauseAt(Date.now() + 60_000);
    await panel.page.evaluate(
      (data) => window.dispatchEvent(new MessageEvent('message', { data })),
      boardOf([asking('a', approval('rm -r', 'r2')), asking('b')]),
    );
    await again();
    expect(await calls(panel)).toEqual([['a', 'answer', { requestId: 'r1', choice: CHOICES[0].id }]]);
  },
);

test("a row's box steers and queues, is the thread's draft, and gets a refused text back", async ({ panel }) => {
  await panel.send(boardOf([boardRow('a', { ...RUNNING, draft: 'Saved' })]));
  const box = panel.page.getByRole('textbox', { name: 'Message to a' });
  await box.press('Enter');
  await box.press('Enter');
  await box.fill('Later');
  await box.press('Alt+Enter');
  expect(await calls(panel)).toMatchObject([
    ['a', 'steer', { text: 'Saved' }],
    ['a', 'queue', { text: 'Later' }],
  ]);
  await box.fill('More');
  await panel.finish({ text: 'The disk is full.', inOutbox: false });
  await panel.send(boardOf([boardRow('a')]));
  expect([await box.inputValue(), await panel.text('[role=alert]')]).toEqual([
    'Later\n\nMore',
    '“a”: The disk is full.',
  ]);
  expect((await panel.posted('draft')).at(-1)).toMatchObject({ threadId: 'a', text: 'Later\n\nMore' });
  await panel.send({ type: 'draft', threadId: 'a', text: 'From the panel' });
  expect(await box.inputValue()).toBe('From the panel');
});

test('a row offers only what would work, and sends no slash command as a message', async ({ panel }) => {
  await panel.send(
    boardOf([
      boardRow('exec', { ...RUNNING, execRun: 'foreign', draft: 'Next' }),
      boardRow('slash', { draft: '/plan the move' }),
      asking('asks', QUESTIONS),
      boardRow('failed', { lastTurn: 'failed', task: boardTask() }),
      boardRow('kept', { lastTurn: 'failed', task: boardTask({ keep: { type: 'kept' } }) }),
    ]),
  );
  for (const id of ['exec', 'slash']) await rowOf(panel, id).getByRole('textbox').press('Enter');
  expect(await calls(panel)).toMatchObject([
    ['exec', 'queue', { text: 'Next' }],
    ['slash', 'open', {}],
  ]);
  expect(await rowOf(panel, 'slash').getByRole('textbox').inputValue()).toBe('/plan the move');
  const buttons = (id: string) => rowOf(panel, id).locator('.row-actions button').allInnerTexts();
  expect(await Promise.all(['exec', 'asks', 'failed', 'kept'].map(buttons))).toEqual([
    [],
    ['Stop'],
    ['Retry', 'Review', ''],
    ['Retry', 'Archive and Remove', ''],
  ]);
});

test("the graph's card follows the keys while the pointer rests on another turn", async ({ panel }) => {
  await panel.send(boardOf([], FAMILY));
  await panel.page.locator('[data-lane=early] [data-index="0"]').click();
  await panel.page.keyboard.press('ArrowRight');
  await panel.button('Rewind…').press('Enter');
  expect(await calls(panel)).toEqual([['early', 'rewind', { turnId: 'early.2' }]]);
});

test("the graph's card stays on its turn while the pointer goes to its buttons", async ({ panel }) => {
  await panel.send(boardOf([], FAMILY));
  await panel.page.locator('[data-lane=early] [data-index="0"]').hover();
  await expect.poll(async () => (await panel.posted('describe')).at(-1)?.turnId).toBe('early.1');
  for (const name of ['Fork…', 'Fork into Worktree…']) await panel.button(name).click();
  expect(await calls(panel)).toEqual([
    ['early', 'fork', { afterTurnId: 'early.1' }],
    ['early', 'fork', { afterTurnId: 'early.1', worktree: true }],
  ]);
});

test('the graph marks a task as landed only once its target has the work', async ({ panel }) => {
  const lanes = [lane('mine', 1, { state: 'committed' }), lane('there', 1, { state: 'committed', hasLanded: true })];
  await panel.send(boardOf([], lanes));
  const mark = (id: string) => panel.page.locator(`[data-lane=${id}] [data-index="0"]`).getAttribute('aria-label');
  expect([await mark('mine'), await mark('there')]).toEqual(['Turn 1', 'Turn 1, landed']);
});

test('the graph is a tree that the keyboard can walk, unfold, act on and compare from', async ({ panel }) => {
  await panel.send(boardOf([], FAMILY));
  const tree = panel.page.getByRole('tree');
  const press = async (...keys: string[]) => {
    for (const key of keys) await tree.press(key);
    const item = panel.page.locator(`#${await tree.getAttribute('aria-activedescendant')}`);
    return (
      (await item.getAttribute('aria-label')) ?? (await item.locator('bdi, .unseen-label').allTextContents()).join('')
    );
  };
  expect(await press('ArrowRight', 'ArrowRight')).toBe('10 turns from turn 2, folded');
  expect(await press('Enter', 'ArrowRight')).toBe('Turn 3');
  await expect.poll(async () => (await panel.posted('describe')).at(-1)?.turnId).toBe('root.3');
  await panel.send({
    type: 'detail',
    detail: { threadId: 'root', turnId: 'root.3', prompt: '<i>Fix</i>', files: ['a.js'] },
  });
  expect(await panel.text('.turn-words')).toMatch(/Turn 3 <i>Fix<\/i>\s+a\.js/);
  await panel.button('Rewind…').click();
  expect(await press(' ', 'ArrowDown')).toBe('Turn 13, rewound');
  expect(await press('ArrowDown', 'Enter', ' ')).toBe('Turn 3, kept');
  expect(await press('Home', 'ArrowLeft')).toBe('early, kept, forked after turn 1');
  await panel.button('Compare 2').click();
  expect(await calls(panel)).toEqual([
    ['root', 'rewind', { turnId: 'root.3' }],
    ['early', 'open', { turnId: 'early.2' }],
    ['root', 'compare', { threadIds: ['root', 'early'] }],
  ]);
});

test('New Tasks shows what it would make, keeps its text when that fails, and never remembers Land When Green', async ({
  panel,
}) => {
  const { page } = panel;
  await panel.send(boardOf([]), formOf(''));
  await page.getByLabel('List of tasks').fill('- [ ] Tax\n- [x] Cart\n- [ ] Report (after 1)');
  expect(await page.locator('.task-preview li').allTextContents()).toEqual(['1Tax', '2Reportafter 1']);
  await page.getByLabel('Start', { exact: true }).fill('whenever');
  expect(await panel.button('Add 2 Tasks').isDisabled()).toBe(true);
  await page.getByLabel('Start', { exact: true }).fill('nightly');
  await page.getByLabel('Land when green').check();
  expect(await panel.text('dialog')).toContain('Code that nobody has reviewed will land');
  await page.keyboard.press('Control+Enter');
  const list = expect.stringContaining('Report');
  expect(await calls(panel)).toMatchObject([
    ['', 'newTasks', { cwd: '/shop', list, repeat: '0 2 * * *', landWhenGreen: true }],
  ]);
  await panel.finish({ text: 'The disk is full.', inOutbox: false });
  expect([await panel.text('dialog [role=alert]'), await page.getByLabel('List of tasks').inputValue()]).toEqual([
    'The disk is full.',
    list,
  ]);
  expect((await panel.posted('draft')).at(-1)).toMatchObject({ threadId: 'newTasks:/shop', text: list });
  await page.keyboard.press('Escape');
  await panel.send(formOf('Tax'));
  expect(await page.getByLabel('Land when green').isChecked()).toBe(false);
});

test('a waiting task that needs the user is counted, and any can be moved or started', async ({ panel }) => {
  await panel.send(boardOf([], undefined, { backlog: BACKLOG }));
  expect(await panel.text('.in-need')).toBe('1 needs you');
  await panel.choose('More for Nightly', 'Move Up');
  await panel.button('Run Now: Nightly').click();
  expect(await calls(panel)).toEqual([
    ['', 'moveTask', { taskId: 'Nightly', by: 'up' }],
    ['', 'startTask', { taskId: 'Nightly' }],
  ]);
});
