import type { Threads } from '../threads/threads';
import { fieldsOf, parseArgument, withTaskThread } from './argument';
import { isAsked, isInEditor, obtainConsent, type Plan } from './consent';
import { CommandError, coded } from './errors';
import { threadId } from './fields';
import type { Caller, Row } from './row';
import { type Args, type CommandName, type PlanOf, type Result, rowOf } from './table';

type Fields = Record<string, unknown>;

/** Runs a command: it checks the argument, gets the consent that the plan takes from this caller, and applies it. */
export async function callCommand<Name extends CommandName>(
  threads: Threads,
  name: Name,
  argument: Args<Name>,
  caller: Caller,
): Promise<Result<Name>> {
  const row = rowOf(name);
  try {
    if (!row.run) throw new CommandError('wrongCall', `codexThreads.${name} works only in the editor.`);
    // A row that sends awaits nothing here, so that calls made one after another keep their order.
    let args = parse(threads, name, argument, caller);
    if (row.input.threadId === threadId) args = await withThread(threads, row, args);
    const isPlanned = (row.plan || isGrave(row)) && isAsked(caller.kind, row.asks);
    const plan = isPlanned ? await planOf(row, threads, args, caller) : null;
    if (plan) await obtainConsent(caller, plan);
    const outcome = await row.run(threads, args, caller, plan);
    await caller.show?.(outcome);
    return (row.result ? row.result(outcome, args) : outcome) as Result<Name>;
  } catch (error) {
    throw coded(error);
  }
}

/** What the same call would ask consent for, or null. It changes nothing. */
export async function planCommand<Name extends CommandName>(
  threads: Threads,
  name: Name,
  argument: Args<Name>,
  caller: Caller,
): Promise<PlanOf<Name> | null> {
  const row = rowOf(name);
  try {
    const args = parse(threads, name, argument, caller);
    const checked = row.input.threadId === threadId ? await withThread(threads, row, args) : args;
    return (await planOf(row, threads, checked, caller)) as PlanOf<Name> | null;
  } catch (error) {
    throw coded(error);
  }
}

/** Programs in the editor have always been free to pass fields that a command does not know. */
function parse(threads: Threads, name: CommandName, argument: unknown, { kind }: Caller): Fields {
  const { input } = rowOf(name);
  return parseArgument(name, input, withTaskThread(threads, name, input, fieldsOf(name, argument)), !isInEditor(kind));
}

async function withThread({ catalog, landings }: Threads, row: Row, args: Fields): Promise<Fields> {
  const threadId = await catalog.require(String(args.threadId));
  if (row.notWhileLanding) landings.requireNotQueued(threadId);
  return { ...args, threadId };
}

function isGrave({ effect }: Row): boolean {
  return effect === 'destroys' || effect === 'needsConsent';
}

async function planOf(row: Row, threads: Threads, args: Fields, caller: Caller): Promise<Plan | null> {
  if (row.plan) return row.plan(threads, args, caller);
  return isGrave(row) ? { question: 'Go ahead?', detail: row.summary, button: 'Go Ahead' } : null;
}
