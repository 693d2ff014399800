import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { inert } from '../../base/words/inert';
import type { MergePlan, OpenPlan } from '../../commands/pullPlans';
import type { Result } from '../../commands/table';
import { joinText, splitText } from '../../model/pulls/pullText';
import { METHOD_NAMES, pullWords } from '../../model/pulls/pullWords';
import { BranchMovedError, CommitRefusedError, GitHubError, type Threads } from '../../threads/threads';
import { saveFirst } from '../changes/unsavedFiles';
import { type Handler, handler, type Table } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import type { Documents } from '../ui/documents';
import { prompting } from '../ui/focusReturn';
import { type Buttons, confirmPlan, mention, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { cancellable, quietly } from '../ui/progress';
import { askInBox } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';
import type { MessageEditors } from './messageEditors';

const openLink = (url: string) => (): unknown => vscode.env.openExternal(vscode.Uri.parse(url));

/** Each method that the repository allows is a button. The chosen one comes first in the plan. */
async function chooseMethod(plan: MergePlan): Promise<boolean> {
  if (plan.methods.length < 2) return confirmPlan(plan);
  const items = plan.methods.map((method) => ({ method, title: METHOD_NAMES[method] }));
  const options = { modal: true, detail: inert(plan.detail) };
  plan.methods = [
    chosen(await prompting(vscode.window.showWarningMessage(plain(plan.question), options, ...items))).method,
  ];
  return true;
}

/** Pushing a task, and opening and merging its pull request. */
export function pullHandlers(
  { actions, files, pulls }: Threads,
  choice: ThreadChoice,
  documents: Documents,
  editors: MessageEditors,
): Handler[] {
  /** By thread, the tree of the work for which its text was opened. */
  const described = new Map<string, string>();

  /** Shows a failure with the way on from it, where there is one. */
  const remedy =
    (threadId: string) =>
    async (error: unknown): Promise<never> => {
      const buttons: Buttons = {};
      if (error instanceof BranchMovedError)
        buttons['Update from Pull Request'] = (): unknown => runByHand('pullBranch', { threadId });
      else if (error instanceof GitHubError && ['unavailable', 'signedOut'].includes(error.trouble))
        buttons['Push Branch'] = (): unknown => runByHand('push', { threadId });
      else if (error instanceof CommitRefusedError && error.output.trim())
        await documents.showText('Commit refused.log', error.output, threadId);
      else throw error;
      notify('error', messageOf(error), buttons);
      throw new vscode.CancellationError();
    };

  async function planFor(table: Table, threadId: string, branch?: string): Promise<OpenPlan> {
    await saveFirst(files.requirePresent(threadId).worktree.folder, 'pushing', 'Save and Push');
    const planning = quietly('Asking GitHub…', () => table.plan('openPullRequest', { threadId, branch }));
    return chosen((await planning.catch(remedy(threadId))) ?? undefined);
  }

  async function chooseWay(threadId: string, { preview }: OpenPlan): Promise<{ draft: boolean; branch?: string }> {
    const { to, base, repository } = preview;
    const problemOf = (typed: string): Promise<string | undefined> =>
      pulls.checkBranch(threadId, typed).then(() => undefined, messageOf);
    for (let { branch } = to; ; ) {
      const description = plain(`${branch} into ${base.name} of ${repository.owner}/${repository.name}`);
      const items = [
        { label: 'Open Pull Request', description, detail: plain(base.doubts.join(' ')) || undefined, draft: false },
        { label: 'Open as a Draft', draft: true },
        ...(to.isPushed ? [] : [{ label: 'Rename the Branch First…', draft: undefined }]),
      ];
      const { draft } = chosen(await pickOne(items, { title: `Commit and push ${choice.title(threadId)}` }));
      if (draft !== undefined) return { draft, branch };
      const box = { title: 'Rename the Branch', prompt: 'Its name here and on the remote', problemOf };
      branch = await askInBox(box, { value: branch, save: async () => {} });
    }
  }

  return [
    handler('push', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      if (!table.byHand) return table.call('push', { ...args, threadId });
      await saveFirst(files.requirePresent(threadId).worktree.folder, 'pushing', 'Save and Push');
      const plan = chosen((await quietly('Reading the changes…', () => table.plan('push', { threadId }))) ?? undefined);
      // A guessed thread is named before its work leaves the machine.
      for (const question of args.threadId === undefined ? [plan] : plan.doubts) await confirmPlan(question);
      const agreed = { threadId, mixed: plan.mixed, work: plan.preview.work };
      const pushed = await cancellable(`Pushing ${choice.title(threadId)}…`, (signal) =>
        table.call('push', agreed, { signal }).catch(remedy(threadId)),
      );
      const { branch, url } = pushed;
      const hasPull = await pulls.view(threadId).then(
        (pull) => pull.state === 'open',
        () => false,
      );
      if (url && !hasPull)
        notify('info', `Pushed ${branch}. The remote gave the link ${url}`, { 'Open Link': openLink(url) });
      else mention(`Pushed ${branch}.`);
      return pushed;
    }),

    handler('openPullRequest', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      if (!table.byHand) return table.call('openPullRequest', { ...args, threadId });
      const { preview, text, notes } = await planFor(table, threadId);
      described.set(threadId, preview.work);
      const about = [
        `The first line is the title. To open the pull request for ${choice.title(threadId, 60)}, click the tick above or the button in the status bar.`,
        ...notes,
      ];
      const draft = (): Promise<string> =>
        quietly('Codex is drafting the pull request…', () => actions.draftPullText(threadId, preview).then(joinText));
      editors.open(threadId, joinText(text), about, draft).catch((error: unknown) => notify('error', messageOf(error)));
      return undefined;
    }),

    handler('acceptPullRequestText', async (_args, table) => {
      const { threadId, message = '' } = editors.active ?? {};
      if (!threadId) throw new Error("No pull request's text is open. Choose Open Pull Request… for a task first.");
      await editors.settle(threadId, message);
      const plan = await planFor(table, threadId);
      const { work } = plan.preview;
      if (work !== (described.get(threadId) ?? work))
        await confirmPlan({
          ...plan,
          detail: ['The files have changed since this text was opened.', ...plan.notes].join('\n\n'),
        });
      for (const doubt of plan.doubts) await confirmPlan(doubt);
      const args = { threadId, work, mixed: plan.mixed, ...splitText(message), ...(await chooseWay(threadId, plan)) };
      // Cancel ends the command at once, but a pull request that was on its way is still reported.
      await cancellable('Opening the pull request…', async (signal): Promise<Result<'openPullRequest'>> => {
        const opened = await table.call('openPullRequest', args, { signal }).catch(remedy(threadId));
        described.delete(threadId);
        await editors.close(threadId);
        notify('info', `${choice.title(threadId)} is pull request #${opened.number}.`, {
          'Open on GitHub': openLink(opened.url),
        });
        return opened;
      });
    }),

    handler('refreshPullRequest', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      return quietly('Asking GitHub…', () =>
        table.call(
          'refreshPullRequest',
          { threadId },
          {
            show: (pull) => table.byHand && mention([`#${pull.number}`, ...pullWords(pull)].join(' · ')),
          },
        ),
      );
    }),

    handler('sendFeedback', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      return quietly('Fetching the logs and comments…', () => table.call('sendFeedback', { threadId }));
    }),

    handler('mergePullRequest', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      await quietly('Merging…', () => table.call('mergePullRequest', { ...args, threadId }, { confirm: chooseMethod }));
    }),
  ];
}
