// Runs one row of the table for a shell.
import { exists } from '../base/disk/userPath';
import { callCommand, planCommand } from '../commands/call';
import type { Plan } from '../commands/consent';
import type { Caller } from '../commands/row';
import { type Args, type CommandName, rowOf } from '../commands/table';
import type { Host } from '../commands/window';
import { STAND_WORDS, standOf } from '../model/board/stand';
import { STATUS_PATIENCE_MS, type Threads } from '../threads/threads';
import { argumentOf, type Fields, withIds, wrongCall } from './argument';
import { statusOfResult } from './exitStatus';
import { isRequired } from './flags';
import { EXIT } from './outcome';
import { ask, canAsk, print, printJson, type Span, showProgress, tell } from './terminal';
import { visit } from './visit';
import { awaitStart } from './waiting';

/** These find out for themselves what they need to know of the servers, and are the ones that have to be quick. */
const DIRECT: CommandName[] = ['list', 'send', 'steer', 'queue'];
/** Once these have begun, the keeper does the work. */
const WAITING: CommandName[] = ['check', 'runApp', 'runSideBySide'];

export interface Switches {
  json?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  stdin?: boolean;
}

function planSpans({ question, detail }: Plan): Span[] {
  return [{ text: question, style: 'bold' }, detail && `\n\n${detail}`];
}

function progressWords({ catalog, views }: Threads, { threadId, threadIds }: Fields): string {
  const ids = [threadIds ?? threadId].flat().filter((id) => typeof id === 'string');
  const each = ids.flatMap((id) => {
    const facts = views.factsOf(id);
    const stand = standOf(facts);
    return stand === 'done' ? [] : `${catalog.title(id)}: ${catalog.activity(id) ?? STAND_WORDS[stand]}`;
  });
  return each.join(' · ') || 'Working';
}

export async function callRow(
  host: Host,
  name: CommandName,
  words: string[],
  flags: Switches & Fields,
): Promise<number> {
  const { json, yes, dryRun, stdin = false, ...given } = flags;
  const { effect, input } = rowOf(name);
  const typed = await argumentOf(input, words, given, stdin);
  const folder = input.cwd && isRequired(input.cwd) ? String(typed.cwd) : '.';
  if (!(await exists(folder, 'folder'))) throw wrongCall(`The folder ${folder} does not exist.`);
  const acts = effect !== 'reads' && !dryRun;
  const onlyWaits = !acts || WAITING.includes(name);

  return visit(host, { name, folder, acts, onlyWaits }, async (window, signal, isConfined) => {
    const { threads } = window;
    let fields: Fields = {};
    const begin = (): (() => void) => showProgress(() => progressWords(threads, fields));
    let endProgress = begin();
    async function confirm(plan: Plan): Promise<boolean> {
      endProgress();
      tell(...planSpans(plan), '\n');
      if (!yes && !canAsk()) throw wrongCall('There is no terminal to ask in, so nothing was done. Agree with --yes.');
      const agrees = yes || (await ask(`${plan.button}?`, signal));
      endProgress = begin();
      return agrees;
    }
    const caller: Caller = { ...window.caller, kind: 'shell', confirm, signal };
    try {
      if (!DIRECT.includes(name)) {
        if (acts) threads.wake();
        else if (!isConfined) threads.watchRecords();
        await threads.stands.list(STATUS_PATIENCE_MS);
      }
      const early = name === 'wait' ? await awaitStart(threads, typed, signal) : { fields: typed };
      fields = early.result ? typed : await withIds(threads, early.fields);
      signal.throwIfAborted();
      const args = fields as Args<CommandName>;
      if (dryRun) {
        const plan = await planCommand(threads, name, args, caller);
        if (json) printJson(plan && { question: plan.question, detail: plan.detail });
        else print(...(plan ? planSpans(plan) : ['This call would ask nothing.']), '\n');
        tell('This was a dry run, so nothing was done.');
        return EXIT.success;
      }
      const result = early.result ?? (await callCommand(threads, name, args, caller));
      endProgress();
      if (json) printJson(result);
      else (await import('./results')).showResult(name, result, { threads, fields });
      return statusOfResult(name, result);
    } finally {
      endProgress();
    }
  });
}
