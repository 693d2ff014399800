import path from 'node:path';
import { type Log, messageOf } from '../../base/log';
import { Git } from '../../git/git';
import { FolderGuard } from '../changes/folderGuard';
import { type Keep, keep } from '../changes/keep';
import { Operations } from '../changes/operations';
import { withRewindConflicts } from '../changes/rewindConflicts';
import { Rewinds } from '../changes/rewinds';
import type { LiveOptions } from '../live/live';
import type { Sessions } from '../live/sessions';
import type { Outbox } from '../messages/outbox';
import type { FileRecords } from '../snapshots/fileRecords';
import { limitsOf, prune, tidy } from '../snapshots/pruning';
import { Saves } from '../snapshots/saves';
import { DEFAULT_FORK_SETTINGS, type ForkSettings } from '../snapshots/settings';
import { SnapshotRecorder } from '../snapshots/snapshotRecorder';
import { Snapshots } from '../snapshots/snapshots';
import { TurnSaves } from '../snapshots/turnSaves';
import { WrittenLog } from '../snapshots/writtenLog';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import { TASK, TURN_FILES, WORKTREE_INTENT } from '../storage/fileFormats';
import { OPERATIONS } from '../storage/operationFormat';
import { HOSTING, TASK_PULL } from '../storage/pullFormat';
import { RecordStore } from '../storage/recordStore';
import { SEEN_FILES } from '../storage/seenFormat';
import { FORMER_WORKTREES } from '../storage/writtenFormat';
import { Ports } from './app/ports';
import { type Commit, commit } from './branch/commit';
import { RunningCommits } from './branch/runningCommits';
import { type Update, update } from './branch/update';
import { type UpdateConflicts, withUpdateConflicts } from './branch/updateConflicts';
import { type Upstream, upstream } from './branch/upstream';
import { type Changes, changes } from './changes';
import { createRegistry, type Registry } from './registry';
import { Forecast } from './state/forecast';
import { Inspections } from './state/inspections';
import { KeepStates } from './state/keepStates';
import { Standings } from './state/standings';
import { type Origins, origins } from './worktrees/origins';
import { TaskProcesses } from './worktrees/taskProcesses';
import { Worktrees } from './worktrees/worktrees';

/** Pruning waits until the window has settled. */
const PRUNE_DELAY_MS = 120_000;

export interface FileOptions extends Omit<LiveOptions, 'recordSettings'> {
  forkSettings?(): ForkSettings;
}

/** The files of turns and forks: what they changed, and keeping, committing, updating or removing that. */
export interface Files
  extends Changes,
    Commit,
    Keep,
    Update,
    UpdateConflicts,
    Upstream,
    Registry,
    Pick<Origins, 'branches'> {
  keepStates: KeepStates;
  forecast: Forecast;
  operations: Pick<Operations, 'of'>;
  standings: Pick<Standings, 'of' | 'targetOf'>;
  rewinds: Pick<Rewinds, 'onDidChange' | 'stateOf' | 'unfinished'>;
  saves: Pick<Saves, 'expect' | 'note' | 'setUnsaved' | 'unsaved' | 'unsavedIn'>;
}

/** What `createFiles` makes. */
export interface FileSide {
  files: Files;
  git: Git;
  operations: Operations;
  origins: Origins;
  standings: Standings;
  inspections: Inspections;
  records: FileRecords;
  rewinds: Rewinds;
  saves: Saves;
  snapshots: Snapshots;
  takesSnapshots(): boolean;
  recorder: SnapshotRecorder;
  written: WrittenLog;
  worktrees: Worktrees;
  registry: Registry;
  guard: FolderGuard;
  ports: Ports;
  processes: TaskProcesses;
  commits: RunningCommits;
  prune(now: number): Promise<void>;
  snapshotSpace(): Promise<{ bytes: number; limit: number }>;
  closeFiles(): Promise<void>;
}

