import type { AppServer } from '../../../codex/appServer/appServer';
import { blockedUntil } from '../../../model/thread/limit';
import { ProviderMissingError } from '../../live/missingProvider';
import { FolderMissingError, type Routes } from '../../live/routes';
import type { Runs } from '../../live/runs';
import type { Account } from '../../live/servers/account';
import type { OwnServers } from '../../live/servers/ownServers';
import type { Servers } from '../../live/servers/servers';
import type { SignIns } from '../../live/servers/signIns';
import type { Sessions } from '../../live/sessions';
import type { Catalog } from '../../status/catalog';
import type { Outbox } from '../outbox';
import type { Found } from '../settlement';
import type { Feeder } from './feeder';
import type { GoalPause } from './goalPause';
import { type Holds, NO_AUTOMATIC_RESUME } from './holds';
import type { QueueStarter } from './queueStarter';

/** How long other workspaces leave a timed resume to the one that asked for it. */
const OTHERS_WAIT_MS = 30_000;

interface Parts {
  account: Account;
  catalog: Catalog;
  outbox: Outbox;
  own: OwnServers;
  routes: Routes;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  signIns: SignIns;
  workspace: string;
}

interface Moves {
  advance(threadId: string, found: Found): Promise<void>;
  lift(threadId: string, found: Found, retryFirst: boolean): Promise<void>;
}

/** What a queue does with nobody asking: the step that the policy says is due, if it is this process's to take. */
export class DueSteps {
  constructor(
    private readonly parts: Parts,
    private readonly queue: Moves,
    private readonly feeder: Feeder,
    private readonly goal: GoalPause,
    private readonly holds: Holds,
    private readonly starter: QueueStarter,
  ) {}

  async take(threadId: string, found: Found): Promise<void> {
    const { outbox, routes, servers, workspace } = this.parts;
    await this.takeInIfSafer(threadId, found);
    await this.goal.beginIfDue(threadId);
    if (await this.isLeftToSuccessor(threadId, found)) return;
    await this.goal.endIfDue(threadId);
    const { due, hold, resumeAt } = this.feeder.verdict(threadId, found);
    const askedIn = outbox.options(threadId).workspace ?? workspace;
    if (this.feeder.isMyTurn(threadId, due === 'feed')) return this.queue.advance(threadId, found);
    if (due === 'holdFailed' && found.lastTurn?.failure) await this.holds.holdFailed(threadId, found.lastTurn.failure);
    if (due === 'disarm') await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME);
    if (due === 'relabel' && hold) return this.holds.relabel(outbox.of(threadId, 'held'), hold);
    if (due === 'afterSetup')
      return hold?.type === 'setup' && hold.workspace === workspace ? this.afterSetup(threadId, found) : undefined;
    if (due !== 'resume' && due !== 'awaitExec') {
      if (resumeAt !== null && askedIn === workspace) await this.leaveToKeeper(threadId);
      return this.starter.startIfWanted(threadId, found);
    }
    if (due === 'resume' && askedIn !== workspace && Date.now() < (resumeAt ?? 0) + OTHERS_WAIT_MS) return;
    const server = await servers.forLooking(threadId);
    if (!server || (due === 'resume' && (await this.putOffIfBlocked(threadId, server, resumeAt)))) return;
    const route = await routes.load(threadId).catch(async (error: unknown) => {
      // Only the user can mend this, and Resume tells them how.
      if (!(error instanceof FolderMissingError || error instanceof ProviderMissingError)) throw error;
      if (due === 'awaitExec') await this.holds.holdAll(threadId, { type: 'paused', by: 'nothing' });
      else await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME);
      throw error;
    });
    if (due === 'awaitExec') return route.type === 'exec' ? undefined : this.afterExec(threadId, found);
    // Every window sees the time come. Of those that can run the thread, the one that clears it goes on.
    const clear = (): Promise<boolean> =>
      outbox.setOptions(threadId, { resumeAt: null }, (now) => now.resumeAt === resumeAt);
    if (route.type === 'live' && (await clear())) await this.queue.lift(threadId, found, true);
  }

  /** A reset time that has passed does not prove that usage is allowed. If Codex cannot say, the turn itself will. */
  private async putOffIfBlocked(threadId: string, server: AppServer, resumeAt: number | null): Promise<boolean> {
    const { account, outbox } = this.parts;
    const later = blockedUntil(await account.read(server).catch(() => []), Date.now());
    if (later) await outbox.setOptions(threadId, { resumeAt: later }, (now) => now.resumeAt === resumeAt);
    return later !== null;
  }

  /** A keeper with an old sign-in begins no turn. If it can get no successor, what is due waits for the user. */
  private async isLeftToSuccessor(threadId: string, found: Found): Promise<boolean> {
    const { outbox, own, runs } = this.parts;
    const { due } = this.feeder.verdict(threadId, found);
    const beginsTurn = due === 'feed' || due === 'resume' || due === 'awaitExec' || due === 'afterSetup';
    if (!beginsTurn && !runs.of(threadId)?.goalWaits) return false;
    return own.handsOver().catch(async (error: unknown) => {
      await runs.set(threadId, { goalWaits: false });
      await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME);
      await this.holds.holdAll(threadId, { type: 'paused', by: 'nothing' });
      throw error;
    });
  }

  /** A release from before the keeper recorded no workspace. */
  private async leaveToKeeper(threadId: string): Promise<void> {
    const { outbox, servers, workspace } = this.parts;
    if (outbox.options(threadId).workspace === undefined)
      await outbox.setOptions(threadId, { workspace }, (now) => now.workspace === undefined);
    await servers.needKeeper();
  }

  /**
   * Left in Codex's queue, an entry could run into this turn's failure, with an old sign-in, or as soon as a cut-off
   * thread is loaded.
   */
  private async takeInIfSafer(threadId: string, { running, promptAwaited, entries }: Found): Promise<void> {
    const { catalog, servers, sessions, signIns } = this.parts;
    if (entries === 0) return;
    const { holder, need } = catalog.state(threadId);
    const live = sessions.live(threadId)?.server;
    const atRisk = live?.transport.isChild && (running ? !promptAwaited : await signIns.hasChanged(live));
    const server = atRisk || (holder === 'nobody' && need === 'cutOff') ? await servers.forLooking(threadId) : null;
    if (server) await this.feeder.takeIn(threadId, server);
  }

  /**
   * The run may have ended since `found` was read, so how it ended is read afresh. Another process may have dealt
   * with its end meanwhile, and a hold that it has given a new reason is not ours to lift.
   */
  private async afterExec(threadId: string, found: Found): Promise<void> {
    const { catalog } = this.parts;
    const recorded = (await catalog.lastTurn(threadId))?.status ?? null;
    const { due, hold } = catalog.state(threadId, { recorded }).queue;
    if (due === 'relabel' && hold) await this.holds.holdAll(threadId, hold);
    else if (due === 'awaitExec' && recorded !== 'running') await this.queue.lift(threadId, found, false);
  }

  /** A window leaves it to its keeper, since it could close halfway. */
  private async afterSetup(threadId: string, found: Found): Promise<void> {
    if (await this.parts.own.hasKeeper()) return;
    await this.queue.lift(threadId, found, false).catch(async (error: unknown) => {
      await this.holds.holdAll(threadId, { type: 'paused', by: 'nothing' });
      throw error;
    });
  }
}
