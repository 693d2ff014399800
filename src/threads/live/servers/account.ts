import { Signal } from '../../../base/signal';
import type { AppServer } from '../../../codex/appServer/appServer';
import { readLimits } from '../../../codex/appServer/limits';
import { mergeLimits, type NamedLimit } from '../../../model/thread/limit';
import type { Connections } from './connections';

/** What Codex's servers say about no thread in particular: the usage limits, and warnings about the configuration. */
export class Account {
  readonly onDidChange = new Signal();
  /** Fires once for each warning that names a file, as Codex then goes on without what is in that file. */
  readonly onBrokenFile = new Signal<{ text: string; file: string }>();
  private known: NamedLimit[] = [];
  private readonly told = new Set<string>();
  private readonly dismissed = new Set<string>();

  constructor(connections: Connections, readsLimits: boolean) {
    connections.onWillConnect.on((server) => {
      server.onLimits.on((limits) => this.merge(limits));
      server.onWarning.on(({ text, file }) => {
        if (file && !this.told.has(text)) this.onBrokenFile.fireSoon({ text, file });
        if (file) this.told.add(text);
        this.onDidChange.fireSoon();
      });
    });
    if (readsLimits) connections.onDidConnect.on((server) => void this.read(server).catch(() => {}));
  }

  /** One that has reset is left out until Codex next reports it. */
  get limits(): NamedLimit[] {
    return this.known.filter(({ resetsAt }) => resetsAt === null || resetsAt > Date.now());
  }

  async read(server: AppServer): Promise<NamedLimit[]> {
    this.merge(await readLimits(server.request));
    return this.limits;
  }

  /** Codex gives most warnings for each thread anew, so one that has been read is hidden in all. */
  dismiss(warnings: string[]): void {
    for (const text of warnings) this.dismissed.add(text);
    this.onDidChange.fire();
  }

  undismissed(warnings: string[]): string[] {
    return [...new Set(warnings)].filter((text) => !this.dismissed.has(text));
  }

  private merge(updates: NamedLimit[]): void {
    this.known = mergeLimits(this.known, updates);
    if (updates.length > 0) this.onDidChange.fireSoon();
  }
}
