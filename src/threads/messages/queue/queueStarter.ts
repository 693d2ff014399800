import { setTimeout as sleep } from 'node:timers/promises';
import type { Routes } from '../../live/routes';
import type { Found, Settlement } from '../settlement';

const LET_GO_MS = 8000;

/** Starts Codex's own queue, which stays paused after a stopped turn, when the user wants it moving. */
export class QueueStarter {
  /** Threads whose queue the user wants moving, with the stopped turn that the wish came after. A later Stop overrules it. */
  private readonly wanted = new Map<string, string | undefined>();

  constructor(
    private readonly parts: { routes: Routes; settlement: Settlement },
    private readonly isFailing: (threadId: string) => boolean,
  ) {}

  forget(threadId: string): void {
    this.wanted.delete(threadId);
  }

  want(threadId: string, { lastTurn, stopped }: Found): void {
    this.wanted.set(threadId, stopped ? lastTurn?.id : undefined);
  }

  /** Starts the queue if the user asked for that, waiting for another process to let the thread go if need be. */
  async startIfWanted(threadId: string, { lastTurn, stopped, queueLength }: Found): Promise<void> {
    const { routes } = this.parts;
    if (!this.wanted.has(threadId)) return;
    const overruled = stopped && this.wanted.get(threadId) !== lastTurn?.id;
    const known = queueLength === 0 || overruled ? undefined : await routes.find(threadId);
    if (known && known.type !== 'live') return;
    this.wanted.delete(threadId);
    const route = known === null ? await routes.load(threadId) : known;
    if (route?.type === 'live' && !route.session.running && !this.isFailing(threadId))
      await route.server.queue(threadId).start();
  }

  /** Only the process that holds a stopped thread can start its queue. Another window of ours lets go within seconds. */
  async awaitStart(threadId: string, { lastTurn }: Found): Promise<void> {
    const { routes, settlement } = this.parts;
    for (
      const deadline = performance.now() + LET_GO_MS;
      (await routes.find(threadId))?.type !== 'live';
      await sleep(200)
    ) {
      const now = await settlement.refresh(threadId);
      if (now.queueLength === 0 || now.lastTurn?.id !== lastTurn?.id) return;
      if (performance.now() > deadline) {
        throw new Error(
          'Another Codex process holds this stopped thread. The queue starts after its next turn there, or once it lets go.',
        );
      }
      await this.startIfWanted(threadId, now);
    }
  }
}
