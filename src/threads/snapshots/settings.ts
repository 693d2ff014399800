export interface ForkSettings {
  snapshots: boolean;
  snapshotDays: number;
  /** The limit for the snapshots of all repositories together. */
  snapshotMegabytes: number;
  /** Empty for the default. */
  worktreeFolder: string;
  /** Globs of ignored files. */
  copyToWorktrees: string[];
}

export const DEFAULT_FORK_SETTINGS: ForkSettings = {
  snapshots: true,
  snapshotDays: 30,
  snapshotMegabytes: 2000,
  worktreeFolder: '',
  copyToWorktrees: [],
};
