import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { Throttle } from '../../base/throttle';
import { lengthProblem } from '../../model/messages/message';
import { ownWords } from '../../model/thread/prompt';
import type { Turn } from '../../model/transcript/transcript';
import type { Drafts } from '../../threads/threads';
import { chosen } from './chosen';
import { prompting } from './focusReturn';
import { notify } from './notifications';
import { plain } from './plainText';

const SAVE_DELAY_MS = 250;

/** A box's text that is saved as it is typed. A box cannot tell Escape from the palette opening, so neither drops it. */
export interface BoxDraft {
  value: string;
  save(typed: string): Promise<void>;
}

/** The box's own draft, else `fallback`. The caller clears the draft once the text is safe elsewhere. */
export function draftIn(drafts: Drafts, key: string, fallback = ''): BoxDraft {
  return { value: drafts.get(key) || fallback, save: (typed) => drafts.set(key, typed === fallback ? '' : typed) };
}

/** A disk that fails is reported, and must not also cost the user the text that is in the box. */
export function saveOrReport({ save }: BoxDraft, typed: string): Promise<void> {
  return save(typed).catch((error: unknown) => notify('error', `The text could not be saved: ${messageOf(error)}`));
}

interface BoxOptions {
  title: string;
  prompt: string;
  placeholder?: string;
  /** What is wrong with the text, which then stays in the box. */
  problemOf?(typed: string): Promise<string | undefined> | string | undefined;
  mayBeEmpty?: boolean;
  /** Gives the box a button, which hands this the text so far and lets it finish the asking. */
  changeThread?(typed: string): Promise<string>;
}

/** Asks for a message. Text that Codex would refuse stays in the box, with the reason. */
export function askForMessage(title: string, prompt: string, draft: BoxDraft): Promise<string> {
  return askInBox({ title, prompt }, draft);
}

/** Asks for a few words, which are kept only until they are accepted. */
export async function askForWords(options: BoxOptions, draft: BoxDraft): Promise<string> {
  const typed = await askInBox(options, draft);
  await draft.save('');
  return typed;
}

/** Every input box is this one, so that none loses its text. */
export async function askInBox(options: BoxOptions, draft: BoxDraft): Promise<string> {
  const { problemOf = lengthProblem, mayBeEmpty, changeThread, ...words } = options;
  const box = vscode.window.createInputBox();
  const store = (): Promise<void> => saveOrReport(draft, box.value);
  const saving = new Throttle(SAVE_DELAY_MS, store);
  const buttons = changeThread ? [{ iconPath: new vscode.ThemeIcon('arrow-swap'), tooltip: 'Change Thread…' }] : [];
  Object.assign(box, { ...words, value: draft.value, buttons, ignoreFocusOut: true });
  const ended = new Promise<'accepted' | 'button' | undefined>((resolve) => {
    box.onDidChangeValue(async (typed) => {
      saving.request();
      const problem = await problemOf(typed);
      if (typed === box.value) box.validationMessage = problem;
    });
    box.onDidAccept(async () => {
      const problem = box.value.trim() === '' && !mayBeEmpty ? 'Type something first.' : await problemOf(box.value);
      if (problem) box.validationMessage = problem;
      else resolve('accepted');
    });
    box.onDidTriggerButton(() => resolve('button'));
    box.onDidHide(() => resolve(undefined));
    box.show();
  });
  const closed = ended.then(async (ending) => {
    const typed = box.value;
    saving.dispose();
    const saved = store();
    box.dispose();
    await saved;
    return { ending, typed };
  });
  const { ending, typed } = await prompting(closed);
  return chosen(ending) === 'button' && changeThread ? changeThread(typed) : typed;
}

/** A turn in one line: its prompt. */
export function turnLabel(turn: Turn): string {
  const prompt = turn.items.find((item) => item.type === 'user');
  return plain(ownWords(prompt?.text ?? ''), 100) || 'A turn with no prompt';
}
