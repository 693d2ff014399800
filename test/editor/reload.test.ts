import { expect } from 'vitest';
import { isRunning } from '../support/faults';
import { startThread, test } from './editorTest';

test('the old extension host ends after a reload with a notification, a pick or a dialog open', async ({
  demo,
  editor,
}) => {
  async function reloadEndsHost() {
    const host = Number([...editor.output('remoteexthost').matchAll(/with pid (\d+) started/g)].at(-1)?.[1]);
    expect(isRunning(host)).toBe(true);
    // The palette would close the pick, and does not open over a dialog.
    await editor.page.reload();
    await expect.poll(() => isRunning(host)).toBe(false);
  }
  demo.model.slow('Port the cart');
  await startThread(editor, 'Port the cart');
  await expect.poll(() => demo.model.requests.map(({ prompt }) => prompt)).toContain('Port the cart');

  await editor.runCommand('Codex Threads: Show Usage Limits');
  await editor.toast('no usage limits').waitFor();
  await editor.runCommand('Codex Threads: Go to Thread…');
  await editor.quickInput.getByRole('option', { name: /Port the cart/ }).waitFor();
  await reloadEndsHost();

  await editor.runCommand('Codex Threads: Stop All');
  await editor.dialog.getByText('Port the cart').waitFor();
  await reloadEndsHost();
});
