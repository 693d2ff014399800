import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { messageOf } from '../../../base/log';
import { processExists } from '../../../base/process/processExists';
import { Signal } from '../../../base/signal';
import type { AppServer } from '../../../codex/appServer/appServer';
import { startPrivate, type Transport } from '../../../codex/appServer/transport';
import type { CodexRunner, RunnerOptions } from '../../../codex/runner';
import { isTooOld, tooOld, versionIn } from '../../../codex/version';
import type { Keeper } from '../../storage/formats';
import type { Keepers } from '../keepers/keepers';
import type { Timings } from '../timings';
import type { Connections, Origin } from './connections';
import type { SignInStamp, SignIns } from './signIns';

/** What only a keeper knows of itself. */
export interface KeeperRole {
  id: string;
  build: string;
  /** Connects to its server, which it starts and puts on record if it has none. */
  serve(): Promise<{ transport: Transport; signIn: SignInStamp }>;
  /** Starts another keeper with the same program and orders. */
  startSuccessor(): Promise<void>;
  hasWindow(): boolean;
}

export interface OwnServerOptions extends RunnerOptions {
  clientVersion: string;
  /** The folder for this home's records and caches. Every window uses the same one. */
  storage: string;
  /** Windows that give the same name share a keeper. */
  workspace: string;
  /** The keeper's program. Null when work is to end with the window. */
  keeperProgram(): string | null;
  /** This window is a shell's or an agent's. It may exit at any moment, so it runs no work itself. */
  isGuest?: boolean;
  /** Leaves this window's settings where a keeper reads them. */
  recordSettings(): Promise<void>;
  /** Set in a keeper. */
  role?: KeeperRole;
  timings: Timings;
}

/** A keeper that did not answer is tried again after this many polls. */
const SILENT_POLLS = 5;

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** Our own servers: those of every workspace's keeper, and the one in which this process starts new work. */
export class OwnServers {
  /** Fires as a server is being started. */
  readonly onDidStart = new Signal<Promise<unknown>>();
  private starting: Promise<AppServer> | null = null;
  /** By token. */
  private readonly attaching = new Map<string, Promise<void>>();
  private readonly retryAt = new Map<string, number>();
  private readonly retired = new WeakSet<AppServer>();
  /** Read once, as an update removes the file while this window goes on. */
  private programStamp: string | undefined;
  /** The keepers from before this window. It takes any later one as up to date, or two windows could replace each other's. */
  private readonly earlier: Set<string>;

  constructor(
    private readonly runner: CodexRunner,
    private readonly connections: Connections,
    private readonly keepers: Keepers,
    private readonly signIns: SignIns,
    private readonly options: OwnServerOptions,
  ) {
    this.earlier = new Set(keepers.all().map(({ id }) => id));
  }

  get isStarting(): boolean {
    return this.starting !== null;
  }

  /** This process is a keeper that another has replaced. */
  get isRetired(): boolean {
    return this.options.role !== undefined && this.keepers.isRetired(this.options.role.id);
  }

  /** This workspace's server, if one is connected and has not been retired. */
  current(build?: string): AppServer | null {
    return this.connections.find(
      (origin, server) => origin.holder === 'thisWindow' && !this.isPassedOver(origin, server, build),
    );
  }

  /** Whether new work belongs in another of this workspace's servers than this one. */
  async isOutdated(server: AppServer): Promise<boolean> {
    const origin = this.connections.origins.get(server);
    if (origin?.holder !== 'thisWindow') return false;
    return this.isPassedOver(origin, server, await this.build().catch(() => undefined));
  }

  /** The server for new work, which is started if need be. */
  async get(): Promise<AppServer> {
    const [build] = await Promise.all([this.build(), this.retireIfSignedInAnew()]);
    const known = this.current(build) ?? this.starting;
    if (known) return known;
    this.starting = this.start(build).finally(() => {
      this.starting = null;
    });
    this.onDidStart.fire(this.starting);
    return this.starting;
  }

