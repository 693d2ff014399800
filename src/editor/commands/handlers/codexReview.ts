import type * as vscode from 'vscode';
import type { Result } from '../../../commands/table';
import type { CodexReviewRequest, Threads } from '../../../threads/threads';
import type { Panels } from '../../panel/panels';
import { chosen } from '../../ui/chosen';
import { notify } from '../../ui/notifications';
import { cancellable } from '../../ui/progress';
import { askForMessage, draftIn } from '../../ui/prompts';
import { pickOne } from '../../ui/quickPick';
import { type Handler, handler } from '../handler';
import type { ThreadChoice } from '../threadChoice';

const TARGETS: (vscode.QuickPickItem & { field?: keyof CodexReviewRequest; prompt?: string })[] = [
  { label: '$(diff) Uncommitted changes' },
  {
    label: '$(git-branch) This branch, against another…',
    field: 'base',
    prompt: 'The branch to compare with, such as main',
  },
  { label: '$(git-commit) A commit…', field: 'commit', prompt: 'The commit, such as HEAD or its hash' },
  { label: '$(comment) Something else…', field: 'instructions', prompt: 'What should Codex review?' },
];

/** Codex's review, and side questions. */
export function codexReviewHandlers({ messages }: Threads, choice: ThreadChoice, panels: Panels): Handler[] {
  /** The box offers its text again until `use` has worked. */
  async function withText<T>(
    key: string,
    title: string,
    prompt: string,
    use: (typed: string) => Promise<T>,
  ): Promise<T> {
    const result = await use(await askForMessage(title, prompt, draftIn(messages.drafts, key)));
    await messages.drafts.set(key, '');
    return result;
  }

  /** The user may have turned to another thread meanwhile, and be typing there. */
  async function askAndShow(id: string, question: string, asking: Promise<Result<'ask'>>): Promise<Result<'ask'>> {
    if (!panels.isVisible(id)) panels.open(id);
    const { answer } = await asking;
    const show = (): void => panels.open(id).aside(question, answer);
    const panel = panels.inView(id);
    if (panel) panel.aside(question, answer);
    else notify('info', `Your side question about ${choice.title(id)} has its answer.`, { Show: show });
    return { answer };
  }

  return [
    handler('review', async ({ threadId, ...given }, table) => {
      const id = await choice.resolve(threadId);
      const review = (target: CodexReviewRequest): Promise<void> => table.call('review', { threadId: id, ...target });
      if (!table.byHand || Object.keys(given).length > 0) return review(given);
      const title = `Review in ${choice.describe(id)}`;
      const { field, prompt = '' } = chosen(await pickOne(TARGETS, { title }));
      if (field) await withText(`review-${field}-${id}`, title, prompt, (typed) => review({ [field]: typed }));
      else await review({});
      panels.open(id);
    }),
    handler('ask', async (args, table) => {
      const id = await choice.resolve(args.threadId);
      const ask = (text: string): Promise<Result<'ask'>> => table.call('ask', { threadId: id, text });
      if (args.text !== undefined) return table.byHand ? askAndShow(id, args.text, ask(args.text)) : ask(args.text);
      const prompt = 'The answer is shown to you alone. The turn and the history stay as they are.';
      return withText(`ask-${id}`, `Ask about ${choice.describe(id)}`, prompt, (question) =>
        askAndShow(
          id,
          question,
          cancellable('Asking Codex', () => ask(question)),
        ),
      );
    }),
  ];
}
