import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { exists } from '../../../base/disk/userPath';
import { Lanes } from '../../../base/lanes';
import { messageOf } from '../../../base/log';
import { processExists } from '../../../base/process/processExists';
import type { Confinement } from '../../../codex/threadConfig';
import { findCheckout } from '../../../git/checkout';
import { obstacleTo } from '../../../git/disk';
import type { Git } from '../../../git/git';
import {
  giveFiles,
  givenFiles,
  includedFiles,
  matchingFiles,
  recordGiven,
  stampOf,
} from '../../../git/removal/ignoredFiles';
import { deleteAll } from '../../../git/removal/remains';
import { gitFolderOf, type RemainingBranch, removeWorktree } from '../../../git/removal/removal';
import { checkFilters, shareKeys } from '../../../git/store/filters';
import { changedLargeFiles } from '../../../git/store/largeFiles';
import { nameFor } from '../../../git/store/store';
import { changedRepositories } from '../../../git/submodules';
import {
  branchFor,
  copyIndexFlags,
  fillWorktree,
  registerWorktree,
  startingCommit,
  vouchForFiles,
  type Worktree,
} from '../../../git/worktree';
import type { Snapshot } from '../../../model/forks/snapshot';
import { slugOf } from '../../../model/forks/task';
import type { ThreadSettings } from '../../../model/thread/thread';
import { taskHolding, usersCheckout } from '../../changes/lineage';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task, WorktreeIntent } from '../../storage/fileFormats';
import type { RecordStore } from '../../storage/recordStore';
import type { Origin } from './origins';
import { closedTemporaries, type Placement, parentFor } from './placement';
import { type Maker, restoreWorktree } from './restoration';

type Place = Pick<Worktree, 'folder' | 'repository'>;

/** Makes and removes the folders and branches of tasks. */
export class Worktrees {
  private readonly lanes = new Lanes();
  /** The folders that this window is making now, and the landing queues' worktrees, each with its source. */
  private readonly making = new Map<string, Origin['checkout']>();

  constructor(
    private readonly git: Git,
    private readonly snapshots: Snapshots,
    private readonly tasks: RecordStore<Task>,
    private readonly intents: RecordStore<WorktreeIntent>,
    private readonly options: Placement,
  ) {}

  /**
   * `use` gets the worktree and the thread's folder in it, and records the task. If anything fails, even `use`, nothing
   * is left behind. If the window ends first, what is left is among the `abandoned`.
   */
  async create<T>(
    origin: Origin,
    label: string,
    use: (worktree: Worktree, cwd: string) => Promise<T>,
    isSpare = false,
  ): Promise<T> {
    const { git } = this;
    const { repository, root } = origin.checkout;
    const name = `${slugOf(label)}-${randomBytes(3).toString('hex')}`;
    const folder = path.join(await parentFor(this.options, origin.checkout), name);
    const [commit, branch] = await Promise.all([
      startingCommit(git, root, origin.base.head),
      branchFor(git, root, name),
    ]);
    const worktree = { repository, folder, branch, commit };
    if (await exists(folder, 'folder')) return this.create(origin, label, use, isSpare);
    this.making.set(folder, origin.checkout);
    try {
      await this.intents.update(folder, () => ({ worktree, window: process.pid, ...(isSpare && { spareOf: root }) }));
      const made = await use(worktree, await this.build(origin, worktree));
      // The task is made. An intent that could not be removed is dropped when it is next found.
      await this.forgetIntent(worktree).catch(() => {});
      return made;
    } catch (error) {
      await deleteAll(folder);
      await this.discard(worktree).catch((second: unknown) => {
        throw new Error(`${messageOf(error)} The branch ${branch} may be left over: ${messageOf(second)}`);
      });
      throw error;
    } finally {
      this.making.delete(folder);
    }
  }

  /** The checkout that an unfinished worktree comes from, if it was made ahead of its prompt. */
  spareOf(folder: string): string | undefined {
    return this.intents.get(folder)?.spareOf;
  }

  /**
   * Names a spare worktree's branch, in place, and brings the ignored files that are new. False, with nothing changed, if
   * one that it was given has changed since. Its folder stays, as a set-up can have written that path into its files.
   */
  async refit(worktree: Worktree, { checkout: { root }, isCurrent }: Origin, label: string): Promise<boolean> {
    for (const [name, stamp] of (await givenFiles(await this.gitFolder(worktree))) ?? [])
      if ((await stampOf(root, name)) !== stamp) return false;
    const branch = worktree.branch.replace(
      path.basename(worktree.folder),
      (name) => `${slugOf(label)}${name.slice(-7)}`,
    );
    const renaming = ['branch', '--move', worktree.branch, branch];
    await this.lanes.run(worktree.repository, () => this.git.bytes(renaming, { cwd: root }));
    worktree.branch = branch;
    await Promise.all([
      this.intents.update(worktree.folder, (intent) => intent && { ...intent, worktree }),
      this.giveIgnored(worktree, root, isCurrent),
    ]);
    return true;
  }

