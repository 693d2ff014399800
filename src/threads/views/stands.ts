import { setTimeout as sleep } from 'node:timers/promises';
import { type Group, groupOf, isPending, type Stand, standOf } from '../../model/board/stand';
import type { Message } from '../../model/messages/message';
import { isBusy, type Thread, type ThreadStatus } from '../../model/thread/thread';
import { workStatus } from '../../model/thread/threadState';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Connections } from '../live/servers/connections';
import type { Servers } from '../live/servers/servers';
import type { Sightings } from '../live/sightings';
import type { Writers } from '../live/writers';
import { type Facts, factsOf, type Marks, type OverviewParts } from './overview';

const POLL_MS = 25;

/** A thread's place on the board, for a program. */
export interface ThreadStand {
  stand: Stand;
  group: Group;
  status: ThreadStatus;
  messages: Message[];
}

type Parts = OverviewParts & {
  connections: Connections;
  home: RolloutHome;
  servers: Servers;
  sightings: Sightings;
  writers: Writers;
  /** Looks at the thread and at Codex's queue afresh. */
  status(threadId: string): Promise<Pick<ThreadStand, 'status' | 'messages'>>;
};

async function until(isSo: () => boolean, patienceMs: number): Promise<void> {
  const end = performance.now() + patienceMs;
  while (!isSo() && performance.now() < end) await sleep(POLL_MS);
}

/** Outside the editor, nothing is unread, and no failure or plan has been dismissed. */
export function plainMarks({ catalog, sightings }: Pick<Parts, 'catalog' | 'sightings'>): Marks {
  const unseen = (id: string): { question: boolean; end: boolean } => ({
    question: sightings.asking().includes(id),
    end: true,
  });
  const state: Marks['state'] = (id, known) => catalog.state(id, { ...known, unseen: unseen(id) });
  return { unread: new Set(), dismissed: new Set(), state };
}

/** Where threads stand, for callers that get one answer and no later correction. It needs no editor. */
export class Stands {
  /** The editor's, where there is one. */
  marks: Marks;

  constructor(private readonly parts: Parts) {
    this.marks = plainMarks(parts);
  }

  /** Resolves once the stand is known. It is `unknown` or `finishing` only if `patienceMs` runs out. */
  async of(threadId: string, patienceMs = Number.POSITIVE_INFINITY): Promise<ThreadStand> {
    const { catalog, files, inspections, status } = this.parts;
    await this.hear(threadId, patienceMs);
    const fresh = await status(threadId);
    const task = files.taskOf(threadId);
    if (task && !task.last && !catalog.state(threadId).working) await inspections.read(task);
    // A turn is in its file a moment before it is announced.
    const hasBegun = fresh.status === 'running';
    const read = await this.read(threadId, patienceMs);
    const facts = hasBegun && !isBusy(read.status) ? { ...read, status: fresh.status, working: true } : read;
    return { stand: standOf(facts), group: groupOf(facts), status: workStatus(facts), messages: fresh.messages };
  }

  /** As `of`, without asking Codex for its queue, and going by the last look at a task's files. */
  async facts(threadId: string, patienceMs = Number.POSITIVE_INFINITY): Promise<Facts> {
    await this.hear(threadId, patienceMs);
    return this.read(threadId, patienceMs);
  }

  /** Every thread, once the servers have said what theirs are doing. */
  async list(patienceMs: number): Promise<Thread[]> {
    const { catalog, connections, servers } = this.parts;
    await Promise.race([servers.discover(), sleep(POLL_MS)]);
    await until(() => connections.areFound && connections.unheard.size === 0, patienceMs);
    return catalog.list();
  }

  private async hear(threadId: string, patienceMs: number): Promise<void> {
    const { catalog, connections, home, servers, writers } = this.parts;
    await servers.discover();
    await until(() => connections.areFound, patienceMs);
    // Only its own file says whose sub-agent a thread is.
    const unlisted = [...connections.loaded.keys()].filter((id) => !catalog.threads.has(id));
    await Promise.all([threadId, ...unlisted].map((id) => home.lookup(id)));
    await writers.check([threadId]);
    await until(() => !catalog.isUnheard(threadId), patienceMs);
  }

  private async read(threadId: string, patienceMs: number): Promise<Facts> {
    const { catalog, plans } = this.parts;
    const now = (): Facts => factsOf(this.parts, threadId, this.marks);
    plans.of(threadId);
    await plans.drained();
    // A fork may have taken the plan up.
    if (plans.of(threadId)) await catalog.refresh();
    await until(() => !isPending(standOf(now())), patienceMs);
    return now();
  }
}
