import { Signal } from '../../base/signal';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Runs } from './runs';
import type { Connections } from './servers/connections';

type Writer = 'exec' | 'otherProcess';

/** The threads whose writer lock is held by a process that we are not connected to. */
export class Writers {
  readonly onDidChange = new Signal<string>();
  private readonly known = new Map<string, Writer>();

  constructor(
    private readonly home: RolloutHome,
    private readonly connections: Connections,
    private readonly runs: Runs,
  ) {
    home.onDidChangeWriter.on((id) => void this.check([id]));
  }

  /** The threads whose holder may yet turn out to be a server that we can reach. */
  unnamed(): string[] {
    return [...this.known].flatMap(([id, writer]) => (writer === 'otherProcess' ? id : []));
  }

  /** As last checked. */
  of(threadId: string): Writer | null {
    return this.connections.loaded.has(threadId) ? null : (this.known.get(threadId) ?? null);
  }

  /** With no ids it checks every known writer again, because a killed process leaves its lock file and no event. */
  async check(threadIds = [...this.known.keys()]): Promise<void> {
    for (const id of threadIds) {
      // A lock that cannot be examined is no reason to fail: resuming finds out.
      const lock = await this.home.writer(id).catch(() => null);
      // Outside Linux a killed process's lock looks held, but of our own servers we know better.
      const stale = lock?.pid === null && this.runs.hasDied(id);
      const writer =
        lock && !stale && !this.connections.loaded.has(id) ? (lock.exec ? 'exec' : 'otherProcess') : undefined;
      if (writer === this.known.get(id)) continue;
      if (writer) this.known.set(id, writer);
      else this.known.delete(id);
      this.onDidChange.fire(id);
    }
  }
}