  /** For a folder in one of our worktrees, finished or not, the user's checkout that it comes from. */
  async checkoutBehind(folder: string): Promise<string | null> {
    const source = this.making.get(folder);
    if (source) return usersCheckout(this.tasks, source.root, source.repository);
    this.tasks.refresh();
    const task = taskHolding(this.tasks, folder);
    return task && usersCheckout(this.tasks, task.sourceRoot, task.worktree.repository);
  }

  /** The detached worktree of a repository's landing queue, which is made unless `known` is still one. */
  async forQueue(root: string, known: string | undefined): Promise<{ folder: string; isNew: boolean }> {
    const { git } = this;
    const checkout = await findCheckout(git, root);
    const { repository } = checkout;
    const folder =
      known ?? path.join(await parentFor(this.options, checkout), `landing-${nameFor(repository).slice(0, 6)}`);
    this.making.set(folder, checkout);
    const own = await gitFolderOf({ repository, folder });
    if (own && (await exists(path.join(folder, '.git'), 'file'))) {
      // Only the queue's holder runs Git there, so a lock is that of one which was killed.
      for (const lock of ['index.lock', 'HEAD.lock']) await fs.rm(path.join(own, lock), { force: true });
      return { folder, isNew: false };
    }
    await this.removeQueue({ repository, folder });
    await fs.mkdir(path.dirname(folder), { recursive: true, mode: 0o700 });
    const adding = ['worktree', 'add', '--detach', '--no-checkout', folder, checkout.head ?? 'HEAD'];
    await this.lanes.run(repository, () => git.bytes(adding, { cwd: root }));
    await shareKeys(git, root, folder);
    return { folder, isNew: true };
  }

  /** Whether a queue's worktree is no longer worth its space, as the records were last read. */
  isQueueUnused(repository: string, usedAt: number): boolean {
    const isOld = Date.now() - usedAt > this.options.settings().snapshotDays * 86_400_000;
    return isOld || !this.tasks.values().some(({ worktree }) => worktree.repository === repository);
  }

  async removeQueue(worktree: Place): Promise<void> {
    for (const left of [worktree.folder, await gitFolderOf(worktree)]) if (left) await deleteAll(left);
  }

  /** Gives a worktree in which nobody works today's copies of the ignored files that a task would get. */
  async refreshIgnored(worktree: Place, checkout: string): Promise<void> {
    const own = await this.gitFolder(worktree);
    const same: [string, string][] = [];
    for (const [name, stamp] of (await givenFiles(own)) ?? []) {
      const stamps = [await stampOf(checkout, name), await stampOf(worktree.folder, name)];
      if (stamps.every((each) => each === stamp)) same.push([name, stamp]);
      else if (!(await obstacleTo(worktree.folder, name))) await deleteAll(path.join(worktree.folder, name));
    }
    await recordGiven(own, same);
    await this.giveIgnored(worktree, checkout);
  }

  /** The files of a worktree in which nothing has run yet, without reading them. */
  async untouchedFiles({ files }: Origin, { folder, commit }: Worktree): Promise<Snapshot> {
    await vouchForFiles(this.git, this.snapshots.store(files.store), folder);
    return { ...files, root: folder, head: commit, nested: [], approximate: false, at: Date.now() };
  }

  /** Its files now. `oversized` and `nested` name only what has changed since it was made. */
  async filesIn(worktree: Worktree): Promise<Snapshot> {
    const files = await this.snapshots.take(worktree.folder);
    const oversized = await changedLargeFiles(worktree.folder, files.oversized);
    return { ...files, oversized, nested: await changedRepositories(this.git, worktree, files.nested) };
  }

  async remove(worktree: Worktree): Promise<RemainingBranch[]> {
    const kept = await this.lanes.run(worktree.repository, () => removeWorktree(this.git, worktree));
    await this.snapshots.store(nameFor(worktree.repository)).forgetIndex(worktree.folder);
    return kept;
  }

  /** The ignored files that it was given, with their stamps. For one from an earlier release, those that it would be given. */
  async givenTo({ worktree, sourceRoot }: Task): Promise<Map<string, string>> {
    const { git } = this;
    const given = await givenFiles(await this.gitFolder(worktree));
    if (given) return given;
    const checkout = await usersCheckout(this.tasks, sourceRoot, worktree.repository);
    const names = [
      ...(await includedFiles(git, checkout, worktree.folder)),
      ...(await matchingFiles(git, worktree.folder, this.options.settings().copyToWorktrees)),
    ];
    return new Map(names.map((name) => [name, '']));
  }

