import * as vscode from 'vscode';
import { inert } from '../../base/words/inert';
import type { Installation } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import { OPENAI_EXTENSION } from '../environment';
import { openSetting } from '../settings';
import type { Documents } from '../ui/documents';
import { notify } from '../ui/notifications';
import { cancellable } from '../ui/progress';
import type { Readiness } from './readiness';

const INSTALL_GUIDE = 'https://developers.openai.com/codex/cli';
const DAEMON_GOES_ON =
  'Threads run in Codex\'s daemon, which other clients share, so it was not restarted. Run "codex app-server daemon restart".';

/** Runs a program where the user can see it, with no shell, and waits for it to end. */
async function runVisibly(name: string, file: string, args: string[], env: NodeJS.ProcessEnv): Promise<void> {
  const variables = Object.fromEntries(['PATH', 'CODEX_HOME'].flatMap((key) => (env[key] ? [[key, env[key]]] : [])));
  const execution = new vscode.ProcessExecution(file, args, { env: variables });
  const task = new vscode.Task({ type: 'process' }, vscode.TaskScope.Workspace, name, 'Codex Threads', execution);
  let subscription: vscode.Disposable | undefined;
  await new Promise<void>((resolve, reject) => {
    subscription = vscode.tasks.onDidEndTask((event) => event.execution.task.name === name && resolve());
    vscode.tasks.executeTask(task).then(undefined, reject);
  }).finally(() => subscription?.dispose());
}

export function installationHandlers(
  installation: Installation,
  readiness: Readiness,
  documents: Documents,
): Handler[] {
  return [
    handler('checkSetup', async (args, { byHand, call }) => {
      const findings = await cancellable('Checking the Codex setup', (signal) => call('checkSetup', args, { signal }));
      const lines = findings.map(
        ({ subject, ok, text }) => `${ok ? 'ok     ' : 'PROBLEM'}  ${subject.padEnd(22)} ${inert(text)}`,
      );
      if (byHand) await documents.showText('Codex setup.txt', `${lines.join('\n')}\n`);
      for (const name of byHand ? (['home', 'executable'] as const) : []) {
        const finding = findings.find(({ setting }) => setting === name);
        const open = (): unknown => openSetting(name);
        if (finding) notify('warning', finding.text, { 'Open Setting': open });
      }
      for (const { mcpServer } of byHand ? findings : []) {
        const signIn = (): unknown => runByHand('signIn', { mcpServer });
        if (mcpServer)
          notify('warning', `You are not signed in to the MCP server ${mcpServer}.`, { 'Sign In': signIn });
      }
      void readiness.check(true);
      return findings;
    }),
    handler('restartCodex', async (args, { byHand, call }) => {
      const restarted = await call('restartCodex', args);
      if (restarted.usesDaemon) notify('warning', DAEMON_GOES_ON);
      else if (byHand) notify('info', 'Codex has been restarted. Running turns finish first, in the old one.');
      void readiness.check(true);
      return restarted;
    }),
    handler('installCodex', async () => {
      const update = await installation.update();
      switch (update.type) {
        case 'run':
          await runVisibly('Install Codex', update.launch.file, update.launch.args, update.launch.env);
          return readiness.afterFix();
        case 'desktopApp':
          return notify('info', "This Codex is part of OpenAI's desktop app. Update the app to update it.");
        case 'extension':
          return notify('info', "This Codex is part of OpenAI's extension. Update the extension to update it.", {
            'Show Extension': () => vscode.commands.executeCommand('extension.open', OPENAI_EXTENSION),
          });
        case 'unknown':
          return void (await vscode.env.openExternal(vscode.Uri.parse(INSTALL_GUIDE)));
      }
    }),
    handler('signIn', async ({ mcpServer }) => {
      const { file, args, env } = await installation.launch(mcpServer ? ['mcp', 'login', '--', mcpServer] : ['login']);
      await runVisibly(`Sign in to ${mcpServer ? 'an MCP server' : 'Codex'}`, file, args, env);
      await readiness.afterFix();
    }),
  ];
}
