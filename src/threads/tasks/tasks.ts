import { Signal } from '../../base/signal';
import { isActive } from '../../model/forks/job';
import type { Live } from '../live/live';
import type { Gate } from '../messages/gate';
import type { Outbox } from '../messages/outbox';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import { AppServers } from './app/appServers';
import { appWork } from './app/apps';
import type { FileOptions, FileSide } from './files';
import { Checks, checkWork } from './jobs/checks';
import { earlyWork } from './jobs/earlySetUp';
import { JobRunner } from './jobs/jobRunner';
import { Jobs } from './jobs/jobs';
import { type SetUp, setUp, setUpWork } from './jobs/setUp';
import type { RecordedSettings, SettingsSource } from './recordedSettings';
import { Drops } from './review/drops';
import { withDropNote } from './review/dropTelling';
import { Seen } from './review/seen';
import { ProjectScripts } from './scripts/projectScripts';
import { ScriptRunner } from './scripts/scriptRunner';
import { Spares } from './spares';
import { type LandingOf, TaskViews } from './state/taskViews';
import { type Tidying, tidying } from './tidying';

export type TaskOptions = FileOptions & SettingsSource;

/** What `createTasks` makes. */
export interface TaskSide {
  drops: Drops;
  appServers: AppServers;
  gate: Gate;
  jobs: Jobs;
  scripts: ProjectScripts;
  scriptRunner: ScriptRunner;
  seen: Seen;
  setUp: SetUp;
  spares: Spares;
  checks: Checks;
  jobRunner: JobRunner;
  tidying: Tidying;
  taskViews: TaskViews;
  closeTasks(): Promise<void>;
}

export function createTasks(
  options: TaskOptions,
  below: Live &
    FileSide & {
      catalog: Catalog;
      outbox: Outbox;
      settings: RecordedSettings;
      transcripts: Transcripts;
      landingOf: LandingOf;
    },
): TaskSide {
  const { guard, recorder, records } = below;
  const jobs = new Jobs(options.storage, options.workspace, options.warn);
  const scripts = new ProjectScripts(below, options);
  const scriptRunner = new ScriptRunner({ ...below, jobs, scripts }, options);
  const appServers = new AppServers({ ...below, jobs });
  const parts = { ...below, appServers, jobs, scripts, scriptRunner, trusted: options.trusted };
  const seen = new Seen(below);
  const checks = new Checks(parts);
  const jobRunner = new JobRunner(parts, {
    setup: setUpWork(parts),
    early: earlyWork(parts),
    check: checkWork(parts),
    app: appWork(parts),
  });
  const settingUp = setUp(parts);
  const onSetupChange = new Signal<string>();
  jobs.onDidMove.on(({ kind, threadId }) => kind === 'setup' && onSetupChange.fire(threadId));
  // A check's result or an app's output lasts as long as its worktree's record.
  records.tasks.onDidChange.on(({ threadId, worktree }) => {
    if (records.tasks.get(threadId)) return;
    // A window prunes also when it follows no jobs.
    for (const job of [jobs.read('check', threadId), jobs.read('app', threadId), jobs.read('early', worktree.folder)])
      if (job) jobs.change(job, null).catch(() => {});
  });

  return {
    appServers,
    jobs,
    scripts,
    scriptRunner,
    seen,
    drops: new Drops({ ...below, seen }),
    checks,
    jobRunner,
    setUp: settingUp,
    spares: new Spares({ ...parts, setUp: settingUp }),
    tidying: tidying(parts),
    taskViews: new TaskViews(parts),
    gate: {
      onSetupChange,
      snapshot: (threadId) => recorder.beforeTurn(threadId),
      admit: (threadId) => guard.admit(threadId).finally(() => jobs.read('setup', threadId)),
      noted: (message) => withDropNote(below, message),
      isRewound: (threadId, turnId) => below.rewinds.hasDropped(threadId, turnId),
      setup(threadId) {
        const job = jobs.of('setup', threadId);
        return job && { workspace: job.workspace, stuck: !isActive(job) };
      },
    },
    async closeTasks() {
      await Promise.all([jobRunner.dispose(), appServers.dispose(), checks.drained(), seen.drained()]);
      await Promise.all([jobs.dispose(), scripts.dispose(), below.settings.dispose()]);
    },
  };
}
