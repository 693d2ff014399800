import type { AppServer, ForkCut } from '../codex/appServer/appServer';
import { checkId } from '../model/id';
import { messageOf } from '../model/log';
import { checkText } from '../model/message';
import { type Access, type ThreadSettings, withAccess } from '../model/thread';
import { isInventedTurnId } from '../model/transcript';
import type { RolloutHome } from '../rollouts/rolloutHome';
import type { Catalog } from './catalog';
import type { Routing } from './live/routing';
import type { Servers } from './live/servers';
import type { Starting } from './starting';
import { checkPath } from './userPath';

export interface ForkRequest {
  threadId: string;
  afterTurnId?: string;
  beforeTurnId?: string;
  text?: string;
  images?: string[];
  name?: string;
  cwd?: string;
  model?: string;
  effort?: string;
  access?: Access;
}

export interface ForkResult {
  threadId: string;
  sourceThreadId: string;
  cwd: string;
  /** Set when the fork is not quite what was asked for. */
  notice?: string;
}

const MID_TURN = 'The source was in the middle of a turn, so the fork starts from its last finished one.';

/** Forks a thread's conversation. The source is only read, so this works whoever holds it. */
export class Forking {
  constructor(
    private readonly home: RolloutHome,
    private readonly servers: Servers,
    private readonly catalog: Catalog,
    private readonly routing: Routing,
    private readonly starting: Starting,
  ) {}

  async fork(request: ForkRequest): Promise<ForkResult> {
    const sourceThreadId = await this.catalog.require(request.threadId);
    const text = request.text === undefined ? undefined : checkText(request.text, Boolean(request.images?.length));
    const settings = await this.settingsFor(sourceThreadId, request);
    const { cut, midTurn } = await this.cutFor(sourceThreadId, request);
    const server = await this.servers.for(sourceThreadId);
    const fork = await server.fork(sourceThreadId, await this.inCodexIds(server, sourceThreadId, cut), settings);
    await this.starting.begin(server, fork, { ...request, text }).catch((error: unknown) => {
      throw new Error(`The fork was made (${fork.id}). ${messageOf(error)}`, { cause: error });
    });
    return {
      threadId: fork.id,
      sourceThreadId,
      cwd: fork.settings.cwd ?? '',
      ...(midTurn ? { notice: MID_TURN } : {}),
    };
  }

  /** The source's own settings, but for what the request changes. */
  async settingsFor(
    threadId: string,
    request: Pick<ForkRequest, 'cwd' | 'model' | 'effort' | 'access'>,
  ): Promise<ThreadSettings> {
    const cwd = request.cwd === undefined ? undefined : await checkPath(request.cwd, 'folder');
    const source = withAccess(await this.routing.runnableSettings(threadId, cwd), request.access);
    return { ...source, model: request.model?.trim() || source.model, effort: request.effort?.trim() || source.effort };
  }

  /** Left to Codex, a fork made mid-turn gets the running turn as an aborted one. */
  async cutFor(
    threadId: string,
    request: Pick<ForkRequest, 'afterTurnId' | 'beforeTurnId'>,
  ): Promise<{ cut: ForkCut; midTurn: boolean }> {
    const { afterTurnId, beforeTurnId } = request;
    if (afterTurnId !== undefined && beforeTurnId !== undefined)
      throw new Error('Give afterTurnId or beforeTurnId, not both.');
    if (beforeTurnId !== undefined) return { cut: { beforeTurnId: checkId(beforeTurnId, 'turn id') }, midTurn: false };
    const last = await this.catalog.lastTurn(threadId);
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

  private async inCodexIds(server: AppServer, threadId: string, cut: ForkCut): Promise<ForkCut> {
    const ours = cut && ('lastTurnId' in cut ? cut.lastTurnId : cut.beforeTurnId);
    if (!cut || !ours || !isInventedTurnId(ours)) return cut;
    const [turns, theirs] = await Promise.all([this.home.readTurns(threadId), server.turnIds(threadId)]);
    const id = turns.length === theirs.length ? theirs[turns.findIndex((turn) => turn.id === ours)] : undefined;
    if (!id) throw new Error('Codex cannot identify that turn in a thread this old. Fork the whole thread instead.');
    return 'lastTurnId' in cut ? { lastTurnId: id } : { beforeTurnId: id };
  }
}
