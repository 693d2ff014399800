import type { Overlap } from '../forks/overlap';
import type { RewindState } from '../forks/rewind';
import type { TaskView } from '../forks/task';
import type { KeepState, UndoStep } from '../forks/undoStep';
import type { DeliveryMark, ShownMessage } from '../messages/message';
import type { QueueState } from '../messages/queuePolicy';
import type { Goal } from './goal';
import type { NamedLimit } from './limit';
import type { UserRequest } from './request';
import type { Access, ForkPoint, Holder, Mode, SettingWords, ThreadStatus } from './thread';
import type { ThreadState } from './threadState';
import type { ThreadTokens } from './tokens';

export interface ForkMark {
  id: string;
  title: string;
  status: ThreadStatus;
  point: ForkPoint | null;
}

/** Everything that a panel shows besides the turns. */
export interface ThreadView {
  id: string;
  title: string;
  status: ThreadStatus;
  /** A turn is running, here or in another client. */
  busy: boolean;
  /** Commands from a finished turn still run; Stop ends them. */
  backgroundCommands: number;
  /** The last turn was cut off, and the user has yet to continue it or dismiss that. */
  offersContinue: boolean;
  holder: Holder;
  execRun: ThreadState['execRun'];
  archived: boolean;
  /** This and the next four are the running turn's, or else the next turn's. */
  cwd: string | null;
  model: string | null;
  effort: string | null;
  access: Access | null;
  mode: Mode;
  /** What has been changed since the running turn began. */
  nextTurn: SettingWords[];
  /** The share of the model's context window in use, from 0 to 1. */
  contextUsed: number | null;
  /** Null until its rollouts have been read. */
  tokens: ThreadTokens | null;
  goal: Goal | null;
  limits: NamedLimit[];
  /** What Codex has said is wrong with its configuration, or with this thread's. */
  warnings: string[];
  subagents: Omit<ForkMark, 'point'>[];
  /** It has the tools of `codex-threads mcp`. */
  agentTools: boolean;
  /** The threads that it has started with them. */
  started: Omit<ForkMark, 'point'>[];
  /** The agent that started it. The id is null for one that is no thread here. */
  starter: { id: string | null; title: string } | null;
  source: { id: string; title: string; afterTurn: number | null; sharesFiles: boolean } | null;
  forks: ForkMark[];
  /** The forks made at the same turn as this one, or the attempts started with it. It is among them. */
  siblings: ForkMark[];
  worktree: {
    branch: string;
    folder: string;
    keep: KeepState | null;
    removed: boolean;
    move?: UndoStep['state'];
  } | null;
  task: TaskView | null;
  overlaps: Overlap[];
  /** Its last rewind that has not been undone. */
  rewind: RewindState | null;
  /** Review comments that have not been sent. */
  comments: number;
  /** Set until the thread has started. `rival` is a thread that is writing in the same checkout. */
  start: {
    inRepository: boolean;
    worktree: boolean;
    rival: { id: string; title: string } | null;
    /** Takes the place of `access` if the thread gets a worktree. */
    taskAccess?: Access;
  } | null;
  /** The turns whose snapshots differ, by id. */
  changedTurns: Record<string, { approximate: boolean }>;
  /** Sentences to show above the transcript, such as that inherited turns are missing. */
  notices: string[];
  hasEarlier: boolean;
  hasLater: boolean;
  requests: UserRequest[];
  /** All but the delivered ones, in the order they would run. */
  messages: ShownMessage[];
  queue: QueueState;
  /** When the failed turn is retried and the held messages released, if the user turned that on. */
  resumeAt: number | null;
  /** How delivered messages were taken, by their item's `clientId`. */
  marks: Record<string, DeliveryMark>;
}

export const EMPTY_VIEW: ThreadView = {
  id: '',
  title: 'New thread',
  status: 'idle',
  busy: false,
  backgroundCommands: 0,
  offersContinue: false,
  holder: 'nobody',
  execRun: null,
  archived: false,
  cwd: null,
  model: null,
  effort: null,
  access: null,
  mode: 'default',
  nextTurn: [],
  contextUsed: null,
  tokens: null,
  goal: null,
  limits: [],
  warnings: [],
  subagents: [],
  agentTools: false,
  started: [],
  starter: null,
  source: null,
  forks: [],
  siblings: [],
  worktree: null,
  task: null,
  overlaps: [],
  rewind: null,
  comments: 0,
  start: null,
  changedTurns: {},
  notices: [],
  hasEarlier: false,
  hasLater: false,
  requests: [],
  messages: [],
  queue: { type: 'flowing' },
  resumeAt: null,
  marks: {},
};
