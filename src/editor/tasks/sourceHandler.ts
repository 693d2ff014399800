import * as vscode from 'vscode';
import { issuePrompt, type Listed, referenceIn } from '../../model/pulls/issue';
import { newThreadId } from '../../model/thread/newThread';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { Panels } from '../panel/panels';
import { chosen } from '../ui/chosen';
import { prompting } from '../ui/focusReturn';
import { plain } from '../ui/plainText';
import { quietly } from '../ui/progress';
import { askForMessage, draftIn } from '../ui/prompts';
import type { Workspace } from '../workspace';

type Item = vscode.QuickPickItem & { reference: string };

export const itemOf = ({ kind, number, url, title, author }: Listed): Item => ({
  label: `$(${kind === 'issue' ? 'issues' : 'git-pull-request'}) #${number} ${plain(title, 120)}`,
  description: plain(author, 40),
  reference: url,
});

/** A link or a number can be typed before the list has come. */
function pickReference(listing: Promise<Listed[]>): Promise<string | undefined> {
  const pick = vscode.window.createQuickPick<Item>();
  const words = {
    title: 'New Task from an Issue or Pull Request',
    placeholder: 'Search the open ones, or paste a link',
  };
  Object.assign(pick, { ...words, busy: true, ignoreFocusOut: true, matchOnDescription: true });
  let listed: Listed[] = [];
  const show = (): void => {
    const typed = referenceIn(pick.value);
    const isListed = !typed?.of && listed.some(({ number }) => number === typed?.number);
    const own =
      typed && !isListed ? [{ label: `$(link) #${typed.number}`, reference: pick.value, alwaysShow: true }] : [];
    pick.items = [...own, ...listed.map(itemOf)];
  };
  const picked = new Promise<string | undefined>((resolve, reject) => {
    listing.then((all) => {
      [listed, pick.busy] = [all, false];
      show();
    }, reject);
    pick.onDidChangeValue(show);
    pick.onDidAccept(() => {
      // Enter can follow a paste before the list has been drawn for it.
      const [typed, [item]] = [referenceIn(pick.value), pick.selectedItems];
      if (typed?.of || (typed && !item)) resolve(pick.value);
      else if (item) resolve(item.reference);
    });
    pick.onDidHide(() => resolve(undefined));
    pick.show();
  });
  return prompting(picked.finally(() => pick.dispose()));
}

/** An issue goes into the composer, where the user reads it before it is sent. */
export function sourceHandler(
  { messages, newThreads, pulls: { sources } }: Threads,
  panels: Panels,
  workspace: Workspace,
): Handler {
  return handler('newTaskFromGitHub', async (args, table) => {
    const cwd = args.cwd ?? chosen(await workspace.folderForNewThread());
    const listing = Promise.all([sources.list(cwd, 'issue'), sources.list(cwd, 'pullRequest')]);
    const reference = chosen(await pickReference(listing.then((lists) => lists.flat())));
    const item = await quietly('Asking GitHub…', () => sources.issue(cwd, reference));
    if (item.kind === 'issue') return runByHand('new', { cwd, worktree: true, draft: issuePrompt(item) });
    const key = `${newThreadId(cwd)}#${item.number}`;
    const title = `New task on #${item.number}, by ${plain(item.author, 40)}: ${plain(item.title, 80)}`;
    const text = await askForMessage(title, 'What should Codex do with it?', draftIn(messages.drafts, key));
    const { model, effort, access, taskAccess } = newThreads.choices(cwd, await newThreads.defaults(cwd));
    const usual = taskAccess ?? access;
    // Another author's code gets no full access by default.
    const choices = { model, effort, access: usual === 'danger-full-access' ? 'workspace-write' : usual } as const;
    const request = { ...choices, cwd, text, worktree: true, pullRequest: item.url, name: item.title };
    const { threadId } = await quietly('Fetching the pull request…', () => table.call('new', request));
    await messages.drafts.set(key, '');
    return threadId && panels.compose(threadId);
  });
}
