import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type EditorOptions, openEditor } from '../support/editor';
import { editorEnvironment } from '../support/editorEnvironment';
import { codexVersion, PINNED_CODEX, PROJECT_ROOT, type ScratchCodex, scratchCodex } from '../support/scratchCodex';
import { startScriptedModel } from '../support/scriptedModel';
import { panelOf, shoot, shootFailure, test } from './editorTest';

async function launch(shared: EditorOptions, prepare: (scratch: ScratchCodex) => EditorOptions) {
  const model = await startScriptedModel();
  const scratch = scratchCodex(model.url);
  const editor = await openEditor({ ...shared, folder: scratch.project, ...prepare(scratch) });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await shootFailure(editor, task.name);
    await editor.close();
    await model.close();
    scratch.remove();
  });
  const sidebar = editor.page.locator('.part.sidebar');
  return {
    editor,
    scratch,
    sidebar,
    button: (name: string) => sidebar.getByRole('button', { name, exact: true }).last(),
  };
}

test('each thing that stands in the way of a first thread has its button: no Codex, an old one, signed out, no threads, a wrong home', async ({
  shared,
}) => {
  const { editor, scratch, sidebar, button } = await launch(shared, (scratch) => {
    // An npm whose first install is an old Codex, and whose second is the pinned one.
    const bin = path.join(scratch.root, 'thin path');
    fs.mkdirSync(bin);
    fs.symlinkSync(process.execPath, path.join(bin, 'node'));
    const install = `[ -e "${bin}/codex" ] && next="${PINNED_CODEX}" || next="${codexVersion('0.147.0')}"\n/bin/ln -sf "$next" "${bin}/codex"`;
    fs.writeFileSync(
      path.join(bin, 'npm'),
      `#!/bin/sh\n[ "$*" = "install -g @openai/codex" ] || exit 1\n${install}\n`,
      { mode: 0o755 },
    );
    fs.appendFileSync(path.join(scratch.home, 'config.toml'), 'requires_openai_auth = true\n');
    return { env: { ...editorEnvironment(scratch), PATH: bin } };
  });
  await editor.openView();
  await button('Install Codex').waitFor();
  await shoot(editor, 'no codex');
  await button('Install Codex').click();
  await button('Update Codex').click();
  await button('Sign In').waitFor();
  await editor.runCommand('Codex Threads: Check Setup');
  await editor.page
    .locator('.editor-instance')
    .getByText(/PROBLEM\s+Sign-in/)
    .waitFor();
  await shoot(editor, 'check setup');

  scratch.configure('');
  await editor.runCommand('Codex Threads: Check Setup');
  await sidebar.getByText('You have no Codex threads yet').waitFor();
  await button('New Thread').click();
  await panelOf(editor).submit('Hello');
  await panelOf(editor).shows('Reply to Hello');
  await editor.row(/^Hello/).waitFor();

  await editor.runCommand('Welcome: Open Walkthrough...');
  await editor.pick(/Get started with Codex Threads/);
  await editor.page.getByText('Start a thread and steer it').waitFor();
  await shoot(editor, 'walkthrough');

  // The tree follows the setting from a wrong home to another.
  const other = path.join(scratch.root, 'other home');
  fs.cpSync(path.join(PROJECT_ROOT, 'test/fixtures/corpus'), other, { recursive: true });
  await editor.runCommand('View: Close All Editors');
  await editor.runCommand('Notifications: Clear All Notifications');
  await editor.runCommand('Preferences: Open User Settings');
  const settings = editor.page.locator('.settings-editor');
  await settings.getByRole('tab', { name: /^Remote/ }).click();
  await settings.locator('.suggest-input-container').click();
  await editor.page.keyboard.type('@id:codexThreads.home');
  await settings.getByText('1 Setting Found').waitFor();
  const home = settings.getByRole('textbox', { name: 'codexThreads.home', exact: true });
  await home.fill(`${other}s`);
  await button('Open Setting').waitFor();
  // Settings that are still open would stay on the Remote tab by themselves.
  const closeSettings = async () => {
    await editor.runCommand('View: Close All Editors');
    await settings.waitFor({ state: 'hidden' });
  };
  await closeSettings();
  await editor.runCommand('Codex Threads: Check Setup');
  await editor.page
    .locator('.editor-instance')
    .getByText(/PROBLEM\s+Home/)
    .waitFor();
  await shoot(editor, 'wrong home');
  await editor.toast('There is no folder').getByRole('button', { name: 'Open Setting' }).click();
  await home.waitFor();
  await closeSettings();
  await button('Open Setting').click();
  await home.fill(other);
  await button('Open Setting').waitFor({ state: 'detached' });
  await editor.row(/^Archived, 1/).waitFor();
  await editor.row(/^Other projects, 32/).waitFor();
});

test('an untrusted workspace can be browsed, and starts no Codex', async ({ shared }) => {
  const { editor, button } = await launch(shared, (scratch) => {
    fs.cpSync(path.join(PROJECT_ROOT, 'test/fixtures/corpus'), scratch.home, { recursive: true });
    return { env: editorEnvironment(scratch), trusted: false };
  });
  await editor.dialog.getByRole('button', { name: /^No, I don't trust/ }).click();
  await editor.openView();
  await button('Manage Workspace Trust').waitFor();
  // A click is lost if the first scan redraws the roots under it.
  await editor.row(/^Archived, 1/).waitFor();
  await editor.row(/^Other projects, 32/).click();
  await editor.row(/^shop, \d/).click();
  await editor.page.locator('.part.sidebar [role=treeitem][aria-level="3"]').first().click();
  await panelOf(editor).submit('Run this');
  await panelOf(editor).shows(/untrusted workspace/);
  await shoot(editor, 'untrusted');
  expect(editor.output()).not.toContain('Connected to Codex');
});
