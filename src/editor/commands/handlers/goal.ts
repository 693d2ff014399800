import type * as vscode from 'vscode';
import { type GoalChange, goalState } from '../../../model/thread/goal';
import type { Threads } from '../../../threads/threads';
import { chosen } from '../../ui/chosen';
import { mention } from '../../ui/notifications';
import { plain } from '../../ui/plainText';
import { askForMessage, draftIn } from '../../ui/prompts';
import { pickOne } from '../../ui/quickPick';
import { type Handler, handler } from '../handler';
import type { ThreadChoice } from '../threadChoice';

export function goalHandlers({ actions, messages }: Threads, choice: ThreadChoice): Handler[] {
  async function ask(id: string): Promise<GoalChange> {
    const goal = await actions.goal(id);
    const title = `Goal of ${choice.describe(id)}`;
    const paused = goal?.status === 'active';
    const items: (vscode.QuickPickItem & { change?: GoalChange })[] = [
      { label: paused ? '$(debug-pause) Pause' : '$(play) Resume', change: { paused } },
      { label: '$(edit) Change the objective' },
      { label: '$(close) Clear', change: { clear: true } },
    ];
    const placeHolder = goal ? plain(`${goal.objective} (${goalState(goal)})`, 200) : '';
    const change = goal && chosen(await pickOne(items, { title, placeHolder })).change;
    const prompt = 'Codex starts turn after turn by itself until this is achieved, or you pause it.';
    return (
      change ?? {
        objective: await askForMessage(title, prompt, draftIn(messages.drafts, `goal-${id}`, goal?.objective)),
      }
    );
  }

  return [
    handler('goal', async ({ threadId, ...given }, table) => {
      const id = await choice.resolve(threadId);
      const asks = table.byHand && Object.keys(given).length === 0;
      const goal = await table.call('goal', { threadId: id, ...(asks ? await ask(id) : given) });
      if (!asks) return goal;
      await messages.drafts.set(`goal-${id}`, '');
      mention(
        `${goal ? (goal.status === 'paused' ? 'Paused' : 'Started') : 'Cleared'} the goal of ${choice.describe(id)}.`,
      );
      return goal;
    }),
  ];
}
