// `npm start -- [--demo] [FOLDER]` opens an editor with the extension in it.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { startCodeServer } from '../support/editorServer';
import { HAND_OUT } from './demo/agentScript';
import { addDayOfWork, startDemo } from './demo/demo';
import { addExtras, EXTRAS } from './demo/extras';
import { addHosting } from './demo/hosting';
import { FAN_OUT, TRY } from './demo/script';
import { TASKS } from './demo/taskScript';
import { wantsDesktop } from './desktop';
import { openDesktopWindow, type Workspace } from './desktopWindow';
import { packageExtension } from './packaging';

const THINGS_TO_TRY = `
Click the Codex Threads icon in the activity bar, and then the first button in its title, Open Board:
  Keep one of the two tasks that conflict, and update the other with your uncommitted changes.
  Open the fork graph of "Fix the checkout total". Leave the board open while you try the rest.
Choose + for a new thread, and "New Worktree" under the composer:
  Start "${TASKS.tax}", run the set-up, send its failed check to Codex, and commit it.
  Start "${TASKS.wrapping}", click Review, comment on a line, send the comment, and keep it.
  Start "${TASKS.limits}" before you keep that one, and afterwards choose "Update from main" in its … menu, with your uncommitted changes.
  Start "${TASKS.coupons}", and choose Open Pull Request beside Land. Its CI fails and a reviewer comments, on a stand-in for GitHub.
    Choose Send to Codex, Push, and then Merge. "New Task from an Issue or Pull Request" lists the stand-in's issues.
  Start "${TASKS.rounding}" with three attempts, let the checks decide, and choose Run Side by Side to try each in a browser.
Open a terminal in the editor, and run "codex-threads list" or "codex-threads --help".
Open "Fix the checkout total", and try these:
  Turn on Agent tools under the composer, and send "${HAND_OUT}".
  Send "${TRY.slow}", then steer it, queue a follow-up or stop it while it writes.
  Send "${TRY.approval}" and answer the request.
  Send "${TRY.limit}" to see a turn fail.
  Send "${TRY.checks}" for folded commands and code to insert. Type / or $ in the composer for commands and skills.
  Choose "Show in Side Bar" in a thread's … menu to keep it beside the code.
  Send "${TRY.slow}" again and reload the window: the turn goes on, until you run "Codex Threads: Stop All".
  Turn off the setting "Keep Running" and do the same, to see an interrupted turn and Continue it.
  Send "${EXTRAS.form}", "${EXTRAS.link}" or "${EXTRAS.chart}" to use an MCP server.
  Click Plan under the composer, and send "${EXTRAS.plan}".
  Send "${EXTRAS.subagent}" for a sub-agent, "${EXTRAS.hook}" for a hook, or "${EXTRAS.quota}".
  Run "Set or Change Goal", "Ask Codex to Review" and "Ask a Side Question" from the tab's menu.
  Fork the thread at any turn, and carry on in the fork.
  Press Show Changes under the turn "Fix it and run the tests again".
  Point at that turn's prompt and click the arrow beside it, Rewind to Here. Then choose Undo Rewind.
  Press Fan Out under that turn, and give each fork one of these prompts:
${Object.values(FAN_OUT)
  .map((prompt) => `    ${prompt}`)
  .join('\n')}
  Compare the forks and keep one. Keep a second to resolve a conflict in the merge editor, and then undo it.`;

/** npm puts node_modules/.bin first on PATH, where the tests' Codex would hide the user's own. */
export function usersPath(npmPath: string) {
  const isNpms = (folder: string) => folder.endsWith(path.join('node_modules', '.bin'));
  return npmPath
    .split(path.delimiter)
    .filter((folder) => !isNpms(folder))
    .join(path.delimiter);
}

export const isCodexSetUp = (home: string) =>
  ['auth.json', 'config.toml'].some((file) => fs.existsSync(path.join(home, file)));

async function chooseWorkspace(args: string[]): Promise<Workspace> {
  const { values, positionals } = parseArgs({ args, options: { demo: { type: 'boolean' } }, allowPositionals: true });
  const home = process.env.CODEX_HOME || path.join(os.homedir(), '.codex');
  if (!values.demo && isCodexSetUp(home)) {
    console.log(`Using your own Codex and the threads in ${home}. For sample threads, run: npm start -- --demo`);
    return { folder: path.resolve(process.env.INIT_CWD ?? '.', positionals[0] ?? '.'), isDemo: false };
  }
  if (!values.demo) console.log(`There is no Codex sign-in or configuration in ${home}.`);
  console.log('Starting the demo: the real Codex CLI with a scripted model, in a scratch home. It needs no account.');
  const demo = await startDemo();
  await addHosting(demo).catch((error) => console.log(`The demo has no pull requests. ${error.message}`));
  await addDayOfWork(demo);
  await addExtras(demo);
  const { folder, env } = demo;
  return { folder, env, isDemo: true };
}

async function serve({ folder, env, isDemo }: Workspace) {
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer({ vsix: packageExtension(), env, password, trusted: isDemo });
  console.log(`\nOpen      ${server.urlOf(folder)}\nPassword  ${password}`);
  return { closed: server.exited.then(() => Promise.reject(new Error('code-server stopped unexpectedly.'))) };
}

export async function main(args: string[]) {
  // Whatever starts a process or makes a scratch folder undoes that on `exit`, which a bare signal would skip.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
  process.env.PATH = usersPath(process.env.PATH ?? '');

  const workspace = await chooseWorkspace(args);
  const editor = (wantsDesktop() && (await openDesktopWindow(workspace))) || (await serve(workspace));
  if (workspace.isDemo) console.log(THINGS_TO_TRY);
  if (editor.closed) console.log('\nPress Ctrl+C to close the editor and remove its scratch files.');
  await editor.closed;
  process.exit(0);
}
