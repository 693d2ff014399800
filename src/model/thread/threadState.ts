import { judgeQueue, type Queue, type QueueVerdict } from '../messages/queuePolicy';
import type { Turn, TurnStatus } from '../transcript/transcript';
import type { Holder, ThreadStatus } from './thread';

/** Most pressing first. `question` is one that the model asked without waiting for the answer. */
export const NEEDS = ['request', 'question', 'failure', 'cutOff', 'message', 'plan'] as const;

export interface ThreadFacts {
  /** The last turn as its file has it. The file cannot tell a running turn from one whose writer died. */
  recorded: TurnStatus | null;
  /** The last turn as this window has seen it live. */
  live: Pick<Turn, 'status' | 'items'> | null;
  /** Left out where it is not known. */
  lastTurnId?: string;
  /** Its last turn ended with its server: `open` until the user continues it or dismisses that. */
  cut?: 'open' | 'dismissed' | null;
  /** The connected server that has the thread loaded, and whether it says that a turn is under way. */
  server: { holder: 'thisWindow' | 'otherWindow' | 'daemon'; active: boolean } | null;
  /** The other process that has its writer lock. */
  writer: 'exec' | 'otherProcess' | null;
  /** This window is running it as a headless fork. */
  headless: boolean;
  /** Approvals and questions that Codex is waiting on. */
  requests: number;
  /** Those of its sub-agents, which can ask after its own turn has ended. */
  childRequests?: number;
  /** One of its sub-agents is in a turn. */
  childWorks?: boolean;
  /** It is loaded with a goal that is active, or that we have paused for a moment. */
  hasGoal?: boolean;
  /** Its last turn proposed a plan, which has been neither taken up nor dismissed. */
  planWaits?: boolean;
  archived: boolean;
  queue: Queue;
  /** What has happened while the thread was out of sight. */
  unseen?: { question: boolean; end: boolean };
}

export interface ThreadState {
  status: ThreadStatus;
  /** A turn is under way, here or in another client. */
  working: boolean;
  /** Why its work is not over, although it is in no turn. `message`: one is on its way into a turn. */
  goesOn: 'message' | 'queue' | 'reset' | 'exec' | 'goal' | 'subagent' | null;
  lastTurn: TurnStatus | null;
  /** The last turn was ended by a crash, a reboot or a closing window, and not by the user's Stop. */
  cutOff: boolean;
  holder: Holder;
  /** The `codex exec` run that is under way. It cannot be steered, and only this window's own can be stopped. */
  execRun: 'own' | 'foreign' | null;
  queue: QueueVerdict;
  need: (typeof NEEDS)[number] | null;
}

/** The one answer to whether a thread is working, who holds it, and whether it needs the user. */
export function threadState(facts: ThreadFacts, now: number): ThreadState {
  const { recorded, live, server, writer, requests, archived, unseen, cut, lastTurnId } = facts;
  const holder = server?.holder ?? writer ?? 'nobody';
  const alive = server?.active ?? writer !== null;
  const lastTurn = live?.status ?? (recorded === 'running' && !alive ? 'unfinished' : recorded);
  const asks = requests + (facts.childRequests ?? 0) > 0;
  const status = asks ? 'needsYou' : lastTurn === 'running' || lastTurn === 'failed' ? lastTurn : 'idle';
  const answered = live?.items.some(({ type }) => type !== 'user' && type !== 'retry' && type !== 'notice') ?? false;
  const cutOff = lastTurn === 'unfinished' || (lastTurn === 'interrupted' && Boolean(cut));
  const queue = judgeQueue({ ...facts.queue, lastTurn, lastTurnId, cutOff, answered, holder, archived }, now);
  const working = requests > 0 || lastTurn === 'running';
  const goesOn = working ? null : whyItGoesOn(facts, queue, lastTurn);
  // A sub-agent's work mends nothing, but any other turn that is coming may.
  const isOver = !working && (goesOn === null || goesOn === 'subagent');
  const applies = {
    request: asks,
    question: unseen?.question && !archived,
    failure: unseen?.end && status === 'failed' && isOver,
    cutOff: cutOff && cut === 'open' && !archived,
    message: queue.stuck,
    plan: facts.planWaits && lastTurn === 'completed' && isOver && !archived,
  };
  const need = NEEDS.find((each) => applies[each]) ?? null;
  const run = facts.headless ? 'own' : holder === 'exec' ? 'foreign' : null;
  return { status, working, goesOn, lastTurn, cutOff, holder, execRun: working ? run : null, queue, need };
}

/** The status that programs are told. Codex works on for a goal and in a sub-agent, although the thread is in no turn. */
export function workStatus({ status, goesOn }: Pick<ThreadState, 'status' | 'goesOn'>): ThreadStatus {
  return status === 'idle' && (goesOn === 'goal' || goesOn === 'subagent') ? 'running' : status;
}

function whyItGoesOn(facts: ThreadFacts, queue: QueueVerdict, lastTurn: TurnStatus | null): ThreadState['goesOn'] {
  if (facts.queue.messages.some(({ stage }) => stage.state === 'sending' || stage.state === 'accepted'))
    return 'message';
  if (queue.moving) return 'queue';
  if (queue.resumeAt !== null) return 'reset';
  if (queue.state.type === 'waitingForExec') return 'exec';
  // Codex does not pursue a goal past a turn that was stopped or has failed.
  if (facts.hasGoal && (lastTurn ?? 'completed') === 'completed') return 'goal';
  return facts.childWorks ? 'subagent' : null;
}
