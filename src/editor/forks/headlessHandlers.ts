import * as vscode from 'vscode';
import type { Args } from '../../commands/table';
import { ExecError, type ExecResult, type Threads } from '../../threads/threads';
import { CONFIRMED, type Handler, handler, type Table } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import type { Panels } from '../panel/panels';
import { confirm, mention, notify } from '../ui/notifications';
import { askInBox, draftIn } from '../ui/prompts';
import { offeringTodaysProvider } from './providerOffer';

type Request = Args<'forkHeadless'>;
type Result = Promise<ExecResult>;

export function headlessHandlers(threads: Threads, choice: ThreadChoice, panels: Panels): Handler[] {
  async function withProgress(table: Table, request: Request): Result {
    const title = `Running a headless fork of ${choice.describe(request.threadId)}`;
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, (_progress, token) => {
      const cancelling = new AbortController();
      token.onCancellationRequested(() => cancelling.abort());
      const onStart = (id: string, notice?: string): void => {
        panels.open(id);
        if (notice) notify('info', notice);
      };
      return table.call('forkHeadless', request, { signal: cancelling.signal, onStart, confirm: CONFIRMED });
    });
  }

  async function offeringToSkipGit(table: Table, request: Request): Result {
    const offering = (asked: Request): Result =>
      offeringTodaysProvider((today) => withProgress(table, { ...asked, ...today }));
    try {
      return await offering(request);
    } catch (error) {
      if (!(error instanceof ExecError && error.code === 'outsideGit')) throw error;
      const detail = 'Git could not undo what the fork changes there.';
      if (!(await confirm("The thread's folder is not in a Git repository. Run the fork?", detail, 'Run Anyway')))
        throw new vscode.CancellationError();
      return offering({ ...request, skipGitRepoCheck: true });
    }
  }

  async function withTypedPrompt(table: Table, request: Request): Result {
    const draft = `headless-${request.threadId}`;
    const box = {
      title: `Headless fork of ${choice.describe(request.threadId)}`,
      prompt: 'What should the fork do? It shares its files with the source. Leave this empty to only fork.',
      mayBeEmpty: true,
    };
    // Kept until the run succeeds, so that the box offers it again.
    const typed = await askInBox(box, draftIn(threads.messages.drafts, draft));
    if (typed.trim() === '') return offeringToSkipGit(table, request);
    const result = await offeringToSkipGit(table, { ...request, text: typed }).catch((error: unknown) => {
      if (error instanceof Error) error.message = `Your prompt is kept for the next try. ${error.message}`;
      throw error;
    });
    await threads.messages.drafts.set(draft, '');
    return result;
  }

  return [
    handler('forkHeadless', async (args, table) => {
      const interactive = table.byHand || args.interactive === true;
      // Given a name, Codex forks whichever thread last had it, and forks inherit their source's.
      const source = await (args.threadId === undefined
        ? choice.resolve(undefined)
        : choice.byIdOrName(args.threadId, interactive));
      const request = { ...args, threadId: source };
      // Asked once, ahead of the prompt and of any second try.
      await table.consent('forkHeadless', request);
      if (!interactive)
        return args.threadId === undefined
          ? withProgress(table, request)
          : table.call('forkHeadless', request, { confirm: CONFIRMED });
      return (args.text === undefined ? withTypedPrompt : offeringToSkipGit)(table, request).catch((error: unknown) => {
        if (!(error instanceof ExecError && error.code === 'cancelled')) throw error;
        mention(error.message);
      });
    }),
  ];
}