  /** Whether this is a window that can leave work to a keeper, which is started if need be. */
  async hasKeeper(): Promise<boolean> {
    if (!this.options.keeperProgram()) return false;
    return (await this.get().catch(() => null))?.transport.kind === 'kept' || this.options.isGuest === true;
  }

  /** New work gets another server. This one ends once its running turns have. */
  retire(server: AppServer): void {
    const { origins, loaded } = this.connections;
    const keeper = origins.get(server)?.keeper;
    this.retired.add(server);
    if (keeper) this.keepers.retire(keeper.id);
    else if (![...loaded.values()].some((on) => on.server === server)) void this.connections.close(server);
  }

  /**
   * True in a keeper whose server has an old sign-in, which must then begin no turn. It has made sure of a successor,
   * as there may be no window to start one.
   */
  async handsOver(): Promise<boolean> {
    const { keepers, options, signIns } = this;
    const { role, workspace } = options;
    if (!role || !(await signIns.hasChanged(this.connections.find((_origin, { transport }) => transport.isChild))))
      return false;
    const succeeds = ({ id, pid, workspace: of }: Keeper): boolean =>
      of === workspace && id !== role.id && !keepers.isRetired(id) && processExists(pid);
    if (!this.isRetired || !keepers.local().some(succeeds))
      await keepers.alone(workspace, async () => {
        keepers.retire(role.id);
        if (!keepers.local().some(succeeds)) await role.startSuccessor();
      });
    return true;
  }

  /** Call it as the window closes. Work that a keeper took on before the setting was turned off then ends too. */
  endUnwanted(): void {
    if (this.options.role || this.options.keeperProgram()) return;
    for (const { holder, keeper } of this.connections.origins.values()) if (holder === 'thisWindow') keeper?.end();
  }

  /** Connects to the keepers' servers. A keeper needs only those that it has replaced. Never rejects. */
  async attach(): Promise<void> {
    const { role, workspace, trusted } = this.options;
    if (!trusted() || this.isRetired) return;
    const wanted = this.keepers
      .all()
      .filter((keeper) => !role || (keeper.workspace === workspace && this.keepers.isRetired(keeper.id)));
    await Promise.all(wanted.map((keeper) => this.attachTo(keeper)));
  }

  private async retireIfSignedInAnew(): Promise<void> {
    const server = this.options.role ? null : this.current();
    if (server && (await this.signIns.standing(server)) !== 'same') this.retire(server);
  }

  private isPassedOver({ build: own, keeper }: Origin, server: AppServer, build: string | undefined): boolean {
    if (build !== undefined && build !== own) return true;
    return this.retired.has(server) || (keeper !== undefined && this.keepers.isRetired(keeper.id));
  }

  /** Names the keeper's program, by its content so that every copy of a release agrees, and then Codex. */
  private async build(): Promise<string> {
    const { role, keeperProgram, clientVersion, isGuest, workspace } = this.options;
    if (role) return role.build;
    const program = keeperProgram();
    if (program) this.programStamp ??= digest(clientVersion + (existsSync(program) ? readFileSync(program) : ''));
    const ours = (program && this.programStamp) || '';
    const serves = ({ id, pid, build, workspace: of }: Keeper): boolean =>
      of === workspace && build.startsWith(ours) && !this.keepers.isRetired(id) && processExists(pid);
    // A shell's PATH can lead to another Codex than the editor's, or to none, which is no reason to replace a keeper.
    const running = isGuest ? this.keepers.local().find(serves) : undefined;
    return running?.build ?? ours + digest(await this.runner.stamp());
  }

