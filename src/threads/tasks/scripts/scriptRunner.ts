import type { Log } from '../../../base/log';
import { runIsolated, runSandboxed, type SandboxedCommand } from '../../../codex/appServer/sandboxedCommand';
import type { CodexRunner } from '../../../codex/runner';
import type { Network, Unseen } from '../../../model/forks/job';
import type { Sandbox, ThreadSettings } from '../../../model/thread/thread';
import type { Catalog } from '../../status/catalog';
import type { TaskProcesses } from '../worktrees/taskProcesses';
import type { Worktrees } from '../worktrees/worktrees';
import type { Project, ProjectScripts, Site } from './projectScripts';
import { type Output, runScript } from './script';
import { shellHere } from './shell';
import { foreignSince, unseenChanges } from './unseenChanges';

const IN_SANDBOX = 'The worktree has changes that Codex may have written, so this runs in the sandbox.\n';
const OWN_FOLDER: Sandbox = {
  mode: 'workspace-write',
  writableRoots: [],
  networkAccess: false,
  excludeSlashTmp: false,
  excludeTmpdirEnvVar: false,
};

type Parts = Parameters<typeof unseenChanges>[0] & {
  catalog: Catalog;
  log: Log;
  processes: TaskProcesses;
  runner: CodexRunner;
  scripts: ProjectScripts;
  worktrees: Worktrees;
};

export interface ScriptRun {
  script: string;
  cwd: string;
  output: Output;
  signal: AbortSignal;
}

/** Runs a repository's scripts in a worktree. A model's code leaves the sandbox only with the user's consent to that code. */
export class ScriptRunner {
  constructor(
    private readonly parts: Parts,
    private readonly options: { clientVersion: string; env: NodeJS.ProcessEnv; storage: string },
  ) {}

  /** The changes that the user must see before this script runs outside the sandbox. Null if there are none. */
  async unseen(site: Site, script: string): Promise<Unseen | null> {
    const { catalog, scripts } = this.parts;
    // The user lets this thread run anything already.
    const isFree = (await catalog.settings(site.task.threadId)).sandbox?.mode === 'danger-full-access';
    if (isFree && !foreignSince(this.parts, site.task)) return null;
    const unseen = await unseenChanges(this.parts, site, script);
    return unseen && !scripts.answerTo(site, unseen.key) ? unseen : null;
  }

  /** The thread's own access, with no way to write to another checkout. `mustWrite` opens a read-only one's worktree. */
  async accessOf({ task }: Site, cwd: string, mustWrite = false): Promise<ThreadSettings> {
    const { catalog, worktrees } = this.parts;
    const own = await catalog.settings(task.threadId);
    const isOpened = mustWrite && (own.sandbox?.mode ?? 'read-only') === 'read-only';
    return worktrees.confine(isOpened ? { ...own, sandbox: OWN_FOLDER } : own, cwd, task.sourceRoot);
  }

  /** Returns the exit code. What the script leaves running ends with it. */
  inSandbox(project: Project, access: ThreadSettings, run: ScriptRun): Promise<number> {
    const { log, runner } = this.parts;
    return runSandboxed(runner, log, this.options.clientVersion, this.commandFor(project, access, run));
  }

  /**
   * As `inSandbox`, with the network that the project's checks have and no sight of our records. `onStart` is told what
   * the check got, which `refusalOf` needs.
   */
  check(
    project: Project,
    access: ThreadSettings,
    run: ScriptRun,
    onStart: (got: { sandboxed: boolean; network: Network }) => Promise<unknown>,
  ): Promise<number> {
    const { log, runner, scripts } = this.parts;
    return runIsolated(runner, log, this.options.clientVersion, {
      ...this.commandFor(project, access, run),
      online: scripts.checksAreOnline(project),
      hidden: this.options.storage,
      onStart: (network) => onStart({ sandboxed: access.sandbox?.mode !== 'danger-full-access', network }),
    });
  }

  /** Runs a script whose text the user has approved: outside the sandbox, unless there are `unseen` changes. */
  async approved(
    site: Site,
    purpose: 'setup' | 'cleanup' | 'app',
    unseen: Unseen | null,
    run: ScriptRun,
  ): Promise<number> {
    if (!unseen) return this.outside(site, purpose, run);
    run.output.add('note', Buffer.from(IN_SANDBOX));
    return this.inSandbox(site, await this.accessOf(site, run.cwd, true), run);
  }

  /** Only for an approved script, in a worktree that has nothing which a model may have written. */
  outside(project: Project, purpose: 'setup' | 'cleanup' | 'app', run: ScriptRun): Promise<number> {
    const { script, cwd, output, signal } = run;
    return this.parts.processes.supervise(project.folder, purpose, signal, ({ env, started }) =>
      runScript(script, {
        cwd,
        env: { ...this.options.env, ...project.env, ...env },
        output,
        started,
        keepsInput: purpose === 'app',
      }),
    );
  }

  private commandFor({ env }: Project, access: ThreadSettings, run: ScriptRun): SandboxedCommand {
    const { script, cwd, output, signal } = run;
    return { argv: shellHere(script, this.options.env), cwd, env, access, signal, onOutput: output.add };
  }
}
