import type { AppServer } from '../../codex/appServer/appServer';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Runs } from './runs';
import type { Connections } from './servers/connections';
import type { SignIns } from './servers/signIns';
import type { Session } from './session';
import type { Sessions } from './sessions';
import type { Timings } from './timings';

/** Decides whether an idle thread in one of our servers stays loaded, because unloading it would lose something. */
export class Retention {
  private readonly idle = new WeakMap<Session, { turnId: string | undefined; since: number; hasHooks: boolean }>();

  constructor(
    private readonly parts: {
      connections: Connections;
      home: RolloutHome;
      runs: Runs;
      sessions: Sessions;
      signIns: SignIns;
      timings: Timings;
    },
  ) {}

  /** Whether a command, a goal or a sub-agent of the thread is alive. */
  async isAlive(session: Session, server: AppServer): Promise<boolean> {
    const { threadId } = session;
    const commands = (await server.commands(threadId)).length;
    if (server.transport.isChild) await this.parts.runs.set(threadId, { commands });
    return commands > 0 || this.pursuesGoal(session) || this.hasWorkingChild(threadId);
  }

  /** Codex does not pursue a goal past a turn that was stopped or has failed. */
  pursuesGoal({ threadId, goal, latest }: Session): boolean {
    const hasGoal = goal?.status === 'active' || this.parts.runs.of(threadId)?.goalWaits === true;
    return hasGoal && (latest?.status ?? 'completed') === 'completed';
  }

  /** Only the server's parent asks this, as one subscriber is enough to keep a thread loaded. */
  async keeps(session: Session, server: AppServer): Promise<boolean> {
    const { runs, sessions, timings } = this.parts;
    const { threadId, latest, settings } = session;
    // A sub-agent's parent can still ask for its result, or give it more to do.
    const parentId = await this.parentOf(threadId);
    if ((await this.isAlive(session, server)) || (parentId && sessions.live(parentId))) {
      this.idle.delete(session);
      return true;
    }
    if (parentId || (await this.parts.signIns.hasChanged(server))) return false;
    let idle = this.idle.get(session);
    if (!idle || idle.turnId !== latest?.id) {
      const hasHooks = Boolean(settings?.cwd && (await server.hasHooks(settings.cwd)));
      idle = { turnId: latest?.id, since: performance.now(), hasHooks };
      this.idle.set(session, idle);
    }
    // With some models, the result of a sub-agent that has finished is only in its parent's memory.
    const hasState = idle.hasHooks || runs.of(threadId)?.hasState || (await this.childrenOf(threadId)).length;
    if (hasState && performance.now() - idle.since < timings.lingerMs) return true;
    this.idle.delete(session);
    return false;
  }

  private async hasWorkingChild(threadId: string): Promise<boolean> {
    const { connections, runs } = this.parts;
    for (const id of await this.childrenOf(threadId))
      if (connections.loaded.get(id)?.active || runs.of(id)?.commands || (await this.hasWorkingChild(id))) return true;
    return false;
  }

  /** Its sub-agents that are loaded. */
  async childrenOf(threadId: string): Promise<string[]> {
    const ids = [...this.parts.connections.loaded.keys()];
    const parents = await Promise.all(ids.map((id) => id !== threadId && this.parentOf(id)));
    return ids.filter((_id, at) => parents[at] === threadId);
  }

  private async parentOf(threadId: string): Promise<string | null> {
    const { home } = this.parts;
    return (home.threads.get(threadId) ?? (await home.lookup(threadId)))?.parentThreadId ?? null;
  }
}
