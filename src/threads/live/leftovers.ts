import type { AppServer } from '../../codex/appServer/appServer';
import type { Runs } from './runs';
import type { Session } from './session';
import type { Sessions } from './sessions';

/**
 * Records which turn began each command that outlives it, so that a window which joins later can stop one turn's alone.
 * Codex 0.177 lists running commands without their turns, and a rollout does not name those that a script began.
 */
export function recordLeftovers({ runs, sessions }: { runs: Runs; sessions: Sessions }): void {
  /** `unseen` stands for the turn of a command that is not on record, and whose start this process missed. */
  async function record(session: Session, server: AppServer, unseen: string | null): Promise<void> {
    const { threadId } = session;
    const commands = await server.commands(threadId);
    if (commands.length === 0 && !runs.of(threadId)?.leftovers?.length) return;
    await runs.change(threadId, ({ leftovers = [] }) => ({
      leftovers: commands.map(({ itemId }) => {
        const seen = session.turns.find(({ items }) => items.some(({ id }) => id === itemId));
        return leftovers.find((known) => known.itemId === itemId) ?? { itemId, turnId: seen?.id ?? unseen };
      }),
    }));
  }

  sessions.onEvent.on(({ session, event }) => {
    if (session.server && (event.type === 'turnStarted' || event.type === 'turnEnded'))
      record(session, session.server, event.type === 'turnEnded' ? event.turnId : null).catch(() => {});
  });
}
