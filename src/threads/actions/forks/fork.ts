import type { ForkCut } from '../../../codex/appServer/appServer';
import { FIX_NEEDS_WORKTREE } from '../../../model/forks/fixing';
import { type ForkPlace, RECENT_TURNS, siblingPlace } from '../../../model/forks/forkPlace';
import type { Agency } from '../../../model/thread/agent';
import { checkId } from '../../../model/thread/id';
import { type Access, type Mode, type ThreadSettings, withChange } from '../../../model/thread/thread';
import { isInventedTurnId, type Turn } from '../../../model/transcript/transcript';
import { missingProvider } from '../../live/missingProvider';
import type { Routes } from '../../live/routes';
import type { SnapshotRecorder } from '../../snapshots/snapshotRecorder';
import type { Transcripts } from '../../status/transcripts';
import type { Moment, Origins } from '../../tasks/worktrees/origins';
import {
  checkOpening,
  checkVariants,
  type Failure,
  type Launched,
  type LaunchParts,
  launcher,
  type Plan,
  type Variant,
} from '../starting/launch';
import type { Opening } from '../starting/start';
import { forkAtTurn } from './forkAtTurn';
import { forkSettings } from './forkSettings';
import type { HeadlessRuns } from './headless';

type Parts = { origins: Origins; recorder: SnapshotRecorder; routes: Routes; transcripts: Transcripts } & LaunchParts;

export interface ForkRequest extends ForkPlace, Opening, Pick<Agency, 'startedBy'> {
  cwd?: string;
  provider?: string;
  model?: string;
  effort?: string;
  access?: Access;
  mode?: Mode;
  /** Gives the fork its own branch and folder, with the files as they were at the turn that is named. */
  worktree?: boolean;
  /** The worktree takes today's files instead, as it does when no turn is named. */
  currentFiles?: boolean;
  /** For a worktree. It is not taken from the source, so that no fork spends tokens unasked. */
  fix?: number;
  /** The worktree starts as this worktree fork's did before this, its first turn. */
  repeats?: { threadId: string; turnId: string };
  /** The user is there to be asked about the worktree's set-up. A program's fork never waits for that. */
  byHand?: boolean;
}

export interface FanOutRequest
  extends ForkPlace,
    Pick<ForkRequest, 'access' | 'byHand' | 'currentFiles' | 'effort' | 'fix' | 'mode' | 'model'> {
  variants: Variant[];
}

const UNCONFINED = "The fork has its source's access, which may let it write outside the worktree.";
/** An id that `migrate-rollouts` made up. It leaves each prompt's copy for the model at the end of the turn before. */
const MIGRATED_TURN = /^rollout-\d+$/;
const NEXT_PROMPT = "Codex migrated this thread from an old format, so the model may also see the next turn's prompt.";
const MID_TURN = 'The source was in the middle of a turn, so the fork starts from its last finished one.';

/** Null when the cut has no turn id to look a snapshot up by. */
function momentOf(cut: ForkCut): Extract<Moment, { turnId: string }> | null {
  if (!cut) return null;
  return 'lastTurnId' in cut ? { turnId: cut.lastTurnId, edge: 'end' } : { turnId: cut.beforeTurnId, edge: 'start' };
}

/** Forks a thread's conversation, and its files if asked. The source is only read, so this works whoever holds it. */
export interface ForkActions {
  fork(request: ForkRequest): Promise<Launched>;
  /** Makes forks that share one fork point and run at once, each in its own worktree. Rejects only if none could start. */
  fanOut(request: FanOutRequest): Promise<(Launched | Failure)[]>;
  forkHeadless: HeadlessRuns['fork'];
  /** Rejects as `fork` would for anything that can be known beforehand, and makes nothing. */
  checkFork(request: ForkRequest): Promise<unknown>;
  /** Where to fork in order to ask one of these turns of the thread again. */
  placeBefore(threadId: string, turns: Turn[], turnId: string): Promise<ForkPlace & Pick<ForkRequest, 'repeats'>>;
}

