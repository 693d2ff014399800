// Every command. `npm run generate` writes the manifest's commands, the pages' types and the reference from this.

import type * as z from 'zod/mini';
import type { Plan } from './consent';
import type { ArgsOf, Row } from './row';
import { APP } from './rows/app';
import { BACKLOG } from './rows/backlog';
import { BRANCH } from './rows/branch';
import { BROWSING } from './rows/browsing';
import { CHANGES } from './rows/changes';
import { COMMENTS } from './rows/comments';
import { DROP } from './rows/drop';
import { FORK } from './rows/fork';
import { INSTALLATION } from './rows/installation';
import { LANDING } from './rows/landing';
import { MESSAGE } from './rows/message';
import { MOVE } from './rows/move';
import { ORIGINS } from './rows/origins';
import { PULL_REQUESTS } from './rows/pullRequests';
import { QUEUE } from './rows/queue';
import { READING } from './rows/reading';
import { REVIEW } from './rows/review';
import { REWIND } from './rows/rewind';
import { SCRIPTS } from './rows/scripts';
import { THREAD } from './rows/thread';
import { TURN } from './rows/turn';
import { WORKTREE } from './rows/worktree';

/** By the reference's headings. */
export const GROUPS = {
  Threads: THREAD,
  Messages: MESSAGE,
  Turns: TURN,
  'The queue': QUEUE,
  Forks: FORK,
  'Changes and Keep': CHANGES,
  Rewinding: REWIND,
  'Set-up and checks': SCRIPTS,
  "A task's app": APP,
  "A task's branch": BRANCH,
  Landing: LANDING,
  'Pull requests': PULL_REQUESTS,
  'Waiting tasks': BACKLOG,
  Worktrees: { ...MOVE, ...WORKTREE },
  Reviewing: { ...REVIEW, ...COMMENTS },
  'Dropping changes': DROP,
  Reading: READING,
  'Lines and tokens': ORIGINS,
  Browsing: BROWSING,
  'Codex itself': INSTALLATION,
};

type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Table = Intersection<(typeof GROUPS)[keyof typeof GROUPS]>;

export type CommandName = keyof Table;
export type Args<Name extends CommandName> = ArgsOf<Table[Name]['input']>;
export type EditorArgs<Name extends CommandName> = Partial<
  ArgsOf<Table[Name]['input'] & NonNullable<Table[Name]['editorInput']>>
>;
export type Result<Name extends CommandName> = z.infer<NonNullable<Table[Name]['output']>>;
export type PlanOf<Name extends CommandName> = Plan & Awaited<ReturnType<NonNullable<Table[Name]['plan']>>>;
export type Outcome<Name extends CommandName> = Awaited<ReturnType<NonNullable<Table[Name]['run']>>>;

const ROWS: Record<CommandName, Row> = Object.assign({}, ...Object.values(GROUPS));

export const COMMAND_NAMES = Object.keys(ROWS) as CommandName[];

export function rowOf(name: CommandName): Row {
  return ROWS[name];
}
