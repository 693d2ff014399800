import type * as vscode from 'vscode';
import type { ReviewRequest, Threads } from '../../threads/threads';
import type { Panels } from '../panel/panels';
import { notify } from '../ui/notifications';
import { cancellable } from '../ui/progress';
import { askForMessage, keptIn } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';
import { type Command, command, text, threadId } from './command';
import { chosen, type ThreadChoice } from './threadChoice';

const TARGETS: (vscode.QuickPickItem & { field?: keyof ReviewRequest; prompt?: string })[] = [
  { label: '$(diff) Uncommitted changes' },
  {
    label: '$(git-branch) This branch, against another…',
    field: 'base',
    prompt: 'The branch to compare with, such as main',
  },
  { label: '$(git-commit) A commit…', field: 'commit', prompt: 'The commit, such as HEAD or its hash' },
  { label: '$(comment) Something else…', field: 'instructions', prompt: 'What should Codex review?' },
];

/** Review, and Ask. */
export function reviewCommands({ actions, messages }: Threads, choice: ThreadChoice, panels: Panels): Command[] {
  /** The box offers its text again until `use` has worked. */
  async function withText<T>(
    key: string,
    title: string,
    prompt: string,
    use: (typed: string) => Promise<T>,
  ): Promise<T> {
    const result = await use(await askForMessage(title, prompt, keptIn(messages.drafts, key)));
    await messages.drafts.set(key, '');
    return result;
  }

  /** The user may have turned to another thread meanwhile, and be typing there. */
  async function askAndShow(id: string, question: string, asking: Promise<string>): Promise<{ answer: string }> {
    if (!panels.isVisible(id)) panels.open(id);
    const answer = await asking;
    const show = (): void => panels.open(id).aside(question, answer);
    const panel = panels.inView(id);
    if (panel) panel.aside(question, answer);
    else notify('info', `Your side question about ${choice.title(id)} has its answer.`, { Show: show });
    return { answer };
  }

  return [
    command(
      'review',
      { threadId, base: text, commit: text, instructions: text },
      async ({ threadId, ...given }, byHand) => {
        const id = await choice.resolve(threadId);
        if (!byHand || Object.keys(given).length > 0) return actions.review(id, given);
        const title = `Review in ${choice.describe(id)}`;
        const { field, prompt = '' } = chosen(await pickOne(TARGETS, { title }));
        if (field)
          await withText(`review-${field}-${id}`, title, prompt, (typed) => actions.review(id, { [field]: typed }));
        else await actions.review(id, {});
        panels.open(id);
      },
    ),
    command('ask', { threadId, text }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      if (args.text !== undefined) {
        const asking = actions.ask(id, args.text);
        return byHand ? askAndShow(id, args.text, asking) : { answer: await asking };
      }
      const prompt = 'The answer is shown to you alone. The turn and the history stay as they are.';
      return withText(`ask-${id}`, `Ask about ${choice.describe(id)}`, prompt, (question) => {
        const asking = cancellable('Asking Codex', () => actions.ask(id, question));
        return askAndShow(id, question, asking);
      });
    }),
  ];
}
