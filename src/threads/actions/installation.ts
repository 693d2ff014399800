import { readdir } from 'node:fs/promises';
import { exists } from '../../base/disk/userPath';
import { messageOf } from '../../base/log';
import { plural } from '../../base/words/plural';
import { sizeWords } from '../../base/words/sizeWords';
import { listMcpServers, listModels, readSignIn, readWindowsSandbox } from '../../codex/appServer/account';
import type { AppServer } from '../../codex/appServer/appServer';
import type { Desktop } from '../../codex/desktop/desktop';
import { NotFoundError } from '../../codex/executable';
import { homeFault } from '../../codex/homeFolder';
import type { CodexRunner } from '../../codex/runner';
import { isTooOld, OLDEST_VERSION, TESTED_VERSIONS, versionIn } from '../../codex/version';
import type { Connections } from '../live/servers/connections';
import type { OwnServers } from '../live/servers/ownServers';
import type { Servers } from '../live/servers/servers';
import { OLD_IN_DAEMON, type SignIns } from '../live/servers/signIns';
import type { Catalog } from '../status/catalog';

interface Parts {
  catalog: Catalog;
  connections: Connections;
  desktop: Desktop;
  own: OwnServers;
  runner: CodexRunner;
  servers: Servers;
  signIns: SignIns;
  snapshotSpace(): Promise<{ bytes: number; limit: number }>;
}

export type InstallationProblem = 'badHome' | 'badExecutable' | 'noCodex' | 'oldCodex' | 'signedOut';

export interface Finding {
  subject: string;
  ok: boolean;
  text: string;
  /** The setting that would mend it, if one would. */
  setting?: 'home' | 'executable' | 'snapshotMegabytes';
  /** The MCP server whose sign-in would. */
  mcpServer?: string;
}

type Result = Omit<Finding, 'subject'>;

async function mcpFindings(server: AppServer): Promise<Finding[]> {
  const listed = await listMcpServers(server.request).catch((error: unknown) => messageOf(error));
  if (typeof listed === 'string') return [{ subject: 'MCP servers', ok: false, text: listed }];
  return listed.map(({ name, authStatus, tools, toolsError }) => {
    const subject = `MCP ${name}`;
    const count = Object.keys(tools).length;
    if (authStatus === 'notLoggedIn') return { subject, ok: false, text: 'Not signed in', mcpServer: name };
    return { subject, ok: !toolsError && count > 0, text: toolsError ?? plural(count, 'tool') };
  });
}

class NotCodexError extends Error {}

const SIGN_IN = {
  signedIn: 'Signed in',
  notNeeded: 'Not needed by the configured provider',
  signedOut: 'Signed out. Run "codex login".',
};

const SET_UP_SANDBOX = 'Run "codex" in a terminal and let it set up its sandbox.';
const WINDOWS_SANDBOX: Record<string, Result> = {
  ready: { ok: true, text: 'Ready' },
  notConfigured: { ok: false, text: `Not set up. ${SET_UP_SANDBOX}` },
  updateRequired: { ok: false, text: `Out of date. ${SET_UP_SANDBOX}` },
};

/** Whether Codex is ready for use. It makes no model call, and reports no secret, account or prompt. */
export interface Installation extends Pick<CodexRunner, 'launch' | 'update'>, Pick<OwnServers, 'onDidStart'> {
  /** Without `mayRun`, it tells only what it can without starting a process. */
  problem(mayRun: boolean): Promise<InstallationProblem | null>;
  report(signal: AbortSignal): Promise<Finding[]>;
  /** A running server would not notice a new executable or version, so new work gets another. */
  retireServer(): void;
  /** Every thread's next turn runs in a new server, which reads the sign-in afresh. Running turns finish first. */
  restart(): Promise<{ usesDaemon: boolean }>;
}

