import * as vscode from 'vscode';
import type { Threads } from '../../threads/threads';
import { notify } from '../notifications';
import type { Panels } from '../panel/panels';
import { chosen, type ThreadChoice } from '../threadChoice';
import { type Command, command, text, threadId } from './command';
import { turnLabel } from './prompts';
import { access, images } from './turns';

/** Earlier turns are forked from the panel, which pages back as far as the thread goes. */
const TURNS_OFFERED = 200;

/** Undefined stands for the whole thread. */
export async function pickTurn(threads: Threads, id: string, title: string): Promise<string | undefined> {
  const turns = (await threads.transcripts.read(id, TURNS_OFFERED)).filter(({ status }) => status !== 'running');
  if (turns.length < 2) return undefined;
  const place = (index: number): string =>
    turns.length < TURNS_OFFERED - 1 ? `after turn ${index + 1}` : `${turns.length - index - 1} back`;
  const earlier = turns
    .slice(0, -1)
    .map((turn, index) => ({ label: turnLabel(turn), description: place(index), turnId: turn.id }));
  const items = [
    { label: 'The whole thread', description: 'after its last finished turn', turnId: undefined },
    ...earlier.reverse(),
  ];
  return chosen(await vscode.window.showQuickPick(items, { title, placeHolder: 'The last turn that the fork keeps' }))
    .turnId;
}

export function forkCommands(threads: Threads, choice: ThreadChoice, panels: Panels): Command[] {
  const shape = {
    threadId,
    afterTurnId: text,
    beforeTurnId: text,
    text,
    images,
    name: text,
    cwd: text,
    model: text,
    effort: text,
    access,
  };
  return [
    command('fork', shape, async (args, byHand) => {
      const request = { ...args, threadId: await choice.resolve(args.threadId) };
      if (byHand) {
        const title = `Fork ${choice.describe(request.threadId)}`;
        if (!args.afterTurnId && !args.beforeTurnId)
          request.afterTurnId = await pickTurn(threads, request.threadId, title);
        const prompt = 'Name the fork, or leave this empty. It shares its files with the source.';
        request.name = chosen(await vscode.window.showInputBox({ title, prompt, placeHolder: 'Name (optional)' }));
      }
      const fork = await threads.forking.fork(request);
      if (byHand || args.threadId === undefined) {
        panels.open(fork.threadId).compose('');
        if (fork.notice) notify('info', fork.notice);
      }
      return fork;
    }),
  ];
}
