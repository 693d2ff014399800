import path from 'node:path';
import { Disposables } from '../../../base/disposables';
import { isFree } from '../../../base/process/portRanges';
import type { Server } from '../../../model/forks/app';
import { endWords, isActive, type Job, lastWords, type Unseen } from '../../../model/forks/job';
import type { Sessions } from '../../live/sessions';
import type { Catalog } from '../../status/catalog';
import type { Transcripts } from '../../status/transcripts';
import type { Work } from '../jobs/jobRunner';
import type { Jobs } from '../jobs/jobs';
import type { Registry } from '../registry';
import { packageScriptFor, readEnvironment } from '../scripts/environment';
import { type ProjectScripts, type Site, scriptFolders } from '../scripts/projectScripts';
import type { ScriptRunner } from '../scripts/scriptRunner';
import type { Supervision, TaskProcesses } from '../worktrees/taskProcesses';
import type { AppServers } from './appServers';
import type { Ports } from './ports';

const LISTEN_SECONDS = 120;
const NO_COMMAND =
  'Nothing says how to run this app. Add an action with icon = "run" to .codex/environments/environment.toml, or a dev or start script to package.json.';

export interface AppParts {
  appServers: AppServers;
  catalog: Catalog;
  jobs: Jobs;
  ports: Ports;
  processes: TaskProcesses;
  registry: Registry;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
  sessions: Sessions;
  transcripts: Transcripts;
}

/** What the user must agree to before a task's app runs. */
export interface AppQuestion {
  threadId: string;
  script: string;
  unseen: Unseen | null;
}

/** Runs and stops a task's app. Codex's sandbox lets nothing listen, so it runs outside, as an action does. */
export interface Apps {
  /** Null if it runs already, or needs no consent. */
  question(threadId: string): Promise<AppQuestion | null>;
  /** Starts it unless it runs, and resolves when it listens. */
  run(threadId: string, agreed?: AppQuestion): Promise<Server>;
  /** `output` is null where a terminal has it, or nobody does. */
  read(threadId: string): Promise<{ server: Server | null; output: string | null }>;
  stop(threadId: string): Promise<void>;
  /** The processes that the server descends from, among which is its terminal's shell. */
  ancestors: AppServers['ancestors'];
  /** For a terminal of the user's in this folder. In a task's worktree it gets the port, and its server is the task's. */
  terminalIn(cwd: string | null): Promise<Supervision>;
}

/** The repository's run action, or else the evident script of the worktree's package.json. */
export function findApp(
  scripts: ProjectScripts,
  site: Site,
  environment = readEnvironment(scriptFolders(site).source),
): { script: string; cwd: string; agreed: boolean } | null {
  const declared = environment?.run;
  if (declared) return { script: declared, cwd: scriptFolders(site).cwd, agreed: scripts.mayRun(site, declared) };
  for (const folder of [path.join(site.folder, site.subfolder), site.folder]) {
    const script = packageScriptFor(folder, site.folder);
    if (script) return { script, cwd: folder, agreed: scripts.answerTo(site, script) === true };
  }
  return null;
}