export function installation({
  catalog,
  connections,
  desktop,
  own,
  runner,
  servers,
  signIns,
  snapshotSpace,
}: Parts): Installation {
  /** The program that was last run and turned out not to be Codex. */
  let notCodex: string | null = null;

  const binary = (): Promise<string> => runner.launch([]).then(({ file, args }) => args[0] ?? file);

  async function installedVersion(): Promise<string> {
    const [file, { stdout }] = [await binary(), await runner.run(['--version'])];
    const version = versionIn(/^codex\b.*/im.exec(stdout)?.[0] ?? '');
    notCodex = version ? null : file;
    if (version) return version;
    throw new NotCodexError(`${file} does not run as Codex. Set "codexThreads.executable" to the Codex CLI's path.`);
  }

  async function wrongHome(): Promise<string | null> {
    if (runner.usesDefaultHome) return null;
    return homeFault(catalog.homePath, await readdir(catalog.homePath).catch(() => null));
  }

  async function subcommand(...words: string[]): Promise<Result> {
    const { found: ok } = await runner.lookForSubcommand(...words);
    return { ok, text: ok ? 'Available' : 'Not in this version' };
  }

  return {
    launch: (args) => runner.launch(args),
    update: () => runner.update(),
    onDidStart: own.onDidStart,

    retireServer() {
      const server = own.current();
      if (server) own.retire(server);
    },

    async restart() {
      signIns.restart();
      return { usesDaemon: (await servers.for(null)).transport.kind === 'daemon' };
    },

    async problem(mayRun) {
      if (await wrongHome()) return 'badHome';
      if (await runner.settingFault()) return 'badExecutable';
      try {
        const file = await binary();
        if (!mayRun && file === notCodex) return 'badExecutable';
        if (!mayRun && !servers.current()) return null;
        if (mayRun && isTooOld(await installedVersion()) && !servers.current()) return 'oldCodex';
        const current = servers.current();
        const server = current && !(await signIns.hasChanged(current)) ? current : await servers.for(null);
        return (await readSignIn(server.request)) === 'signedOut' ? 'signedOut' : null;
      } catch (error) {
        if (error instanceof NotCodexError) return 'badExecutable';
        return error instanceof NotFoundError ? 'noCodex' : null;
      }
    },

    async report(signal) {
      const server = (): ReturnType<Servers['for']> => servers.for(null);
      const homeText = await wrongHome();
      const checks: Record<string, () => Promise<string | Result>> = {
        Binary: async () => {
          const fault = await runner.settingFault();
          if (!fault) return binary();
          const instead = await binary().then(
            (file) => ` ${file} is used instead.`,
            () => '',
          );
          return { ok: false, text: fault + instead, setting: 'executable' };
        },
        Version: async () => {
          if (homeText) return { ok: false, text: 'Not checked, as Codex is not started on the wrong home' };
          const version = await installedVersion();
          if (isTooOld(version))
            return { ok: false, text: `${version}; acting on threads needs ${OLDEST_VERSION} or newer` };
          return `${version} (${TESTED_VERSIONS.includes(version) ? 'tested' : `not tested; ${TESTED_VERSIONS.join(' and ')} are`})`;
        },
        Home: async () => {
          if (homeText)
            return { ok: false, text: `${homeText} Correct "codexThreads.home", or else CODEX_HOME.`, setting: 'home' };
          await catalog.refresh();
          if (!(await exists(catalog.homePath, 'folder'))) return `${catalog.homePath} (not there yet)`;
          const { threads, unreadable } = catalog;
          return {
            ok: unreadable === 0,
            text: `${catalog.homePath}: ${threads.size} threads, ${unreadable} unreadable files`,
          };
        },
        'Sign-in': async () => {
          const used = await server();
          if (used.transport.kind === 'daemon' && (await signIns.checkDaemon(used, true)))
            return { ok: false, text: OLD_IN_DAEMON };
          const signIn = await readSignIn(used.request);
          return { ok: signIn !== 'signedOut', text: SIGN_IN[signIn] };
        },
        Models: async () => (await listModels((await server()).request)).map(({ model }) => model).join(', '),
        Daemon: async () => {
          const daemon = await servers.daemon();
          return daemon ? `Attached, version ${daemon.version}` : 'None attached; the extension runs its own server';
        },
        Keeper: async () => {
          const used = await server();
          const keeper = connections.origins.get(used)?.keeper;
          if (keeper) return `Running as process ${keeper.pid}, so work goes on when this window closes`;
          return used.transport.kind === 'daemon'
            ? 'Not needed beside the daemon'
            : 'None, so turns end with this window';
        },
        'Desktop socket': async () =>
          (await desktop.answers()) ? 'Answers (experimental)' : 'Not listening, or turned off',
        'Steer, queue and fork': async () => `Available, through Codex ${(await server()).version}`,
        ...(runner.onWindows && {
          'Windows sandbox': async () => {
            const status = await readWindowsSandbox((await server()).request);
            return WINDOWS_SANDBOX[status] ?? { ok: false, text: status };
          },
        }),
        Snapshots: async () => {
          const { bytes, limit } = await snapshotSpace();
          const text = `${sizeWords(bytes)} of at most ${sizeWords(limit)}`;
          if (bytes <= limit) return text;
          const remedy = 'The oldest turns lose theirs soon, but what a worktree or an undo needs is kept.';
          return { ok: false, text: `${text}. ${remedy}`, setting: 'snapshotMegabytes' };
        },
        'codex queue': () => subcommand('queue'),
        'codex exec fork': () => subcommand('exec', 'fork'),
      };
      const findings: Finding[] = [];
      for (const [subject, check] of Object.entries(checks)) {
        signal.throwIfAborted();
        // Codex's stderr is left to the log, as it can quote the configuration.
        const found = await check().catch(
          (error: unknown): Result => ({
            ...((error instanceof NotCodexError || error instanceof NotFoundError) && { setting: 'executable' }),
            ok: false,
            text: messageOf(error).replace(/(exited with code \d+).*/s, '$1. See the log.'),
          }),
        );
        findings.push({ subject, ...(typeof found === 'string' ? { ok: true, text: found } : found) });
        // The rest would run a program that is not Codex, or leave Codex's files in a folder that is not its own.
        if (subject === 'Home' && (homeText || findings.some((each) => each.subject === 'Version' && each.setting)))
          return findings;
      }
      return [...findings, ...(await server().then(mcpFindings, () => []))];
    },
  };
}
