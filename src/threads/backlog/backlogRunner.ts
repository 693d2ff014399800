import { isLocked, takeLock } from '../../base/disk/lock';
import { messageOf } from '../../base/log';
import { processExists } from '../../base/process/processExists';
import { Throttle } from '../../base/throttle';
import { isOpen } from '../../model/backlog/entry';
import { lockFor } from '../landing/targetMove';
import type { Keepers } from '../live/keepers/keepers';
import type { OwnServerOptions, OwnServers } from '../live/servers/ownServers';
import type { Plans } from '../status/plans';
import type { TaskViews } from '../tasks/state/taskViews';
import { type BacklogParts, BacklogRun, type Outlook } from './backlogRun';

const GATHER_MS = 50;
/** A backlog that only waits is looked at after this many polls, for what the user has done to its tasks by hand. */
const QUIET_POLLS = 100;

type Parts = BacklogParts & { keepers: Keepers; own: OwnServers; plans: Plans; taskViews: TaskViews };
type Options = Pick<OwnServerOptions, 'isGuest' | 'keeperProgram' | 'role' | 'trusted'>;

interface Claim extends Outlook {
  file: string;
  lock: Awaited<ReturnType<typeof takeLock>>;
  run: BacklogRun;
  polls: number;
}

/** Runs the repositories' backlogs. A window leaves them to its keeper, and any keeper takes over one that nobody holds. */
export class BacklogRunner {
  private readonly claims = new Map<string, Claim>();
  private readonly soon = new Throttle(GATHER_MS, () => this.poll());
  private state: 'asleep' | 'awake' | 'closed' = 'asleep';
  private looking: Promise<void> | null = null;
  /** Something has happened since the last look began. */
  private hasNews = true;
  private isReadingNews = false;
  /** A backlog that this process would run is still held by another, which may have been killed. */
  private isWaitingForClaim = false;

  constructor(
    private readonly parts: Parts,
    private readonly options: Options,
  ) {
    const { account, backlogFacts, backlogs, catalog, plans, taskViews } = parts;
    const notice = (): void => {
      this.hasNews = true;
      if (this.state === 'awake' && (this.claims.size > 0 || this.wanted().size > 0)) this.soon.request();
    };
    for (const { onDidChange } of [account, backlogFacts, backlogs, catalog, plans, taskViews]) onDidChange.on(notice);
  }

  /** Whether some backlog, as on disk now, may go on with nobody looking. */
  get hasOpen(): boolean {
    return this.parts.backlogs.all().some(({ entries }) => entries.some(isOpen));
  }

  /** `later`: all that this process has to do waits for a time. */
  get work(): 'now' | 'later' | 'none' {
    if (this.parts.own.isRetired) return this.looking ? 'now' : 'none';
    const claims = [...this.claims.values()];
    const isUnread = (this.hasNews || this.isReadingNews) && this.wanted().size > 0;
    if (isUnread || this.isWaitingForClaim || claims.some(({ isBusy }) => isBusy)) return 'now';
    return claims.some(({ wakeAt }) => wakeAt !== null) ? 'later' : 'none';
  }

  poll(): void {
    if (this.state === 'asleep') this.state = 'awake';
    if (this.state === 'closed' || this.looking || this.options.isGuest || !this.options.trusted()) return;
    [this.isReadingNews, this.hasNews] = [this.hasNews, false];
    this.looking = this.look(this.isReadingNews)
      .catch((error: unknown) => this.parts.log.warn(`The waiting tasks were not looked at: ${messageOf(error)}`))
      .then(() => {
        this.looking = null;
        this.isReadingNews = false;
        if (this.hasNews && this.claims.size > 0) this.soon.request();
      });
  }

  /** Starts a keeper if a backlog has work and nobody holds it, as after a reboot. */
  async needKeeper(): Promise<void> {
    const { backlogs, servers, storage } = this.parts;
    for (const { repository, entries } of backlogs.all())
      if (entries.some(isOpen) && !isLocked(await lockFor(storage, repository, 'backlog'))) return servers.needKeeper();
  }

  async dispose(): Promise<void> {
    this.state = 'closed';
    this.soon.dispose();
    await this.looking;
    await Promise.all([...this.claims.values()].map(({ lock }) => lock.release()));
  }

  /** The repositories with something to look after, each with the workspace whose keeper comes first. */
  private wanted(): Map<string, string> {
    const { backlogs, registry, workspace } = this.parts;
    const stacked = registry.known().filter(({ last, stack }) => !last && stack?.after.length);
    const all = new Map(stacked.map(({ worktree }) => [worktree.repository, workspace]));
    for (const backlog of backlogs.known())
      if (all.has(backlog.repository) || backlog.entries.some(({ stage }) => stage.type !== 'done'))
        all.set(backlog.repository, backlog.workspace);
    return all;
  }

  private isMine(of: string): boolean {
    const { keepers, own, workspace } = this.parts;
    const { role, keeperProgram } = this.options;
    if (own.isRetired || !(role || !keeperProgram() || own.current()?.transport.kind === 'private')) return false;
    return (
      of === workspace ||
      !keepers.local().some((keeper) => keeper.workspace === of && keeper.server && processExists(keeper.pid))
    );
  }

  private async look(hasNews: boolean): Promise<void> {
    const wanted = this.wanted();
    if (wanted.size > 0 && !this.options.role) await this.needKeeper();
    const mine = [...wanted].flatMap(([repository, workspace]) => (this.isMine(workspace) ? repository : []));
    for (const [repository, claim] of this.claims) {
      if (mine.includes(repository) && isHeld(claim)) continue;
      this.claims.delete(repository);
      await claim.lock.release();
    }
    let isWaiting = false;
    for (const repository of mine) {
      const claim = this.claims.get(repository) ?? (await this.claim(repository));
      isWaiting ||=
        !claim && this.parts.backlogs.read(repository).some(isOpen) && wanted.get(repository) === this.parts.workspace;
      const isDue = claim && (claim.isBusy || (claim.wakeAt ?? Infinity) <= Date.now() || ++claim.polls >= QUIET_POLLS);
      if (!claim || !(hasNews || isDue)) continue;
      const mayGoOn = (): boolean => this.state === 'awake' && !this.parts.own.isRetired && isHeld(claim);
      Object.assign(claim, { isBusy: true, polls: 0 }, await claim.run.pass(mayGoOn));
    }
    this.isWaitingForClaim = isWaiting;
  }

  private async claim(repository: string): Promise<Claim | null> {
    const file = await lockFor(this.parts.storage, repository, 'backlog');
    const lock = await takeLock(file, { retries: 0 }).catch(() => null);
    if (!lock) return null;
    const claim = { file, lock, run: new BacklogRun(this.parts, repository), isBusy: true, wakeAt: null, polls: 0 };
    this.claims.set(repository, claim);
    return claim;
  }
}

/** A lock is no longer renewed once the machine has slept, or its clock has jumped. */
function isHeld({ file, lock }: Claim): boolean {
  try {
    lock.confirm();
    return isLocked(file);
  } catch {
    return false;
  }
}