export function apps(parts: AppParts): Apps {
  const { appServers, catalog, jobs, ports, processes, registry, scriptRunner, scripts } = parts;
  const activeJob = (threadId: string): Job | null =>
    [jobs.read('app', threadId)].find((job) => job && isActive(job)) ?? null;

  async function commandOf(threadId: string): Promise<{ site: Site } & NonNullable<ReturnType<typeof findApp>>> {
    const site = await scripts.siteOf(registry.requirePresent(threadId));
    if (jobs.read('setup', threadId)) throw new Error('The worktree is not set up yet, so its app cannot run.');
    const command = findApp(scripts, site);
    if (!command) throw new Error(NO_COMMAND);
    return { site, ...command };
  }

  async function start(threadId: string, agreed?: AppQuestion): Promise<Job> {
    const { site, script, cwd } = await commandOf(threadId);
    if (agreed) await scripts.answer(site, [agreed.script, agreed.unseen?.key ?? ''], true);
    const port = await ports.of(site.task);
    if (!(await isFree(port)) && !activeJob(threadId))
      throw new Error(
        `Another program has port ${port}, which is this task's. End that program, and run the app again.`,
      );
    return jobs.request({ kind: 'app', threadId, script, cwd, seconds: 0, stage: { type: 'waiting' } }, isActive);
  }

  async function listening(job: Job): Promise<Server> {
    const { threadId } = job;
    const owned = new Disposables();
    await new Promise<unknown>((resolve) => {
      const timer = setTimeout(resolve, LISTEN_SECONDS * 1000).unref();
      owned.add({ dispose: () => clearTimeout(timer) });
      const look = (): unknown => (appServers.of(threadId) || activeJob(threadId)?.id !== job.id) && resolve(null);
      for (const signal of [appServers.onDidChange, jobs.onDidMove]) owned.add(signal.on(look));
      look();
    }).finally(() => owned.dispose());
    const server = appServers.of(threadId) ?? (await appServers.read(threadId));
    if (server) return server;
    const { stage, output } = jobs.read('app', threadId) ?? { stage: { type: 'cancelled' } as const, output: '' };
    const what = isActive({ stage })
      ? `runs, but has not listened within ${LISTEN_SECONDS} seconds`
      : 'ended before it listened';
    const words = [`The app of “${catalog.title(threadId)}” ${what}.`, endWords(stage), lastWords(output)];
    throw new Error(words.filter(Boolean).join(' '));
  }

  /** Codex does not say which command is which process, so it is the output of all that still run. */
  async function commandsOutput(threadId: string): Promise<string | null> {
    const turns = parts.sessions.live(threadId)?.turns ?? [];
    const running = (all: typeof turns): string[] =>
      all
        .flatMap(({ items }) => items)
        .flatMap((item) =>
          item.type === 'command' && item.status === 'running' ? `$ ${item.command}\n${item.output}` : [],
        );
    const live = running(turns);
    return (live.length > 0 ? live : running(await parts.transcripts.read(threadId))).join('\n\n') || null;
  }

  return {
    ancestors: (threadId) => appServers.ancestors(threadId),

    async terminalIn(cwd) {
      const folder = cwd && registry.taskAt(cwd)?.worktree.folder;
      if (!folder) return { env: {}, started() {} };
      const env = { ...(await ports.surroundings(cwd)).env, ...processes.markOf(folder, 'terminal') };
      return { env, started: (pid) => void processes.adopt(folder, 'terminal', pid) };
    },

    async question(threadId) {
      if (activeJob(threadId) || (await appServers.read(threadId))) return null;
      const { site, script, agreed } = await commandOf(threadId);
      const unseen = await scriptRunner.unseen(site, script);
      return agreed && !unseen ? null : { threadId, script, unseen };
    },

    run: async (threadId, agreed) =>
      (await appServers.read(threadId)) ?? listening(activeJob(threadId) ?? (await start(threadId, agreed))),

    async read(threadId) {
      registry.require(threadId);
      const server = await appServers.read(threadId);
      if (server?.startedBy === 'turn') return { server, output: await commandsOutput(threadId) };
      const isOurs = !server || server.startedBy === 'app';
      return { server, output: isOurs ? (jobs.read('app', threadId)?.output ?? null) : null };
    },

    async stop(threadId) {
      const task = registry.require(threadId);
      const job = jobs.read('app', threadId);
      if (job) await jobs.change(job, null);
      if (job) await processes.end(task.worktree.folder, 'app');
      await appServers.end(task);
      await appServers.read(threadId);
    },
  };
}

/** Consent is judged again here, as a turn can write while the user is asked. */
export function appWork({
  processes,
  registry,
  scriptRunner,
  scripts,
}: Pick<AppParts, 'processes' | 'registry' | 'scriptRunner' | 'scripts'>): Work {
  return async ({ threadId, script, cwd }, { output, signal }) => {
    const site = await scripts.siteOf(registry.requirePresent(threadId));
    await processes.end(site.folder, 'app');
    const command = findApp(scripts, site);
    if (command?.script !== script || !command.agreed || (await scriptRunner.unseen(site, script)))
      throw new Error('The script or the files changed after you agreed to them. Run the app again.');
    return scriptRunner.approved(site, 'app', null, { script, cwd, output, signal });
  };
}
