import { type Log, messageOf } from '../../../base/log';
import { ExecError, type ExecResult, ExecRun } from '../../../codex/exec/execRun';
import type { ExecFork } from '../../../codex/exec/forkArguments';
import type { CodexRunner } from '../../../codex/runner';
import { classifyFailure } from '../../../model/thread/failure';
import type { RolloutHome } from '../../../rollouts/rolloutHome';
import type { FolderGuard } from '../../changes/folderGuard';
import { EphemeralHistory } from '../../live/ephemeralHistory';
import { missingProvider } from '../../live/missingProvider';
import type { Routes } from '../../live/routes';
import type { Servers } from '../../live/servers/servers';
import type { Sessions } from '../../live/sessions';
import type { Writers } from '../../live/writers';
import type { Catalog } from '../../status/catalog';
import type { Ports } from '../../tasks/app/ports';
import { type HeadlessRequest, planFork } from './headlessRequest';

interface Parts {
  catalog: Catalog;
  guard: FolderGuard;
  home: RolloutHome;
  log: Log;
  ports: Ports;
  routes: Routes;
  runner: CodexRunner;
  servers: Servers;
  sessions: Sessions;
  writers: Writers;
}

export interface HeadlessControl {
  signal?: AbortSignal;
  /** Called as soon as the fork has an id and can be shown. */
  onStart?(threadId: string, notice?: string): void;
}

export interface HeadlessResult extends ExecResult {
  /** Set when the fork is not quite what was asked for. */
  notice?: string;
}

/** `codex exec fork` can only copy a whole thread. */
const MID_TURN =
  'The source was in the middle of a turn. The fork has that turn as far as it had got, as an interrupted one.';

/** Forks that `codex exec fork` runs to their end, with nobody to steer or approve. */
export class HeadlessRuns {
  /** Each run with its end. */
  private readonly runs = new Map<ExecRun, Promise<unknown>>();

  constructor(private readonly parts: Parts) {}

  async fork(request: HeadlessRequest, { signal, onStart }: HeadlessControl = {}): Promise<HeadlessResult> {
    const { catalog, guard, log, routes, runner, servers, sessions } = this.parts;
    const fork = await planFork(request, await catalog.require(request.threadId), routes);
    const notice = (await catalog.lastTurn(fork.sourceThreadId))?.status === 'running' ? MID_TURN : undefined;
    const surroundings = await this.parts.ports.surroundings(fork.settings.cwd);
    // An ephemeral fork never has a file by which another window could see it, so the note lasts for the whole run.
    const leave = await guard.admit(fork.sourceThreadId, fork.settings.cwd ?? undefined);
    const run = new ExecRun(runner, log, { ...fork, surroundings });
    const cancel = (): void => run.cancel();
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    run.onDidStart.on((threadId) => sessions.headless.add(threadId));
    const running = run.run(request.timeoutMs).catch(async (error: unknown) => {
      const cause = await missingProvider(servers, fork.sourceThreadId, fork.settings, error);
      // It stays an ExecError, whose code a program may go by.
      throw cause && error instanceof ExecError ? Object.assign(error, { message: cause.message, cause }) : error;
    });
    const result = fork.ephemeral ? this.holdInMemory(run, fork, running) : running.finally(() => this.catchUp(run));
    run.onDidStart.on((threadId) => onStart?.(threadId, notice));
    this.runs.set(run, Promise.allSettled([result]));
    const ended = await result.finally(leave).finally(() => {
      this.runs.delete(run);
      sessions.headless.delete(run.threadId ?? '');
      signal?.removeEventListener('abort', cancel);
    });
    return notice ? { ...ended, notice } : ended;
  }

  /** Resolves when the run has ended. Null when this window is not running that thread. */
  cancel(threadId: string): Promise<unknown> | null {
    const [run, ended = null] = [...this.runs].find(([each]) => each.threadId === threadId) ?? [];
    run?.cancel();
    return ended;
  }

  async dispose(): Promise<void> {
    for (const run of this.runs.keys()) run.cancel();
    await Promise.all(this.runs.values());
  }

  /** Any other fork is followed through its rollout, which has the diffs and turn ids that the events lack. */
  private async holdInMemory(run: ExecRun, fork: ExecFork, running: Promise<ExecResult>): Promise<ExecResult> {
    const { catalog, sessions } = this.parts;
    const history = new EphemeralHistory(fork, catalog.title(fork.sourceThreadId));
    run.onItem.on((item) => history.put(item));
    run.onDidStart.on((threadId) => {
      sessions.ephemeral.set(threadId, history);
      history.onDidChange.on(() => catalog.onDidChange.fireSoon([threadId]));
    });
    try {
      const result = await running;
      history.end('completed');
      return result;
    } catch (error) {
      if (error instanceof ExecError && error.code === 'cancelled') history.end('interrupted');
      else history.end('failed', run.failure ?? classifyFailure(messageOf(error), null));
      throw error;
    }
  }

  /** So that the caller finds the fork as it ended, without waiting for the file watcher. */
  private async catchUp({ threadId }: ExecRun): Promise<void> {
    if (threadId) await Promise.all([this.parts.home.lookup(threadId), this.parts.writers.check([threadId])]);
  }
}
