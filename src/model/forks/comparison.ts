import { ownWords } from '../thread/prompt';
import type { ThreadStatus } from '../thread/thread';
import type { ThreadView } from '../thread/threadView';
import type { ThreadTokens } from '../thread/tokens';
import type { Turn, TurnStatus } from '../transcript/transcript';
import type { TaskView } from './task';

export const MIN_FORKS = 2;
export const MAX_FORKS = 8;

export interface ChangedFile {
  path: string;
  kind: 'add' | 'delete' | 'rename' | 'update';
  /** Null for a binary file. */
  lines: { added: number; removed: number } | null;
}

export interface CommandRun {
  command: string;
  exitCode: number | null;
  running: boolean;
}

/** What a fork's own turns came to. */
export interface Outcome {
  prompt: string;
  turns: number;
  lastTurn: TurnStatus | null;
  answer: string;
  failure: string | null;
  lastCommand: CommandRun | null;
  /** The other commands whose last run failed. */
  failedCommands: CommandRun[];
  /** Spent in the turns that have ended. */
  ms: number;
  runningSince: number | null;
}

/** One column of a comparison. */
export interface Attempt extends Outcome {
  id: string;
  title: string;
  model: string | null;
  status: ThreadStatus;
  archived: boolean;
  worktree: ThreadView['worktree'];
  task: TaskView | null;
  /** The changed files, or why they are not known. Null while they are being read. */
  files: ChangedFile[] | string | null;
  tokens: Omit<ThreadTokens, 'turns'> | null;
}

export interface ComparisonView {
  /** Set when they all have the same one. */
  source: { id: string; title: string; afterTurn: number | null } | null;
  /** None of them is a fork. */
  fresh: boolean;
  attempts: Attempt[];
}

export function outcomeOf(own: readonly Turn[]): Outcome {
  const last = own.at(-1);
  const items = own.flatMap((turn) => turn.items);
  const runs = items.flatMap((item): CommandRun | [] =>
    item.type === 'command'
      ? { command: item.command, exitCode: item.exitCode, running: item.status === 'running' }
      : [],
  );
  const lastCommand = runs.at(-1) ?? null;
  const ended = new Map(runs.filter(({ exitCode }) => exitCode !== null).map((run) => [run.command.trim(), run]));
  return {
    prompt: ownWords(items.find((item) => item.type === 'user')?.text ?? ''),
    turns: own.length,
    lastTurn: last?.cutOff ? 'unfinished' : (last?.status ?? null),
    answer: last?.items.findLast((item) => item.type === 'agent')?.text ?? '',
    failure: last?.failure?.message ?? null,
    lastCommand,
    failedCommands: [...ended.values()].filter((run) => run.exitCode !== 0 && run !== lastCommand),
    ms: own.reduce((sum, { startedAt, endedAt }) => sum + (startedAt && endedAt ? endedAt - startedAt : 0), 0),
    runningSince: last?.status === 'running' ? last.startedAt : null,
  };
}
