import { expect } from 'vitest';
import { test } from './panelTest';
import { asTask, exited, RIVAL } from './taskSamples';

test("auto-fix is chosen for a worktree, outlasts a change of place, and a task's result says why it ended", async ({
  panel,
}) => {
  await panel.show(RIVAL, [], 'Add tax');
  expect(await panel.button('Auto-fix off').count()).toBe(0);
  await panel.button('Use a Worktree').click();
  await panel.choose('Auto-fix off', 'Send Them to Codex up to 3 Times');
  await panel.choose('Where it works: New worktree', 'Bring My Uncommitted Changes to It');
  expect(await panel.text('.composer')).toContain('Auto-fix: 3 tries');
  await panel.box.press('Enter');
  expect(await panel.commands()).toMatchObject([{ args: { place: { worktree: true, currentFiles: true, fix: 3 } } }]);
  await panel.show(asTask({ check: exited(1), fix: { most: 3, tries: 3, stopped: 'spent', isFixing: false } }));
  expect(await panel.text('.task')).toContain('Not fixed in 3 tries');
});
