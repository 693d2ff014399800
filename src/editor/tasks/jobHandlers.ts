import * as vscode from 'vscode';
import { nameKey } from '../../base/words/nameKey';
import { scriptPlan } from '../../commands/rows/scripts';
import { isActive, type Job, jobWords } from '../../model/forks/job';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { openSetting, setting } from '../settings';
import { chosen } from '../ui/chosen';
import { insertInTerminal } from '../ui/insertInTerminal';
import { confirmPlan, mention, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { askForMessage, draftIn } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';
import { runInTerminal } from './scripts';

const CHECK_BOX = 'checkCommand';
/** A new thread's panel opens just after its set-up is asked for, and attempts are made one after another. */
const SETTLE_MS = 1500;

/** Says when a set-up that is out of sight holds its thread's prompt. */
export function reportSetups({ catalog, tasks }: Threads, isVisible: (threadId: string) => boolean): vscode.Disposable {
  const waiting = new Set<string>();
  const opened = Date.now();
  let timer: NodeJS.Timeout | undefined;
  const tell = (): void => {
    const jobs = [...waiting].flatMap((id) => (isVisible(id) ? [] : (tasks.jobs.of('setup', id) ?? [])));
    const [job] = jobs.filter((each) => !isActive(each) && each.stage.type !== 'cancelled');
    waiting.clear();
    if (!job || !setting('notifications')) return;
    const words = `${jobWords('setup', { ...job, outdated: false })} in “${catalog.title(job.threadId)}”, so its prompt is held.`;
    notify('warning', words, { 'Open Thread': () => runByHand('open', { threadId: job.threadId }) });
  };
  const subscription = tasks.jobs.onDidMove.on(({ kind, threadId: id, at }) => {
    if (kind !== 'setup' || at < opened) return;
    waiting.add(id);
    clearTimeout(timer);
    timer = setTimeout(tell, SETTLE_MS);
  });
  return vscode.Disposable.from(subscription, { dispose: () => clearTimeout(timer) });
}

/** The commands that run a repository's scripts in a worktree. */
export function jobHandlers(threads: Threads, choice: ThreadChoice): Handler[] {
  const { messages, tasks } = threads;

  async function askForCommand(id: string, value = ''): Promise<string> {
    const prompt =
      "The command that checks this project's worktrees, such as npm test. It runs with the thread's own access, now and after each turn.";
    const typed = await askForMessage(
      `Check ${choice.describe(id)}`,
      prompt,
      draftIn(messages.drafts, CHECK_BOX, value),
    );
    await messages.drafts.set(CHECK_BOX, '');
    return typed;
  }

  return [
    handler('setUp', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      await table.call('setUp', { ...args, threadId });
      if (table.byHand && !args.choice) await runByHand('open', { threadId });
    }),

    handler('check', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const asks = table.byHand && args.command === undefined && !(await tasks.checkCommand(threadId));
      const show = ({ stage }: Job): unknown =>
        args.threadId === undefined &&
        mention(`${choice.describe(threadId)}: ${jobWords('check', { stage, outdated: false })}.`);
      return table.call('check', { threadId, command: asks ? await askForCommand(threadId) : args.command }, { show });
    }),

    handler('changeCheck', async (args) => {
      const id = await choice.resolve(args.threadId);
      const now = await tasks.checkCommand(id);
      if (now?.isSetting) return void openSetting('checkCommand');
      await tasks.startCheck(id, await askForCommand(id, now?.script));
    }),

    handler('checkInTerminal', async (args) => {
      const check = await tasks.checkCommand(await choice.resolve(args.threadId));
      if (!check) throw new Error('This project has no check command.');
      await insertInTerminal(tasks.apps, check.script, check.cwd);
    }),

    handler('runAction', async (args) => {
      const id = await choice.resolve(args.threadId);
      const actions = await tasks.actions(id);
      const items = actions.map((action) => ({ action, label: plain(action.name), detail: plain(action.script) }));
      if (items.length === 0) throw new Error('The repository has no actions in .codex/environments/environment.toml.');
      const { name } = args;
      const action =
        name === undefined
          ? chosen(await pickOne(items, { title: `Run in ${choice.title(id)}` })).action
          : actions.find((each) => nameKey(each.name) === nameKey(name));
      if (!action) throw new Error(`The repository has no action “${name?.trim()}”.`);
      const unseen = await tasks.unseen(id, action.script);
      if (!action.agreed || unseen) {
        await confirmPlan(scriptPlan(`“${action.name}”`, action.script, unseen));
        await tasks.agreeTo(id, action.script, unseen);
        // A turn can write while the question is open.
        if (await tasks.unseen(id, action.script))
          throw new Error(`The files changed while you were asked, so “${action.name}” was not run. Run it again.`);
      }
      runInTerminal(threads, `${action.name}: ${threads.catalog.title(id)}`, action);
    }),
  ];
}