  private async start(build: string): Promise<AppServer> {
    const { role, isGuest, keeperProgram, warn } = this.options;
    const origin = { holder: 'thisWindow', build } as const;
    if (role)
      return role.serve().then(({ transport, signIn }) => this.connections.connect(transport, { ...origin, signIn }));
    const program = keeperProgram();
    const kept = program && (await this.startInKeeper(program, build).catch(messageOf));
    if (isGuest && typeof kept === 'string') throw new Error(`The keeper could not be started. ${kept}`);
    const signIn = this.signIns.stamp();
    const server =
      typeof kept === 'object' && kept
        ? kept
        : await this.connections
            .connect(await startPrivate(this.runner), { ...origin, signIn })
            .catch((error: unknown) => this.explain(error));
    if (typeof kept === 'string')
      warn(`The keeper could not be started, so closing this window will interrupt its turns. ${kept}`);
    else this.retireAllBut(server);
    return server;
  }

  private retireAllBut(server: AppServer): void {
    const { origins } = this.connections;
    for (const [other, { holder }] of origins) if (holder === 'thisWindow' && other !== server) this.retire(other);
    for (const { id, workspace } of this.keepers.local())
      if (workspace === this.options.workspace && id !== origins.get(server)?.keeper?.id) this.keepers.retire(id);
  }

  private startInKeeper(program: string, build: string): Promise<AppServer> {
    const { home, storage, workspace, clientVersion, timings, env, recordSettings } = this.options;
    return this.keepers.alone(workspace, async () => {
      await this.attach();
      await this.retireIfSignedInAnew();
      if (!this.current(build)) {
        await recordSettings();
        await this.keepers.start(program, env, { home, storage, workspace, build, clientVersion, timings });
        await this.attach();
      }
      const server = this.current(build);
      if (!server) throw new Error('Its server could not be reached.');
      return server;
    });
  }

  /** A CLI from before the app-server fails with a usage error, which does not name the cause. */
  private async explain(error: unknown): Promise<never> {
    const version = versionIn((await this.runner.run(['--version'])).stdout);
    throw version && isTooOld(version) ? tooOld(version) : new Error(`Codex could not be started. ${messageOf(error)}`);
  }

  /** Nothing waits a second time for a keeper that has been silent. */
  private async attachTo(keeper: Keeper): Promise<void> {
    const key = keeper.server?.token ?? keeper.id;
    const retryAt = this.retryAt.get(key);
    if (!this.attaching.has(key) && performance.now() >= (retryAt ?? 0)) {
      if (this.connections.find((origin) => origin.keeper?.server?.token === key)) return;
      const attaching = this.connectTo(keeper).catch((error: unknown) => {
        this.retryAt.set(key, performance.now() + SILENT_POLLS * this.options.timings.pollMs);
        this.options.log.warn(`A keeper (process ${keeper.pid}) cannot be reached: ${messageOf(error)}`);
      });
      this.attaching.set(
        key,
        attaching.finally(() => this.attaching.delete(key)),
      );
    }
    if (retryAt === undefined) await this.attaching.get(key);
  }

  private async connectTo(keeper: Keeper): Promise<void> {
    const { workspace, role, keeperProgram, warn, log } = this.options;
    const own = keeper.workspace === workspace;
    const isLater = own && !this.earlier.has(keeper.id) && keeperProgram() !== null;
    const build = isLater ? await this.build().catch(() => keeper.build) : keeper.build;
    const kept = await this.keepers.reach(keeper, own && !role);
    if (!kept) return;
    const holder = own ? 'thisWindow' : 'otherWindow';
    const origin: Origin = { holder, build, signIn: keeper.signIn, keeper: { ...keeper, end: kept.end } };
    const server = await this.connections.connect(kept.transport, origin);
    void kept.death.then((cause) => cause && (own ? warn : log.warn)(`${cause} The next action starts Codex again.`));
    // After an update, the new keeper has to be there to take over the old one's queues.
    if (!this.keepers.isRetired(keeper.id) && (await this.isOutdated(server)))
      this.get().catch((error: unknown) => log.warn(messageOf(error)));
  }
}
