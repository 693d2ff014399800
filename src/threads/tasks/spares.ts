import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { exists } from '../../base/disk/userPath';
import { type Log, messageOf } from '../../base/log';
import { mainCheckoutOf } from '../../git/checkout';
import type { Worktree } from '../../git/worktree';
import type { Servers } from '../live/servers/servers';
import type { Ports } from './app/ports';
import { CLEANUP_SECONDS } from './jobs/cleanUp';
import type { Jobs } from './jobs/jobs';
import { SETUP_SECONDS, type SetUp } from './jobs/setUp';
import type { Registry } from './registry';
import { type ProjectScripts, scriptFolders } from './scripts/projectScripts';
import { Output } from './scripts/script';
import type { ScriptRunner } from './scripts/scriptRunner';
import { unseenChanges } from './scripts/unseenChanges';
import { newRecord, type Origin, type Origins, type TaskSource } from './worktrees/origins';
import type { TaskProcesses } from './worktrees/taskProcesses';
import type { Worktrees } from './worktrees/worktrees';

export type SpareRequest = Pick<TaskSource, 'base' | 'currentFiles'> & { cwd: string };
type Use<T> = (worktree: Worktree, cwd: string, port: number) => Promise<T>;

type Parts = Parameters<typeof unseenChanges>[0] & {
  jobs: Jobs;
  log: Log;
  origins: Origins;
  ports: Ports;
  processes: TaskProcesses;
  registry: Registry;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
  servers: Servers;
  setUp: SetUp;
  trusted(): boolean;
  worktrees: Worktrees;
};

interface Spare {
  request: SpareRequest;
  /** Null if none was made. */
  made: Promise<{ origin: Origin; worktree: Worktree; cwd: string; port: number } | null>;
  /** Null takes the worktree away. */
  decide(use: Use<unknown> | null): void;
  /** What `use` returned, once the worktree is a task's. It rejects once the worktree has gone. */
  outcome: Promise<unknown>;
}

class Unwanted extends Error {}

const factsOf = ({ checkout, base, files, target, stack }: Origin): unknown[] => [
  checkout,
  base.head,
  files.tree,
  files.oversized,
  target,
  stack,
];

/**
 * Worktrees that are made, and set up, while their prompts are being typed. Nothing lists one, and it has no thread. It
 * becomes a task's only if that task would have got the very same files and script.
 */
export class Spares {
  /** By the page's key. */
  private readonly open = new Map<string, Spare>();
  private readonly leaving = new Set<Promise<unknown>>();
  private readonly cleared = new Set<string>();

  constructor(private readonly parts: Parts) {}

  /** It is safe to repeat. `label` names the folder. */
  prepare(key: string, request: SpareRequest, label: string): void {
    if (isDeepStrictEqual(this.open.get(key)?.request, request) || !this.parts.trusted()) return;
    this.drop(key);
    let decide: Spare['decide'] = () => {};
    const decision = new Promise<Use<unknown> | null>((resolve) => (decide = resolve));
    let outcome: Spare['outcome'] = Promise.resolve();
    const made: Spare['made'] = new Promise((resolve) => {
      outcome = this.make(request, label, resolve, decision);
      // Starting the task meets the same failure, and says so.
      outcome.catch((error: unknown) => {
        resolve(null);
        if (!(error instanceof Unwanted)) this.parts.log.info(`No worktree was made ahead: ${messageOf(error)}`);
      });
    });
    this.open.set(key, { request, made, decide, outcome });
  }

  drop(key: string): void {
    const spare = this.open.get(key);
    this.open.delete(key);
    if (spare) this.letGo(spare);
  }

  /** As `Worktrees.create`, with a port. Null if there is no spare that fits. */
  async adopt<T>(key: string, origin: Origin, label: string, use: Use<T>): Promise<T | null> {
    const { jobs, scripts, setUp, worktrees } = this.parts;
    const spare = this.open.get(key);
    this.open.delete(key);
    const made = await spare?.made;
    if (!spare || !made) return null;
    const fits = async (): Promise<boolean> => {
      if (!isDeepStrictEqual(factsOf(made.origin), factsOf(origin))) return false;
      const early = jobs.read('early', made.worktree.folder);
      const project = await scripts.projectOf(made.worktree, origin.checkout.root, made.cwd, made.port);
      return (
        (!early || early.script === setUp.approvedFor(project)?.script) && worktrees.refit(made.worktree, origin, label)
      );
    };
    if (await fits().catch(() => false)) {
      spare.decide(use);
      return spare.outcome as Promise<T>;
    }
    this.letGo(spare);
    return null;
  }

  /** The spares of windows that were killed. */
  left(): Worktree[] {
    const { registry, worktrees } = this.parts;
    return worktrees.abandoned().filter(({ folder }) => worktrees.spareOf(folder) && !registry.taskAt(folder));
  }

