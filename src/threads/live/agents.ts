import fs from 'node:fs';
import path from 'node:path';
import { LOCK, withLock } from '../../base/disk/lock';
import { Signal } from '../../base/signal';
import type { ToolServer, Whom } from '../../codex/threadConfig';
import type { Agency } from '../../model/thread/agent';
import { AGENCY } from '../storage/agentFormat';
import { fileName, RecordStore } from '../storage/recordStore';

/** Several starts can wait for each other, and each can make a large worktree. */
const TURN_MS = 600_000;

export interface AgentOptions {
  /** The program of `codex-threads`. */
  commandLine?: string;
  env: NodeJS.ProcessEnv;
  home: string;
  storage: string;
  warn(text: string): void;
}

/** Which threads have the tools of `codex-threads mcp`, and which were started with them. */
export class Agents {
  /** Fires with a thread whose record has changed, and with the one that started it. */
  readonly onDidChange = new Signal<string[]>();
  private readonly store: RecordStore<Agency & { threadId: string }>;

  constructor(private readonly options: AgentOptions) {
    this.store = new RecordStore(options.storage, AGENCY, options.warn);
    this.store.onDidChange.on(({ threadId, startedBy }) => this.onDidChange.fire([threadId, startedBy ?? []].flat()));
  }

  of(threadId: string): Agency {
    return this.store.get(threadId) ?? {};
  }

  /** By thread, the agent that started it, as last read. */
  starters(): Map<string, string> {
    return new Map(
      this.store.values().flatMap(({ threadId, startedBy }) => (startedBy ? [[threadId, startedBy]] : [])),
    );
  }

  refresh(): void {
    this.store.refresh();
  }

  watch(): void {
    this.store.watch();
  }

  /** Call it for each new thread, before its first turn. */
  async begin(threadId: string, { agentTools, startedBy }: Agency): Promise<void> {
    if (agentTools || startedBy)
      await this.store.update(threadId, () => ({ threadId, agentTools: agentTools || undefined, startedBy }));
  }

  async choose(threadId: string, agentTools: boolean | undefined): Promise<void> {
    await this.store.update(threadId, (before) => ({ ...before, threadId, agentTools }));
  }

  /** The agents under one of the user's threads start threads one at a time, in whichever process, so that the count holds. */
  inTurn<T>(root: string, work: () => Promise<T>): Promise<T> {
    const folder = path.join(this.options.storage, AGENCY.folder);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const retries = { ...LOCK.retries, retries: TURN_MS / LOCK.retries.maxTimeout };
    return withLock(path.join(folder, fileName(`starts ${root}`)), work, { retries });
  }

  /** Codex gives an MCP server only HOME and PATH unless told, and a keeper that this one starts needs the rest. */
  toolsOf({ threadId, agentTools }: Whom): ToolServer | undefined {
    const { commandLine, env, home } = this.options;
    if (!commandLine || !(threadId ? this.of(threadId).agentTools : agentTools)) return undefined;
    const own = { CODEX_HOME: home, ELECTRON_RUN_AS_NODE: '1' };
    return { command: process.execPath, args: [commandLine, 'mcp'], env: own, passedOn: Object.keys(env) };
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }
}
