import { fork } from 'node:child_process';
import fs from 'node:fs';
import { homedir, hostname } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOCK, withLock } from '../../../base/disk/lock';
import { processExists } from '../../../base/process/processExists';
import type { Signal } from '../../../base/signal';
import { connectToKeeper, type Transport } from '../../../codex/appServer/transport';
import { KEEPER, type Keeper } from '../../storage/formats';
import { fileName, RecordStore } from '../../storage/recordStore';
import type { Timings } from '../timings';
import { knock, ON_PURPOSE } from './door';
import { findNode } from './keeperRuntime';

const START_MS = 130_000;
/** A door closes just after its server does. */
const LAST_LINE_MS = 2000;
/** A keeper is idle nearly always, and V8 would otherwise keep tens of megabytes ready for it. */
const NODE_FLAGS = ['--max-semi-space-size=1'];

/** Which keeper it is to be. It reads its settings from their record. */
export interface KeeperOrders {
  home: string;
  storage: string;
  workspace: string;
  build: string;
  clientVersion: string;
  timings: Timings;
}

export interface KeeperServer {
  transport: Transport;
  /** Resolves after the connection has closed: to what went wrong, if the server or its keeper died. */
  death: Promise<string | null>;
  /** Ends the keeper, and with it the server. */
  end(): void;
}

/** One for each workspace, which its keepers share. */
export function keeperLogFile(storage: string, workspace: string): string {
  return path.join(storage, KEEPER.folder, fileName(workspace).replace(/json$/, 'log'));
}

/** The records by which keepers are found, and the way to reach one or to start one. */
export class Keepers {
  readonly onDidChange: Signal<Keeper>;
  private readonly records: RecordStore<Keeper>;
  private readonly folder: string;

  constructor(storage: string, warn: (text: string) => void) {
    this.records = new RecordStore(storage, KEEPER, warn);
    this.folder = path.join(storage, KEEPER.folder);
    this.onDidChange = this.records.onDidChange;
  }

  watch(): void {
    this.records.watch();
  }

  /** As on disk now. Some may have died, and storage on a network can have another machine's. */
  all(): Keeper[] {
    this.records.refresh();
    return this.records.values();
  }

  /** Those that are certainly this machine's. A laptop's name can change with its network, so others may be too. */
  local(): Keeper[] {
    return this.all().filter(({ host }) => host === hostname());
  }

  async publish(keeper: Omit<Keeper, 'host'>): Promise<void> {
    await this.records.update(keeper.id, () => ({ ...keeper, host: hostname() }));
  }

  async withdraw(id: string, when: (current: Keeper) => boolean = () => true, mayLive = false): Promise<void> {
    const gone = await this.records.update(id, (current) => (!current || when(current) ? null : undefined));
    // A keeper's door also closes when it ends its server. Without its mark it would start another, beside its successor.
    if (gone === null && !mayLive) fs.rmSync(this.markOf(id), { force: true });
  }

  /** A retired keeper finishes its running turns and exits. The mark is an empty file, which every version can read. */
  retire(id: string): void {
    fs.writeFileSync(this.markOf(id), '', { mode: 0o600 });
  }

  isRetired(id: string): boolean {
    return fs.existsSync(this.markOf(id));
  }

  /** Null if it has no server, or has died, in which case its record is removed. Throws if it does not answer. */
  async reach({ id, pid, server }: Keeper, isOwnWindow: boolean): Promise<KeeperServer | null> {
    const alive = processExists(pid);
    if (alive && !server) return null;
    const visit = alive && server && (await knock(server.door, server.token, isOwnWindow));
    if (!visit) {
      await this.withdraw(
        id,
        (current) => current.host === hostname() && current.server?.token === server?.token,
        alive,
      );
      return null;
    }
    const transport = await connectToKeeper(server.port, server.token).catch((error: unknown) => {
      visit.leave();
      throw error;
    });
    let left = false;
    const death = transport.closed.then(async () => {
      const line = left ? null : await Promise.race([visit.lastLine, sleep(LAST_LINE_MS, null, { ref: false })]);
      visit.leave();
      return line === null || line === ON_PURPOSE
        ? null
        : line || 'The keeper, which runs Codex, was killed or crashed.';
    });
    const close = (): Promise<void> => {
      left = true;
      return transport.close();
    };
    // The open door proves that the process id is still the keeper's.
    return { transport: { ...transport, close }, death, end: () => visit.isOpen() && process.kill(pid) };
  }

  /** Of the windows of one workspace, one at a time looks for a keeper and starts one. */
  async alone<T>(workspace: string, work: () => Promise<T>): Promise<T> {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const retries = { ...LOCK.retries, retries: START_MS / LOCK.retries.maxTimeout };
    return withLock(path.join(this.folder, fileName(workspace)), work, { retries });
  }

  /** Runs `program` on the user's Node, or else on this process's own, and resolves once its server is on record. */
  async start(program: string, env: NodeJS.ProcessEnv, orders: KeeperOrders): Promise<void> {
    const execPath = (await findNode(env)) ?? process.execPath;
    // Its working folder must not be one that an update removes, or that it would keep the user from removing.
    const options = { cwd: homedir(), detached: true, windowsHide: true, execPath, execArgv: NODE_FLAGS };
    const child = fork(program, { ...options, env: { ...env, ELECTRON_RUN_AS_NODE: '1' }, stdio: 'ignore' });
    let timer: NodeJS.Timeout | undefined;
    const fault = await new Promise<string>((resolve) => {
      timer = setTimeout(resolve, START_MS, 'It did not answer.');
      child.on('message', (message) => resolve(String(message)));
      child.on('error', (error) => resolve(error.message));
      child.on('exit', (code, signal) => resolve(`It ended with ${signal ?? `code ${code}`}.`));
      child.send(orders, () => {});
    });
    clearTimeout(timer);
    if (child.connected) child.disconnect();
    child.unref();
    if (!fault) return;
    child.kill();
    throw new Error(fault);
  }

  dispose(): Promise<void> {
    return this.records.dispose();
  }

  private markOf(id: string): string {
    return path.join(this.folder, `${id}.retired`);
  }
}
