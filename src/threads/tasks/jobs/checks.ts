import { type Log, messageOf } from '../../../base/log';
import { hasFailed, isActive, type Job, refusalOf } from '../../../model/forks/job';
import type { Sessions } from '../../live/sessions';
import type { Catalog } from '../../status/catalog';
import type { Update } from '../branch/update';
import type { Registry } from '../registry';
import { asCheck, type CheckCommand, type ProjectScripts } from '../scripts/projectScripts';
import type { ScriptRunner } from '../scripts/scriptRunner';
import type { Standings } from '../state/standings';
import type { Work } from './jobRunner';
import type { Jobs } from './jobs';

interface Parts {
  catalog: Catalog;
  registry: Registry;
  jobs: Jobs;
  log: Log;
  scripts: ProjectScripts;
  sessions: Sessions;
  standings: Standings;
  files: Pick<Update, 'onDidUpdate'>;
}

/** Asks for a worktree's check: at a click, and after each turn or update that leaves it idle with changed files. */
export class Checks {
  /** The threads that have had a turn since they were last idle. */
  private readonly worked = new Set<string>();
  private readonly considering = new Set<Promise<unknown>>();

  constructor(private readonly parts: Parts) {
    parts.sessions.onEvent.on(({ session: { threadId }, event }) => {
      if (event.type === 'turnEnded' && parts.registry.taskOf(threadId)) this.worked.add(threadId);
    });
    parts.files.onDidUpdate.on((threadId) => this.consider(threadId));
    parts.catalog.onDidChange.on((ids) => {
      const tasks = new Set(parts.registry.known().map(({ threadId }) => threadId));
      for (const id of ids) if (tasks.has(id) && parts.catalog.state(id).working) this.worked.add(id);
      this.poll();
    });
  }

  /** A check is about to be asked for. */
  get isPending(): boolean {
    return this.considering.size > 0 || [...this.worked].some((id) => !this.parts.catalog.state(id).working);
  }

  poll(): void {
    const { catalog } = this.parts;
    for (const id of this.worked) {
      const { working, queue, lastTurn } = catalog.state(id);
      if (working || queue.moving) continue;
      this.worked.delete(id);
      // After a Stop, nothing starts unasked.
      if (lastTurn !== 'completed' && lastTurn !== 'failed') continue;
      this.consider(id);
    }
  }

  /** Chooses the command for the project, if it had not been. `typed` replaces it, unless a setting names one. */
  async start(threadId: string, typed?: string): Promise<Job> {
    const { registry, jobs, scripts } = this.parts;
    const site = await scripts.siteOf(registry.requirePresent(threadId));
    if (jobs.read('setup', threadId)) throw new Error('The worktree is not set up yet, so it cannot be checked.');
    if (typed !== undefined) await scripts.chooseCheck(site, typed);
    const command = scripts.checkCommand(site);
    if (!command)
      throw new Error('This project has no check command. Set codexThreads.checkCommand, or pass "command".');
    if (!command.chosen) await scripts.answer(site, [asCheck(command.script)], true);
    return this.request(threadId, command, (await this.parts.standings.of(site.task)).files, isActive);
  }

  /** Holds for all the repository's checks. This task's runs again, if the sandbox had refused it the network. */
  async chooseNetwork(threadId: string, online: boolean): Promise<void> {
    const { catalog, registry, jobs, scripts } = this.parts;
    if (online && (await catalog.settings(threadId)).permissionProfile)
      throw new Error("This thread's permission profile decides what its check can reach. Change that in config.toml.");
    await scripts.chooseNetwork(await scripts.siteOf(registry.requirePresent(threadId)), online);
    const last = jobs.read('check', threadId);
    if (online && last && refusalOf(last) === 'network') await this.start(threadId);
  }

  /** The output is all that a refusal is told by, so the user can overrule it. */
  async blameCode(threadId: string): Promise<void> {
    const { catalog, jobs } = this.parts;
    const job = jobs.read('check', threadId);
    if (!job || !hasFailed(job)) throw new Error(`“${catalog.title(threadId)}” has no failed check.`);
    await jobs.change(job, { blamesCode: true });
  }

  /** Asks now for the check that follows a turn, which the keeper may be about to ask for. */
  async catchUp(threadId: string): Promise<void> {
    this.worked.add(threadId);
    this.poll();
    await Promise.all(this.considering);
  }

  async drained(): Promise<void> {
    this.worked.clear();
    await Promise.all(this.considering);
  }

  private consider(threadId: string): void {
    const considering: Promise<unknown> = this.afterChange(threadId)
      .catch((error: unknown) => this.parts.log.warn(`[${threadId}] No check: ${messageOf(error)}`))
      .finally(() => this.considering.delete(considering));
    this.considering.add(considering);
  }

  private async afterChange(threadId: string): Promise<void> {
    const { catalog, registry, scripts, standings } = this.parts;
    const task = registry.taskOf(threadId);
    // Another workspace's keeper asks for its own.
    if (!task || task.last || catalog.state(threadId).holder === 'otherWindow') return;
    const site = await scripts.siteOf(task);
    const command = scripts.checkCommand(site);
    if (!command?.chosen) return;
    const { files, changes, conflicts } = await standings.of(task);
    if (changes.length > 0 && conflicts.length === 0) await this.request(threadId, command, files, () => true);
  }

  /**
   * Every process that sees a turn end requests a check. They share one job, as long as it `stands` for the same
   * command and files.
   */
  private request(
    threadId: string,
    { script, cwd, seconds }: CheckCommand,
    tree: string,
    stands: (last: Job) => boolean,
  ): Promise<Job> {
    const request = { kind: 'check', threadId, script, cwd, seconds, stage: { type: 'waiting' } } as const;
    return this.parts.jobs.request(
      { ...request, ranOn: { tree, sandboxed: true } },
      (last) => last.script === script && last.ranOn?.tree === tree && stands(last),
    );
  }
}

/** It runs code that a model wrote, so it gets no more access than that model had. */
export function checkWork({
  registry,
  scriptRunner,
  scripts,
  standings,
}: {
  standings: Standings;
  registry: Registry;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
}): Work {
  return async ({ threadId, script, cwd }, { output, signal, note }) => {
    const site = await scripts.siteOf(registry.requirePresent(threadId));
    const access = await scriptRunner.accessOf(site, cwd);
    const { files: tree } = await standings.of(site.task);
    return scriptRunner.check(site, access, { script, cwd, output, signal }, (got) =>
      note({ ranOn: { tree, ...got } }),
    );
  };
}
