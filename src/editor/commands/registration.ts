import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { messageOf } from '../../base/log';
import { fieldsOf, parseArgument, refuseMisspeltThread, withTaskThread } from '../../commands/argument';
import { callCommand, planCommand } from '../../commands/call';
import { isAsked, obtainConsent } from '../../commands/consent';
import { coded } from '../../commands/errors';
import type { Caller, Row } from '../../commands/row';
import { COMMAND_NAMES, type CommandName, rowOf } from '../../commands/table';
import type { Threads } from '../../threads/threads';
import { unsavedFiles } from '../changes/unsavedFiles';
import { withTilde } from '../settings';
import { confirmPlan, notify, QuietlyDeclined } from '../ui/notifications';
import { plain } from '../ui/plainText';
import type { Workspace } from '../workspace';
import type { Handler, Run, Table } from './handler';
import { remedies } from './remedies';
import type { ThreadChoice } from './threadChoice';

/** Set by our own rows, buttons and commands. */
const Via = z.optional(z.enum(['tree', 'panel', 'command']));

interface Host {
  threads: Threads;
  choice: ThreadChoice;
  workspace: Workspace;
  /** Set while the window changes to another Codex home, whose commands then replace these. */
  switching(): Promise<void> | null;
  /** Runs ahead of each command, so that nothing is read or watched until it is needed. */
  before(argument: unknown): void;
}

/** Makes each row of the table a command of the editor. */
export function registerCommands(handlers: Handler[], host: Host): vscode.Disposable {
  const registrations = COMMAND_NAMES.map((name) => {
    const own = handlers.find((each) => each.name === name) ?? { run: plainHandler(name, rowOf(name), host.choice) };
    return vscode.commands.registerCommand(`codexThreads.${name}`, (argument: unknown, selected: unknown) => {
      const later = host.switching();
      if (later) return later.then(() => vscode.commands.executeCommand(`codexThreads.${name}`, argument, selected));
      host.before(argument);
      if ('press' in own)
        return Promise.resolve(argument)
          .then(own.press)
          .catch((error: unknown) => notify('error', messageOf(error)));
      const given = argument instanceof vscode.Uri ? fromMenu(argument, selected) : (argument ?? undefined);
      return execute(name, own.run, given, host);
    });
  });
  return vscode.Disposable.from(...registrations);
}

/** Any field may be missing here, since a handler asks for it or takes it from the screen. */
async function execute(name: CommandName, run: Run, given: unknown, host: Host): Promise<unknown> {
  const { input, editorInput } = rowOf(name);
  const { shape } = z.partial(z.object({ ...input, ...editorInput }));
  const fields = withTaskThread(host.threads, name, shape, fieldsOf(name, given));
  const args = parseArgument(name, shape, fields);
  const via = Via.safeParse(fields.via).data;
  if (via === undefined) refuseMisspeltThread(name, shape, fields);
  try {
    return await run(args, tableFor(host, via !== undefined || given === undefined));
  } catch (error) {
    if (error instanceof vscode.CancellationError || error instanceof QuietlyDeclined) return undefined;
    const buttons = remedies(error, host.threads.tidy);
    if (via === 'tree' || given === undefined) return notify('error', messageOf(error), buttons);
    if (via === 'panel' && Object.keys(buttons).length > 0) notify('warning', messageOf(error), buttons);
    // VS Code shows a keybinding's error in a notification of its own.
    if (error instanceof Error && via === undefined) error.message = plain(error.message, 4000);
    throw coded(error);
  }
}

function plainHandler(name: CommandName, { input, done, run }: Row, choice: ThreadChoice): Run {
  if (!run) throw new Error(`codexThreads.${name} needs a screen, and the editor has no handler for it.`);
  return async (args, table) => {
    const call = (fields: object): Promise<unknown> => table.call(name, { ...args, ...fields });
    if (!('threadId' in input)) return call({});
    const given = z.optional(z.string()).parse(args.threadId);
    if (!done) return call({ threadId: await choice.resolve(given) });
    const words = (): string => (typeof done === 'string' ? done : done.of(args));
    return choice.act(given, (threadId) => call({ threadId }), words);
  };
}

function tableFor({ threads, choice, workspace }: Host, byHand: boolean): Table {
  const caller: Caller = {
    kind: byHand ? 'user' : 'program',
    projects: workspace.projects,
    describe: (threadId) => choice.describe(threadId),
    describePath: withTilde,
    unsaved: unsavedFiles,
    confirm: confirmPlan,
  };
  return {
    byHand,
    call: (name, args, changes) => callCommand(threads, name, args, { ...caller, ...changes }),
    plan: (name, args) => planCommand(threads, name, args, caller),
    async consent(name, args) {
      const plan = isAsked(caller.kind, rowOf(name).asks) && (await planCommand(threads, name, args, caller));
      if (plan) await obtainConsent(caller, plan);
    },
  };
}

/** The Explorer and the editor's menus pass what was clicked, and then all that is selected. */
function fromMenu(clicked: vscode.Uri, selected: unknown): object {
  const uris = Array.isArray(selected) && selected.length > 0 ? selected : [clicked];
  return { via: 'tree', files: uris.flatMap((uri) => (uri instanceof vscode.Uri ? uri.fsPath : [])) };
}
