import { tmpdir } from 'node:os';
import path from 'node:path';
import { Lanes } from '../../base/lanes';
import type { Log } from '../../base/log';
import { Desktop } from '../../codex/desktop/desktop';
import { desktopSocketPaths } from '../../codex/desktop/socket';
import { CodexRunner } from '../../codex/runner';
import type { Surroundings } from '../../codex/threadConfig';
import { RolloutHome } from '../../rollouts/rolloutHome';
import { type AgentOptions, Agents } from './agents';
import { Keepers } from './keepers/keepers';
import { recordLeftovers } from './leftovers';
import { Retention } from './retention';
import { Routes } from './routes';
import { Runs } from './runs';
import { Account } from './servers/account';
import { Connections } from './servers/connections';
import { Endings } from './servers/endings';
import { OwnServers } from './servers/ownServers';
import { type ServerOptions, Servers } from './servers/servers';
import { SignIns } from './servers/signIns';
import { Sessions } from './sessions';
import { Sightings } from './sightings';
import { TIMINGS, type Timings } from './timings';
import { Writers } from './writers';

export interface LiveOptions extends Omit<ServerOptions, 'timings'>, AgentOptions {
  ripgrep: string | null;
  usesDesktopSocket(): boolean;
  timings?: Partial<Timings>;
}

/** The ways in which a window reaches Codex. Whatever uses them picks the ones that it needs. */
export interface Live {
  agents: Agents;
  runner: CodexRunner;
  home: RolloutHome;
  connections: Connections;
  endings: Endings;
  account: Account;
  keepers: Keepers;
  signIns: SignIns;
  own: OwnServers;
  servers: Servers;
  runs: Runs;
  retention: Retention;
  sessions: Sessions;
  sightings: Sightings;
  writers: Writers;
  routes: Routes;
  desktop: Desktop;
  /** One for each thread, so that its operations run in order. */
  lanes: Lanes;
  workspace: string;
  /** This process is a keeper, which has no user. */
  isKeeper: boolean;
  timings: Timings;
  log: Log;
}

export function createLive(options: LiveOptions, ofFolder: (cwd: string | null) => Promise<Surroundings>): Live {
  const { storage, ripgrep, log, env, workspace } = options;
  const timings = { ...TIMINGS, ...options.timings };
  const runner = new CodexRunner(options);
  const caches = { cacheFile: path.join(storage, 'summaries.json'), indexFolder: path.join(storage, 'search-index') };
  const home = new RolloutHome({ path: options.home, ...caches, ripgrep, log });
  const all = { ...options, timings };
  const agents = new Agents(options);
  const connections = new Connections(all, async (cwd, whom) => ({
    ...(await ofFolder(cwd)),
    tools: agents.toolsOf(whom),
  }));
  const keepers = new Keepers(storage, options.warn);
  const signIns = new SignIns(runner, connections, all);
  const own = new OwnServers(runner, connections, keepers, signIns, all);
  const sessions = new Sessions(connections);
  const runs = new Runs(connections, sessions, options);
  recordLeftovers({ runs, sessions });
  const sockets = (): string[] =>
    options.usesDesktopSocket() && options.trusted() ? desktopSocketPaths(options.home, env.TMPDIR ?? tmpdir()) : [];
  const desktop = new Desktop(sockets, timings.desktopMs);
  const below = { home, connections, keepers, own, sessions, signIns, runs, timings, lanes: new Lanes() };
  const parts = {
    ...below,
    agents,
    endings: new Endings(storage, Boolean(options.role)),
    account: new Account(connections, options),
    sightings: new Sightings(sessions, home, options),
    servers: new Servers(runner, connections, own, signIns, all),
    writers: new Writers(home, connections, runs),
    retention: new Retention(below),
  };
  return { ...parts, routes: new Routes(parts), runner, desktop, workspace, isKeeper: Boolean(options.role), log };
}