export function createFiles(
  options: FileOptions,
  below: { catalog: Catalog; log: Log; outbox: Outbox; sessions: Sessions; transcripts: Transcripts },
): FileSide {
  const { storage, warn, log, trusted, forkSettings: settings = (): ForkSettings => DEFAULT_FORK_SETTINGS } = options;
  const git: Git = new Git(options, (folder) => worktrees.checkoutBehind(folder));
  const records = {
    turns: new RecordStore(storage, TURN_FILES, warn),
    tasks: new RecordStore(storage, TASK, warn),
    operations: new RecordStore(storage, OPERATIONS, warn),
    seen: new RecordStore(storage, SEEN_FILES, warn),
    pulls: new RecordStore(storage, TASK_PULL, warn),
    hosting: new RecordStore(storage, HOSTING, warn),
    former: new RecordStore(storage, FORMER_WORKTREES, warn),
  };
  const operations = new Operations(records);
  const privateFolders = [storage, options.home];
  const snapshots = new Snapshots(git, path.join(storage, 'snapshots'), privateFolders);
  const saves = new Saves(storage, warn, new TurnSaves(records.turns, snapshots, privateFolders));
  const base = {
    ...below,
    git,
    operations,
    standings: new Standings({ git, operations, records, snapshots }),
    records,
    saves,
    snapshots,
    takesSnapshots: (): boolean => settings().snapshots && trusted(),
  };
  const recorder = new SnapshotRecorder(base);
  const intents = new RecordStore(storage, WORKTREE_INTENT, warn);
  const worktrees = new Worktrees(git, snapshots, records.tasks, intents, { ...options, settings });
  const guard = new FolderGuard(path.join(storage, 'folder-locks'), below.catalog, below.outbox);
  const registry = createRegistry({ ...base, worktrees, guard });
  const inspections = new Inspections({ ...base, registry });
  const forecast = new Forecast({ ...base, registry, inspections });
  const rewinds = new Rewinds({ ...base, guard });
  const processes = new TaskProcesses(storage, log);
  const ports = new Ports(storage, records.tasks, log);
  const commits = new RunningCommits({ ...base, processes }, options.role ? null : warn);
  const parts = {
    ...base,
    ports,
    processes,
    commits,
    recorder,
    written: new WrittenLog({ ...base, recorder }, storage),
    worktrees,
    guard,
    registry,
    homeOf: registry.homeOf,
    inspections,
    rewinds,
    origins: origins({ ...base, recorder }),
  };
  const keeping = keep(parts);
  const updating = update(parts);
  const resolving = withUpdateConflicts(parts, keeping, updating);
  const pruning = setInterval(async () => {
    try {
      await saves.prune();
      if (trusted()) await tidy(parts, limitsOf(settings()), !options.role);
    } catch (error) {
      log.warn(`Snapshots were not pruned: ${messageOf(error)}`);
    }
  }, PRUNE_DELAY_MS).unref();
  return {
    ...parts,
    files: {
      ...registry,
      ...changes(parts),
      ...keeping,
      ...resolving,
      ...withRewindConflicts(parts, resolving),
      ...updating,
      ...upstream(parts),
      ...commit(parts),
      branches: parts.origins.branches,
      keepStates: new KeepStates(parts),
      forecast,
      operations,
      standings: base.standings,
      rewinds,
      saves,
    },
    prune: (now) => prune(parts, settings().snapshotDays, now),
    snapshotSpace: async () => ({ bytes: await snapshots.size(), limit: limitsOf(settings()).limit }),
    async closeFiles() {
      clearInterval(pruning);
      await Promise.all([commits.close(), parts.written.dispose()]);
      git.dispose();
      await Promise.all([recorder.drained(), inspections.close(), forecast.drained()]);
      await Promise.all([...Object.values(records), intents, ports, processes, saves].map((store) => store.dispose()));
    },
  };
}
