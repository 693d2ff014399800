import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../base/log';
import { ListeningServer } from '../codex/appServer/listeningServer';
import { connectToKeeper, type Transport } from '../codex/appServer/transport';
import type { CodexRunner } from '../codex/runner';
import { Door, ON_PURPOSE } from '../threads/live/keepers/door';
import type { KeeperOrders, Keepers } from '../threads/live/keepers/keepers';
import type { KeeperRole } from '../threads/live/servers/ownServers';
import type { SignInStamp, SignIns } from '../threads/live/servers/signIns';

/** A server that has died is seen to end this soon after its connections. */
const EXIT_MS = 1000;

interface Serving {
  server: ListeningServer;
  door: Door;
  signIn: SignInStamp;
  /** Resolves when its end is on record. */
  over: Promise<void>;
  onPurpose: boolean;
}

/** The keeper's server, its door, and the record by which windows find the two. */
export class Host implements KeeperRole {
  readonly id = randomUUID();
  readonly build: string;
  private serving: Serving | null = null;
  private starting: Promise<Serving> | null = null;
  private exiting = false;

  constructor(
    private readonly orders: KeeperOrders,
    private readonly parts: () => { keepers: Keepers; log: Log; runner: CodexRunner; signIns: SignIns },
    private readonly runErrand: (request: string) => Promise<string>,
  ) {
    this.build = orders.build;
  }

  get isServing(): boolean {
    return this.serving !== null;
  }

  hasWindow(): boolean {
    return this.serving?.door.hasWindow ?? false;
  }

  noticeCommand(): void {
    this.serving?.server.noticeCommand();
  }

  /** Codex drops a connection that falls far behind, and the server is then still there to connect to again. */
  async serve(): Promise<{ transport: Transport; signIn: SignInStamp }> {
    if (this.serving) await Promise.race([this.serving.over, sleep(this.serving.onPurpose ? 10 * EXIT_MS : EXIT_MS)]);
    if (this.exiting) throw new Error('The keeper is exiting.');
    this.starting = this.serving ? Promise.resolve(this.serving) : this.start();
    const serving = await this.starting;
    const transport = await connectToKeeper(serving.server.port, serving.server.token);
    return { transport: { ...transport, isChild: true, close: () => this.end(serving) }, signIn: serving.signIn };
  }

  startSuccessor(): Promise<void> {
    return this.parts().keepers.start(process.argv[1] ?? '', process.env, this.orders);
  }

  /** No server is started from now on, as its record would outlive the keeper. */
  beginExit(): void {
    this.exiting = true;
  }

  async dispose(): Promise<void> {
    await this.starting?.catch(() => {});
    if (this.serving) await this.end(this.serving);
    await this.parts().keepers.withdraw(this.id);
  }

  private async start(): Promise<Serving> {
    const { keepers, log, runner, signIns } = this.parts();
    if (keepers.isRetired(this.id)) throw new Error('Another keeper has taken over.');
    const { workspace, build } = this.orders;
    const signIn = signIns.stamp();
    const record = { id: this.id, pid: process.pid, workspace, build, signIn };
    const server = await ListeningServer.start(runner, log);
    const door = new Door(server.token, async (request) =>
      this.exiting || keepers.isRetired(this.id) ? '' : this.runErrand(request),
    );
    const over = server.ended.then(async (how) => {
      log.info(how);
      door.close(serving.onPurpose ? ON_PURPOSE : how);
      await keepers.publish({ ...record, server: null }).catch(() => {});
      this.serving = null;
    });
    const serving: Serving = { server, door, signIn, over, onPurpose: false };
    this.serving = serving;
    await keepers.publish({ ...record, server: { port: server.port, door: await door.open(), token: server.token } });
    return serving;
  }

  private async end(serving: Serving): Promise<void> {
    serving.onPurpose = true;
    serving.door.close(ON_PURPOSE);
    await serving.server.end();
    await serving.over;
  }
}
