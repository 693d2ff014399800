import { plural } from '../../base/words/plural';
import type { Item } from './item';
import { outcomeOf } from './outcome';

type Command = Extract<Item, { type: 'command' }>;

export function isOfRun({ type }: Item): boolean {
  return type === 'command' || type === 'reasoning';
}

/** Each run of commands, with the thoughts between them, as one stretch, and every other item as a stretch of its own. */
export function stretchesOf(items: readonly Item[]): [Item, ...Item[]][] {
  const stretches: [Item, ...Item[]][] = [];
  for (const item of items) {
    const last = stretches.at(-1);
    if (last && isOfRun(last[0]) && isOfRun(item)) last.push(item);
    else stretches.push([item]);
  }
  return stretches;
}

export interface RunSummary {
  /** Such as "12 commands, 2 failed, 1 declined". */
  words: string;
  /** The last command that failed. */
  failure: Command | undefined;
}

/** A run in one line. Null when it must stay unfolded: it has fewer than two commands, or one is still running. */
export function summaryOf(run: readonly Item[]): RunSummary | null {
  const commands = run.filter((item) => item.type === 'command');
  if (commands.length < 2 || commands.some(({ status }) => status === 'running')) return null;
  const troubles = commands.flatMap((command) => troubleOf(command) ?? []);
  const counts = [...new Set(troubles)].map((kind) => `${troubles.filter((each) => each === kind).length} ${kind}`);
  return {
    words: [plural(commands.length, 'command'), ...counts].join(', '),
    failure: commands.findLast((command) => troubleOf(command) === 'failed'),
  };
}

function troubleOf(command: Command): string | null {
  return command.exitCode ? 'failed' : outcomeOf({ ...command, exitCode: null });
}
