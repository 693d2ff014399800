import { Lane } from '../../base/lanes';
import { Signal } from '../../base/signal';
import type { ThreadSummary } from '../../model/thread/thread';
import { isProposedPlan } from '../../model/transcript/item';
import type { Turn } from '../../model/transcript/transcript';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Sessions } from '../live/sessions';

const planIn = (turn: Turn | undefined): string | null =>
  turn?.status === 'completed' && turn.items.some(isProposedPlan) ? turn.id : null;

/** Which threads have ended on a proposed plan. A last turn is read when it is first asked about, and when its file changes. */
export class Plans {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly known = new Map<string, { of?: ThreadSummary; turnId?: string | null }>();
  private readonly reading = new Lane();

  constructor(private readonly parts: { home: RolloutHome; sessions: Sessions }) {}

  /** The id of the turn with the plan. Undefined until that is known. */
  of(threadId: string): string | null | undefined {
    const { home, sessions } = this.parts;
    const session = sessions.live(threadId);
    if (session?.latest && session.whole.has(session.latest.id)) {
      const turnId = planIn(session.latest);
      this.known.set(threadId, { turnId });
      return turnId;
    }
    const thread = home.threads.get(threadId);
    if (thread?.lastTurnStatus !== 'completed') {
      this.known.delete(threadId);
      return null;
    }
    const before = this.known.get(threadId);
    if (before?.of === thread) return before.turnId;
    const entry = { of: thread, turnId: before?.turnId };
    this.known.set(threadId, entry);
    void this.reading.run(async () => {
      if (this.known.get(threadId) !== entry) return;
      const [turn] = await home.readTurns(threadId, 1).catch(() => []);
      if (entry.turnId === planIn(turn)) return;
      entry.turnId = planIn(turn);
      this.onDidChange.fire(threadId);
    });
    return entry.turnId;
  }

  drained(): Promise<unknown> {
    return this.reading.passed;
  }
}
