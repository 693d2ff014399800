import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { nameKey } from '../../base/nameKey';
import { endWords, hasPassed, isActive, jobWords } from '../../model/forks/job';
import type { Threads } from '../../threads/threads';
import { type Command, command, runByHand, text, threadId } from '../commands/command';
import { chosen, type ThreadChoice } from '../commands/threadChoice';
import { setting } from '../settings';
import { insertInTerminal } from '../ui/insertInTerminal';
import { mention, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { askForMessage, keptIn } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';
import { askToRun, runInTerminal } from './scripts';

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
    notify('warning', words, { Show: () => runByHand('open', { threadId: job.threadId }) });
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
export function jobCommands(threads: Threads, choice: ThreadChoice): Command[] {
  const { messages, tasks } = threads;

  async function askForCommand(id: string, value = ''): Promise<string> {
    const prompt =
      "The command that checks this project's worktrees, such as npm test. It runs with the thread's own access, now and after each turn.";
    const typed = await askForMessage(
      `Check ${choice.describe(id)}`,
      prompt,
      keptIn(messages.drafts, CHECK_BOX, value),
    );
    await messages.drafts.set(CHECK_BOX, '');
    return typed;
  }

  return [
    command(
      'setUp',
      { threadId, choice: z.optional(z.enum(['run', 'skip', 'cancel'])), jobId: text },
      async (args, byHand) => {
        const id = await choice.resolve(args.threadId);
        if (args.choice === 'cancel') return tasks.jobs.cancel(id, 'setup');
        if (args.choice === 'skip') return tasks.setUp.skip(id);
        // Only a card that shows the script, or a program that says so, agrees to it.
        await tasks.setUp.run(id, { agree: args.choice === 'run', jobId: args.jobId });
        if (byHand && !args.choice) await runByHand('open', { threadId: id });
      },
    ),

    command('check', { threadId, command: text }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      const asks = byHand && args.command === undefined && !(await tasks.checkCommand(id));
      const job = await tasks.jobs.ended(await tasks.startCheck(id, asks ? await askForCommand(id) : args.command));
      const { stage, output } = job;
      if (args.threadId === undefined)
        mention(`${choice.describe(id)}: ${jobWords('check', { stage, outdated: false })}.`);
      const exitCode = stage.type === 'exited' ? stage.exitCode : null;
      return { ok: hasPassed(job), exitCode, output, ...(exitCode === null && { reason: endWords(stage) }) };
    }),

    command('changeCheck', { threadId }, async (args) => {
      const id = await choice.resolve(args.threadId);
      const now = await tasks.checkCommand(id);
      if (now?.isSetting)
        return void vscode.commands.executeCommand('workbench.action.openSettings', 'codexThreads.checkCommand');
      await tasks.startCheck(id, await askForCommand(id, now?.script));
    }),

    command('cancelCheck', { threadId }, async (args) =>
      tasks.jobs.cancel(await choice.resolve(args.threadId), 'check'),
    ),
    command('sendCheck', { threadId }, async (args) => tasks.sendCheck(await choice.resolve(args.threadId))),

    command('checkInTerminal', { threadId }, async (args) => {
      const check = await tasks.checkCommand(await choice.resolve(args.threadId));
      if (!check) throw new Error('This project has no check command.');
      await insertInTerminal(check.script, check.cwd);
    }),

    command('runAction', { threadId, name: text }, async (args) => {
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
        await askToRun(`“${action.name}”`, action.script, unseen);
        await tasks.agreeTo(id, action.script, unseen);
        // A turn can write while the question is open.
        if (await tasks.unseen(id, action.script))
          throw new Error(`The files changed while you were asked, so “${action.name}” was not run. Run it again.`);
      }
      runInTerminal(threads, `${action.name}: ${threads.catalog.title(id)}`, action);
    }),
  ];
}
