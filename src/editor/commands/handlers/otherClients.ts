import * as vscode from 'vscode';
import { exists } from '../../../base/disk/userPath';
import type { Outcome } from '../../../commands/table';
import type { Intent } from '../../../model/messages/message';
import type { Threads } from '../../../threads/threads';
import { OPENAI_EXTENSION } from '../../environment';
import { chosen } from '../../ui/chosen';
import type { CodeEditor } from '../../ui/codeEditor';
import { notify } from '../../ui/notifications';
import { plain } from '../../ui/plainText';
import { quietly } from '../../ui/progress';
import { pickOne } from '../../ui/quickPick';
import { terminalSelection } from '../../ui/selections';
import { openTerminal } from '../../ui/terminal';
import { type Handler, handler, type Table } from '../handler';
import type { Submission } from '../submission';
import type { ThreadChoice } from '../threadChoice';

const LETTING_GO = 'Letting go of the thread';

const HOLDERS = {
  nobody: 'No process holds it.',
  thisWindow: "This workspace's server holds it.",
  otherWindow: "Another workspace's server holds it.",
  daemon: "Codex's daemon holds it.",
  exec: 'A "codex exec" run holds it.',
  otherProcess: 'Another Codex process holds it.',
  desktop: '',
};

const SOURCES = {
  clipboard: { label: '$(clippy) Clipboard', read: () => vscode.env.clipboard.readText() },
  selection: {
    label: '$(selection) Selection in the editor',
    read: ({ source }: CodeEditor) => source.document.getText(source.selection),
  },
  terminal: { label: '$(terminal) Selection in the terminal', read: terminalSelection },
};

type Source = (typeof SOURCES)[keyof typeof SOURCES];

/** Handing a thread to another Codex client, and taking input from other programs. */
export function otherClientHandlers(
  threads: Threads,
  choice: ThreadChoice,
  submission: Submission,
  codeEditor: CodeEditor,
): Handler[] {
  /** The list names the thread, and its last row changes it. */
  async function askForSource(id: string): Promise<{ id: string; source: Source }> {
    const rows: (vscode.QuickPickItem & { source?: Source })[] = [
      ...Object.values(SOURCES).map((source) => ({ label: source.label, source })),
      { label: '', kind: vscode.QuickPickItemKind.Separator },
      { label: '$(arrow-swap) Change Thread…' },
    ];
    const title = `Send as data to ${choice.describe(id)}`;
    const placeHolder = 'It is saved to a file, and Codex is told only the path';
    const { source } = chosen(await pickOne(rows, { title, placeHolder }));
    return source ? { id, source } : askForSource(await choice.change(id));
  }

  /** There is a choice only while a turn runs that can be steered. */
  async function askHow(id: string): Promise<Intent> {
    const { working, execRun } = threads.catalog.state(id);
    if (!working || execRun) return 'send';
    const ways = [
      { label: '$(debug-step-into) Steer', description: 'Codex is told during the running turn', how: 'steer' },
      { label: '$(list-ordered) Queue', description: 'Codex is told in a turn of its own, afterwards', how: 'queue' },
    ] as const;
    const options = { title: `Send as data to ${choice.describe(id)}`, placeHolder: 'A turn is running' };
    return chosen(await pickOne(ways, options)).how;
  }

  async function handOver(given: string | undefined): Promise<string> {
    const id = await choice.resolve(given);
    await quietly(LETTING_GO, () => threads.actions.handOver(id));
    return id;
  }

  const release = (table: Table, threadId: string): Promise<void> =>
    quietly(LETTING_GO, () => table.call('release', { threadId }));

  return [
    handler('release', (args, table) =>
      choice.act(
        args.threadId,
        (id) => release(table, id),
        () => 'Other Codex clients can now resume',
      ),
    ),
    handler('openInTerminal', async (args, table) => {
      const id = await choice.resolve(args.threadId);
      await release(table, id);
      const { cwd } = await threads.catalog.settings(id);
      const { file, args: shellArgs, env } = await threads.installation.launch(['resume', id]);
      // Codex is the terminal's own program, so nothing is typed into a shell.
      await openTerminal(threads.tasks.apps, {
        name: plain(threads.catalog.title(id), 30),
        shellPath: file,
        shellArgs,
        env: { PATH: env.PATH, CODEX_HOME: env.CODEX_HOME ?? null },
        cwd: cwd && (await exists(cwd, 'folder')) ? cwd : undefined,
        isTransient: true,
      });
    }),
    handler('openInApp', async (args) => {
      await vscode.env.openExternal(vscode.Uri.parse(`codex://threads/${await handOver(args.threadId)}`));
    }),
    handler('openInExtension', async (args) => {
      if (!vscode.extensions.getExtension(OPENAI_EXTENSION))
        throw new Error("OpenAI's Codex extension is not installed.");
      const path = `/local/${await handOver(args.threadId)}`;
      await vscode.env.openExternal(
        vscode.Uri.from({ scheme: vscode.env.uriScheme, authority: OPENAI_EXTENSION, path }),
      );
    }),
    handler('probeOwner', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const show = ({ holder, reason }: Outcome<'probeOwner'>): unknown =>
        table.byHand && notify('info', `${choice.describe(threadId)}: ${HOLDERS[holder]} ${reason}`);
      return quietly('Asking who holds the thread', () => table.call('probeOwner', { threadId }, { show }));
    }),
    handler('sendAsData', async (args, table) => {
      const meant = await choice.resolve(args.threadId);
      const asks = args.content === undefined && args.from === undefined;
      const { id, source } = asks ? await askForSource(meant) : { id: meant, source: args.from && SOURCES[args.from] };
      const content = args.content ?? (await source?.read(codeEditor));
      const how = args.how ?? (table.byHand ? await askHow(id) : 'send');
      const message = await table.call('sendAsData', { ...args, threadId: id, content, how });
      if (table.byHand || args.threadId === undefined) submission.tell(id, message);
      return message;
    }),
  ];
}

/** Keeps the context key current by which menus offer Open in OpenAI's Extension. */
export function trackOpenAiExtension(): vscode.Disposable {
  const update = (): unknown =>
    vscode.commands.executeCommand(
      'setContext',
      'codexThreads.hasOpenAiExtension',
      Boolean(vscode.extensions.getExtension(OPENAI_EXTENSION)),
    );
  update();
  return vscode.extensions.onDidChange(update);
}
