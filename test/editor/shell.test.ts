import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { HAND_OUT } from '../tools/demo/agentScript';
import { TASKS } from '../tools/demo/taskScript';
import { panelOf, shoot, test } from './editorTest';

test("a thread hands out two tasks, and a command in the editor's terminal lands them while the board shows it", async ({
  demo,
  editor,
}) => {
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(/^Project tour/).waitFor();
  // The line is typed before any page is open. VS Code gives a page its focus back late, after a new terminal has taken it.
  await editor.runCommand('Terminal: Create New Terminal');
  await editor.page.locator('.terminal.xterm.focus').waitFor();
  await editor.page.keyboard.insertText(
    'touch ~/typed; until [ -e ~/shown ]; do sleep 0.2; done; codex-threads wait "Gift wrapping" && codex-threads wait "Loyalty points" && codex-threads land "Gift wrapping" "Loyalty points" --yes && codex-threads board',
  );
  await editor.page.keyboard.press('Enter');
  await expect.poll(() => fs.existsSync(path.join(demo.env.HOME, 'typed'))).toBe(true);

  await editor.runCommand('Codex Threads: New Thread…');
  await panel.button('Agent tools').click();
  await panel.getByRole('button', { name: 'Agent tools', pressed: true }).waitFor();
  await panel.submit(HAND_OUT);
  await panel.shows('I handed out two tasks');
  await panel.shows('Gift wrapping(needs you)');
  await editor.row(/^Hand out loyalty/).waitFor();
  await editor.row(/^Gift wrapping.*set-up needs/i).waitFor();
  expect(await editor.row(/^Gift wrapping.*set-up needs/i).getAttribute('aria-level')).toBe(
    String(Number(await editor.row(/^Hand out loyalty/).getAttribute('aria-level')) + 1),
  );
  await shoot(editor, 'agent hands out');
  await panel.getByRole('link', { name: 'Gift wrapping' }).click();
  await panel.button('Run Set-up').click();
  await panel.shows('sent by an agent');
  await panel.shows(TASKS.wrapping);
  await shoot(editor, 'agent task');

  await editor.runCommand('Codex Threads: Open Board');
  await panel.getByRole('region', { name: 'Done recently' }).waitFor();
  fs.writeFileSync(path.join(demo.env.HOME, 'shown'), '');
  for (const name of ['Gift wrapping', 'Loyalty points'])
    await panel.getByRole('region', { name: 'Landed' }).getByRole('heading', { name }).waitFor();
  expect(repositoryAt(demo.folder).git('ls-tree', '--name-only', 'main', 'src/')).toMatch(/points.*wrapping/s);
  await shoot(editor, 'shell lands');

  await editor.runCommand("Codex Threads: Install 'codex-threads' Command in PATH");
  await editor.toast('codex-threads is in ~/.local/bin').waitFor();
  const program = path.join(demo.env.HOME, '.local/bin/codex-threads');
  const { stdout } = await execa(program, ['list'], { cwd: demo.folder, env: demo.env, extendEnv: false });
  expect([stdout, fs.lstatSync(program).isSymbolicLink()]).toEqual([expect.stringContaining(HAND_OUT), true]);
});
