import { expect } from 'vitest';
import { boardOf, boardRow, boardTask, NOW } from './boardSamples';
import { bundlePanel } from './panelPage';
import { test as base } from './panelTest';
import { exited } from './taskSamples';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  files: [async ({}, use) => use(await bundlePanel('board')), { scope: 'file' }],
});

test('a row says why its thread waits, and offers the way on or out', async ({ panel }) => {
  const limited = { lastTurn: 'failed', resetsAt: NOW + 60_000 } as const;
  await panel.send(
    boardOf([
      boardRow('limit', { ...limited, need: 'failure' }),
      boardRow('armed', { ...limited, goesOn: 'reset' }),
      boardRow('plan', { need: 'plan' }),
      boardRow('queued', { need: 'message', unattended: true }),
      boardRow('parent', { goesOn: 'subagent' }),
      boardRow('stopped', { lastTurn: 'interrupted', unread: true }),
      boardRow('red', { task: boardTask({ check: exited(1) }) }),
      boardRow('unheard', { working: true, reading: 'server' }),
    ]),
  );
  const names = ['Resume at Reset: limit', 'Dismiss: limit', 'Cancel: armed', 'Implement: plan', 'Run Now: queued'];
  for (const name of [...names, 'Stop: parent']) await panel.button(name).click();
  const calls = (await panel.posted('command')).map(({ threadId, command: { name, args } }) => [threadId, name, args]);
  expect(calls).toEqual([
    ['limit', 'resumeAtReset', {}],
    ['limit', 'markRead', {}],
    ['armed', 'resumeAtReset', { enabled: false }],
    ['plan', 'implementPlan', {}],
    ['queued', 'resumeQueue', {}],
    ['parent', 'stop', {}],
  ]);
  const states = ['stopped', 'red', 'unheard'].map((id) => panel.text(`[data-thread=${id}] .state`));
  expect(await Promise.all(states)).toEqual(['Stopped', 'Did not pass', 'Asking Codex…']);
});