  /** As `restoreWorktree`. */
  restore(task: Task, last: NonNullable<Task['last']>, use: (branch: string) => Promise<unknown>): Promise<string[]> {
    const { git, snapshots, tasks } = this;
    const maker: Maker = {
      inLane: (work) => this.lanes.run(task.worktree.repository, work),
      remove: (worktree) => this.remove(worktree),
      giveIgnored: (source) => this.giveIgnored(task.worktree, source),
      gitFolder: () => this.gitFolder(task.worktree),
    };
    return restoreWorktree({ git, snapshots, tasks, maker }, task, last, use);
  }

  /** The worktrees that a window began, and that no window is making any more. `by` is that window's process. */
  abandoned(by?: number): Worktree[] {
    this.intents.refresh();
    const inHand = ({ window, worktree }: WorktreeIntent): boolean =>
      window === process.pid ? this.making.has(worktree.folder) : processExists(window);
    return this.intents
      .values()
      .flatMap((intent) => (inHand(intent) || (by ?? intent.window) !== intent.window ? [] : intent.worktree));
  }

  /** Removes a worktree that was not finished, however far it got. */
  async discard(worktree: Worktree): Promise<RemainingBranch[]> {
    const kept = (await exists(worktree.repository, 'folder')) ? await this.remove(worktree) : [];
    await deleteAll(worktree.folder);
    await this.forgetIntent(worktree);
    return kept;
  }

  async forgetIntent({ folder }: Worktree): Promise<void> {
    await this.intents.update(folder, () => null);
  }

  /** The source's settings, moved to a worktree, with no way left to write to the source's files. */
  async confine(settings: ThreadSettings, cwd: string, sourceRoot: string): Promise<ThreadSettings> {
    const { sandbox } = settings;
    if (sandbox?.mode !== 'workspace-write') return { ...settings, cwd };
    const closed = await this.closedTemporaries(cwd, sourceRoot);
    const excludeSlashTmp = sandbox.excludeSlashTmp || closed.excludeSlashTmp;
    const excludeTmpdirEnvVar = sandbox.excludeTmpdirEnvVar || closed.excludeTmpdirEnvVar;
    return { ...settings, cwd, sandbox: { ...sandbox, writableRoots: [], excludeSlashTmp, excludeTmpdirEnvVar } };
  }

  closedTemporaries(cwd: string, sourceRoot: string): Promise<Confinement> {
    return closedTemporaries(this.options.env, cwd, sourceRoot);
  }

  /** Resolves to the thread's folder in the worktree. */
  private async build(
    { checkout: { root, subfolder }, files, isCurrent }: Origin,
    worktree: Worktree,
  ): Promise<string> {
    const { git } = this;
    const { repository, folder } = worktree;
    await fs.mkdir(path.dirname(folder), { recursive: true, mode: 0o700 });
    await fs.mkdir(folder);
    await this.lanes.run(repository, () => registerWorktree(git, worktree));
    await shareKeys(git, root, folder);
    await fillWorktree(git, this.snapshots.store(files.store), worktree, files);
    await copyIndexFlags(git, root, folder);
    await checkFilters(git, root, folder);
    await this.giveIgnored(worktree, root, isCurrent);
    if (await obstacleTo(folder, subfolder)) throw new Error(`At that turn, ${subfolder} was not a folder.`);
    const cwd = path.resolve(folder, subfolder);
    await fs.mkdir(cwd, { recursive: true });
    return cwd;
  }

  /** Copies the ignored files that the repository and the settings name, unless the worktree has them. Today's files of a task include its own. */
  private async giveIgnored(worktree: Place, source: string, isCurrent = false): Promise<void> {
    const { git } = this;
    const { folder, repository } = worktree;
    const checkout = await usersCheckout(this.tasks, source, repository);
    await giveFiles(folder, await this.gitFolder(worktree), [
      [source, isCurrent && source !== checkout ? await includedFiles(git, checkout, folder, source) : []],
      [checkout, await includedFiles(git, checkout, folder)],
      [source, await matchingFiles(git, source, this.options.settings().copyToWorktrees)],
    ]);
  }

  private async gitFolder(worktree: Place): Promise<string> {
    const own = await gitFolderOf(worktree);
    if (!own) throw new Error(`${worktree.folder} is no longer a Git worktree.`);
    return own;
  }
}