  /** Call it at each poll. One that cannot be removed is tried again by the next window. */
  clearUp(): void {
    const { log, ports, trusted, worktrees } = this.parts;
    for (const worktree of trusted() ? this.left() : []) {
      const { folder } = worktree;
      if (this.cleared.has(folder)) continue;
      this.cleared.add(folder);
      const clearing = this.windUp(worktree, worktrees.spareOf(folder) ?? folder)
        .then(() => Promise.all([worktrees.discard(worktree), ports.release(folder)]))
        .catch((error: unknown) => log.warn(`${folder} could not be removed: ${messageOf(error)}`));
      this.track(clearing);
    }
  }

  async dispose(): Promise<void> {
    for (const key of this.open.keys()) this.drop(key);
    await Promise.all(this.leaving);
  }

  private letGo(spare: Spare): void {
    spare.decide(null);
    this.track(spare.outcome);
  }

  private track(leaving: Promise<unknown>): void {
    const left: Promise<unknown> = leaving.catch(() => {}).then(() => this.leaving.delete(left));
    this.leaving.add(left);
  }

  private async make(
    request: SpareRequest,
    label: string,
    onMade: (made: Awaited<Spare['made']>) => void,
    decision: Promise<Use<unknown> | null>,
  ): Promise<unknown> {
    const { origins, ports, registry, worktrees } = this.parts;
    const origin = await origins.ofTask(request.cwd, request);
    const { root, repository } = origin.checkout;
    // These start on other tasks' work, which takes more than a set-up.
    if (origin.stack || registry.taskAt(root) || !mainCheckoutOf(repository)) throw new Unwanted();
    const hold: Use<unknown> = async (worktree, cwd, port) => {
      try {
        await this.beginSetUp(origin, worktree, cwd, port);
        onMade({ origin, worktree, cwd, port });
        // Until a snapshot is taken in a later second than the files were written, each one has to read them all.
        const isEarly = await Promise.race([decision.then(() => false), sleep(1000, true, { ref: false })]);
        if (isEarly) await worktrees.filesIn(worktree).catch(() => {});
        const use = await decision;
        if (!use) throw new Unwanted();
        return await use(worktree, cwd, port);
      } catch (error) {
        await this.windUp(worktree, root);
        throw error;
      }
    };
    const withPort = (worktree: Worktree, cwd: string): Promise<unknown> =>
      ports.forNew(worktree.folder, (port) => hold(worktree, cwd, port));
    return worktrees.create(origin, label, withPort, true);
  }

  /** A set-up that needs an answer, or the sandbox of a thread, is left to the task. */
  private async beginSetUp(origin: Origin, worktree: Worktree, cwd: string, port: number): Promise<void> {
    const { jobs, scripts, servers, setUp } = this.parts;
    const site = await scripts.siteOf({ ...newRecord('', worktree, origin), port }, cwd);
    const approved = setUp.approvedFor(site);
    // By the time that it is undone, a turn can have changed what such a clean-up runs.
    if (!approved || scripts.environment(site)?.cleanup.includes('CODEX_SOURCE_TREE_PATH')) return;
    const [unseen] = await Promise.all([unseenChanges(this.parts, site, approved.script), servers.for(null)]);
    if (unseen) return;
    await jobs.request({
      kind: 'early',
      threadId: worktree.folder,
      seconds: SETUP_SECONDS,
      stage: { type: 'waiting' },
      ...approved,
    });
  }

  /** Undoes the set-up, as removing a task does. Never rejects. */
  private async windUp(worktree: Worktree, root: string): Promise<void> {
    const { jobs, log, ports, processes, scriptRunner, scripts } = this.parts;
    const { folder } = worktree;
    const early = jobs.read('early', folder);
    if (!early) return;
    try {
      await jobs.cancel(folder, 'early');
      if (early.stage.type !== 'exited') await processes.end(folder, 'setup');
      const project = await scripts.projectOf(worktree, root, early.cwd, await ports.give(folder));
      const script = scripts.environment(project)?.cleanup;
      const run = {
        cwd: scriptFolders(project).cwd,
        output: new Output(),
        signal: AbortSignal.timeout(CLEANUP_SECONDS * 1000),
      };
      if (
        script &&
        early.stage.type !== 'waiting' &&
        scripts.mayRun(project, script) &&
        !script.includes('CODEX_SOURCE_TREE_PATH') &&
        (await exists(folder, 'folder'))
      )
        await scriptRunner.outside(project, 'cleanup', { ...run, script });
    } catch (error) {
      log.warn(`The set-up in ${folder} was not undone: ${messageOf(error)}`);
    }
    await processes.end(folder);
    await jobs.change(early, null).catch(() => {});
  }
}
