// Waiting until a thread has nothing more to do.
import { setTimeout as sleep } from 'node:timers/promises';
import { STAND_WORDS, type Stand } from '../../model/board/stand';
import { endWords, hasFailed, isActive, jobWords } from '../../model/forks/job';
import type { ThreadStatus } from '../../model/thread/thread';
import { isProposedPlan } from '../../model/transcript/item';
import type { Turn } from '../../model/transcript/transcript';
import type { Outbox } from '../messages/outbox';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import type { Fixes } from '../tasks/fixing/fixes';
import type { Checks } from '../tasks/jobs/checks';
import type { Jobs } from '../tasks/jobs/jobs';
import type { Stands } from './stands';

const POLL_MS = 100;
/** A thorough look asks Codex and Git, so a thread that is plainly at work gets one only at every so many polls. */
const POLLS_PER_LOOK = 20;
const LOOK_MS = 5000;

export interface Patience {
  timeoutSeconds?: number;
  signal?: AbortSignal;
}

export interface Rest {
  status: ThreadStatus;
  answer: string | null;
  /** Left out if all ended well. */
  reason?: string;
}

interface Parts {
  catalog: Catalog;
  checks: Checks;
  fixes: Fixes;
  jobs: Jobs;
  outbox: Outbox;
  stands: Stands;
  transcripts: Transcripts;
  wake(): void;
}

export function answerOf(turn: Turn | undefined): string | null {
  const last = turn?.items.findLast((item) => item.type === 'agent' || isProposedPlan(item));
  return last && 'text' in last ? last.text : null;
}

function endOf({ jobs }: Parts, threadId: string, stand: Stand, needsUser: boolean, turn: Turn | undefined): Rest {
  const answer = answerOf(turn);
  const kind = stand === 'setupHeld' ? 'setup' : 'check';
  const job = stand === 'setupHeld' || stand === 'checkFailed' ? jobs.of(kind, threadId) : null;
  if (job) {
    const reason = `${jobWords(kind, { ...job, outdated: false })}. ${endWords(job.stage) ?? ''}`.trim();
    return { status: hasFailed(job) || job.stage.type === 'broken' ? 'failed' : 'needsYou', answer, reason };
  }
  if (turn?.status === 'failed' && (stand === 'failure' || stand === 'message' || !needsUser))
    return { status: 'failed', answer, reason: turn.failure?.message ?? 'The turn failed.' };
  if (needsUser) return { status: 'needsYou', answer, reason: `${STAND_WORDS[stand]}.` };
  return { status: 'idle', answer, ...(turn && turn.status !== 'completed' && { reason: 'The turn was stopped.' }) };
}

/**
 * Null while there is more to come. Work passes from a turn to a check, to a fix and to a turn again, and for a moment
 * between two of these no record shows any. So each next step is asked for here, and the thread must not have moved meanwhile.
 */
async function restOf(parts: Parts, threadId: string): Promise<Rest | null> {
  const { checks, fixes, jobs, outbox, stands, transcripts } = parts;
  const look = async (): Promise<{ stand: Stand; needsUser: boolean; turn?: Turn } | null> => {
    outbox.refresh();
    for (const kind of ['setup', 'check'] as const) jobs.read(kind, threadId);
    const { stand, group } = await stands.of(threadId, LOOK_MS);
    if (group === 'working' || group === 'unknown') return null;
    return { stand, needsUser: group === 'needsYou', turn: (await transcripts.read(threadId, 1))[0] };
  };
  const first = await look();
  if (!first) return null;
  if (first.stand === 'request') return endOf(parts, threadId, first.stand, true, first.turn);
  await checks.catchUp(threadId);
  const check = jobs.read('check', threadId);
  if ((check && isActive(check)) || (await fixes.isComing(threadId))) return null;
  const last = await look();
  if (last?.stand !== first.stand || last.turn?.id !== first.turn?.id) return null;
  if (last.turn?.status === 'running' && !last.needsUser) return null;
  return endOf(parts, threadId, last.stand, last.needsUser, last.turn);
}

export async function waitForRest(parts: Parts, threadId: string, patience: Patience): Promise<Rest> {
  const { timeoutSeconds = Number.POSITIVE_INFINITY, signal } = patience;
  const end = performance.now() + timeoutSeconds * 1000;
  const isAtWork = (): boolean => {
    const { working, need } = parts.catalog.state(threadId);
    const jobs = [parts.jobs.of('setup', threadId), parts.jobs.of('check', threadId)];
    return working ? need === null : jobs.some((job) => job && isActive(job));
  };
  parts.wake();
  for (let polls = 0; ; polls++) {
    const rest = polls % POLLS_PER_LOOK === 0 || !isAtWork() ? await restOf(parts, threadId) : null;
    if (rest) return rest;
    if (performance.now() >= end)
      return { status: 'running', answer: null, reason: 'The time ran out, and the thread works on.' };
    await sleep(POLL_MS, null, { signal });
  }
}
