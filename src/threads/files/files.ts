import path from 'node:path';
import { type Log, messageOf } from '../../base/log';
import { Git } from '../../git/git';
import type { LiveOptions } from '../live/live';
import type { Sessions } from '../live/sessions';
import type { Outbox } from '../messages/outbox';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import { REWINDS, TURN_FILES, WORKTREE_FORK, WORKTREE_INTENT } from '../storage/fileFormats';
import { RecordStore } from '../storage/recordStore';
import { type Changes, changes } from './changes';
import { type Commit, commit } from './commit';
import type { FileRecords } from './fileRecords';
import { FolderGuard } from './folderGuard';
import { Forecast } from './forecast';
import { Inspections } from './inspections';
import { type Keep, keep } from './keep';
import { KeepStates } from './keepStates';
import { type Origins, origins } from './origins';
import { limitsOf, prune, tidy } from './pruning';
import { withRewindConflicts } from './rewindConflicts';
import { Rewinds } from './rewinds';
import { RunningCommits } from './runningCommits';
import { Saves } from './saves';
import { DEFAULT_FORK_SETTINGS, type ForkSettings } from './settings';
import { SnapshotRecorder } from './snapshotRecorder';
import { Snapshots } from './snapshots';
import { TaskProcesses } from './taskProcesses';
import { TurnSaves } from './turnSaves';
import { type Update, update } from './update';
import { type WorktreeForks, worktreeForks } from './worktreeForks';
import { Worktrees } from './worktrees';

/** Pruning waits until the window has settled. */
const PRUNE_DELAY_MS = 120_000;

export interface FileOptions extends Omit<LiveOptions, 'recordSettings'> {
  forkSettings?(): ForkSettings;
}

/** The files of turns and forks: what they changed, and keeping, committing, updating or removing that. */
export interface Files extends Changes, Commit, Keep, Update, WorktreeForks, Pick<Origins, 'branches'> {
  keepStates: KeepStates;
  forecast: Forecast;
  rewinds: Pick<Rewinds, 'onDidChange' | 'stateOf' | 'unfinished'>;
  saves: Pick<Saves, 'expect' | 'note' | 'setUnsaved' | 'unsaved' | 'unsavedIn'>;
}

/** What `createFiles` makes. */
export interface FileSide {
  files: Files;
  git: Git;
  origins: Origins;
  inspections: Inspections;
  records: FileRecords;
  rewinds: Rewinds;
  saves: Saves;
  snapshots: Snapshots;
  takesSnapshots(): boolean;
  recorder: SnapshotRecorder;
  worktrees: Worktrees;
  forks: WorktreeForks;
  guard: FolderGuard;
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
    forks: new RecordStore(storage, WORKTREE_FORK, warn),
    rewinds: new RecordStore(storage, REWINDS, warn),
  };
  const privateFolders = [storage, options.home];
  const snapshots = new Snapshots(git, path.join(storage, 'snapshots'), privateFolders);
  const saves = new Saves(storage, warn, new TurnSaves(records.turns, snapshots, privateFolders));
  const base = {
    ...below,
    git,
    records,
    saves,
    snapshots,
    takesSnapshots: (): boolean => settings().snapshots && trusted(),
  };
  const recorder = new SnapshotRecorder(base);
  const intents = new RecordStore(storage, WORKTREE_INTENT, warn);
  const worktrees = new Worktrees(git, snapshots, records.forks, intents, { ...options, settings });
  const guard = new FolderGuard(path.join(storage, 'folder-locks'), below.catalog, below.outbox);
  const forks = worktreeForks({ ...base, worktrees, guard });
  const inspections = new Inspections({ ...base, forks });
  const forecast = new Forecast({ ...base, forks, inspections });
  const rewinds = new Rewinds({ ...base, guard });
  const processes = new TaskProcesses(storage, log);
  const commits = new RunningCommits({ ...base, processes }, options.role ? null : warn);
  const parts = {
    ...base,
    processes,
    commits,
    recorder,
    worktrees,
    guard,
    forks,
    inspections,
    rewinds,
    origins: origins({ ...base, recorder }),
  };
  const keeping = keep(parts);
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
      ...forks,
      ...changes(parts),
      ...keeping,
      ...withRewindConflicts(parts, keeping),
      ...update(parts),
      ...commit(parts),
      branches: parts.origins.branches,
      keepStates: new KeepStates(parts),
      forecast,
      rewinds,
      saves,
    },
    prune: (now) => prune(parts, settings().snapshotDays, now),
    snapshotSpace: async () => ({ bytes: await snapshots.size(), limit: limitsOf(settings()).limit }),
    async closeFiles() {
      clearInterval(pruning);
      await commits.close();
      git.dispose();
      await Promise.all([recorder.drained(), inspections.drained(), forecast.drained()]);
      await Promise.all([...Object.values(records), intents, processes, saves].map((store) => store.dispose()));
    },
  };
}