export function forkActions(parts: Parts, headless: HeadlessRuns): ForkActions {
  const { catalog, home, origins, recorder, records, routes, servers, transcripts, worktrees } = parts;
  const launch = launcher(parts);

  /** Left to Codex, a fork made mid-turn gets the running turn as an aborted one. */
  async function cutFor(threadId: string, request: ForkPlace): Promise<{ cut: ForkCut; midTurn: boolean }> {
    const { afterTurnId, beforeTurnId } = request;
    if (afterTurnId !== undefined && beforeTurnId !== undefined)
      throw new Error('Give afterTurnId or beforeTurnId, not both.');
    if (beforeTurnId !== undefined) return { cut: { beforeTurnId: checkId(beforeTurnId, 'turn id') }, midTurn: false };
    const last = await catalog.lastTurn(threadId);
    const lastTurnId = afterTurnId === undefined ? last?.id : checkId(afterTurnId, 'turn id');
    if (!lastTurnId) return { cut: null, midTurn: false };
    if (lastTurnId !== last?.id) return { cut: { lastTurnId }, midTurn: false };
    if (last.status === 'running') return { cut: { beforeTurnId: lastTurnId }, midTurn: true };
    // Naming the turn keeps out one that starts meanwhile, but Codex refuses to name one that never ended.
    return {
      cut: last.status === 'unfinished' || isInventedTurnId(lastTurnId) ? null : { lastTurnId },
      midTurn: false,
    };
  }

  /** A fork's files can differ from its source's at that turn: it may have taken today's, or been edited by hand. */
  async function startOf({ repeats }: ForkRequest): Promise<Moment | null> {
    const base = repeats && records.tasks.get(repeats.threadId)?.base;
    if (!base) return null;
    const start = (await recorder.filesOf(repeats.threadId, repeats.turnId))?.start;
    return { base, files: start?.store === base.store && !start.approximate ? start : base };
  }

  async function planFor(request: ForkRequest): Promise<Plan<string>> {
    if (request.fix && !request.worktree) throw new Error(FIX_NEEDS_WORKTREE);
    const sourceThreadId = await catalog.require(request.threadId);
    const settings = await forkSettings(routes, sourceThreadId, request);
    const { cut, midTurn } = await cutFor(sourceThreadId, request);
    const notices = midTurn ? [MID_TURN] : [];
    if (MIGRATED_TURN.test(momentOf(cut)?.turnId ?? '') && (request.afterTurnId ?? request.beforeTurnId))
      notices.push(NEXT_PROMPT);
    const forkWith = async (chosen: ThreadSettings): ReturnType<Plan<string>['open']> => {
      const server = await servers.for(null);
      const thread = await forkAtTurn(home, server, sourceThreadId, cut, chosen).catch(async (error: unknown) => {
        throw (await missingProvider(servers, sourceThreadId, chosen, error)) ?? error;
      });
      await parts.agents.begin(thread.id, { startedBy: request.startedBy });
      return { server, thread };
    };
    const plan = { sourceThreadId, notices, asking: request.byHand ? 'all' : 'nothing' } as const;
    if (!request.worktree) return { ...plan, origin: null, open: () => forkWith(settings) };
    const named = request.afterTurnId !== undefined || request.beforeTurnId !== undefined;
    const moment = request.currentFiles || !(named || midTurn) ? 'now' : ((await startOf(request)) ?? momentOf(cut));
    const origin = await origins.ofFork(sourceThreadId, settings.cwd ?? '', moment, momentOf(cut));
    if (moment === 'now') notices.push("The worktree starts from today's files.");
    if (settings.permissionProfile || settings.sandbox?.mode === 'danger-full-access') notices.push(UNCONFINED);
    return {
      ...plan,
      origin,
      fix: request.fix,
      notices: [...notices, ...origin.notices],
      open: async ({ model, effort }, cwd = '') =>
        forkWith(await worktrees.confine(withChange(settings, { model, effort }), cwd, origin.checkout.root)),
    };
  }

  return {
    checkFork: planFor,
    forkHeadless: (request, control) => headless.fork(request, control),

    async fork(request) {
      const opening = checkOpening(request);
      return launch.one(await planFor(request), opening);
    },

    async fanOut({ variants, ...request }) {
      const checked = checkVariants(variants);
      return launch.several(await planFor({ ...request, worktree: true }), checked);
    },

    async placeBefore(threadId, turns, turnId) {
      const sibling = await siblingPlace(turns, turnId, async () => {
        const point = await home.forkPoint(threadId);
        const source = await home.lookup(catalog.threads.get(threadId)?.forkedFromId ?? threadId);
        if (!point || !source || source.archived) return null;
        return { id: source.id, point, turns: await transcripts.read(source.id, RECENT_TURNS) };
      });
      return sibling ? { ...sibling, repeats: { threadId, turnId } } : { threadId, beforeTurnId: turnId };
    },
  };
}
