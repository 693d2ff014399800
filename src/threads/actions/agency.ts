// What an agent may do with other threads. Every refusal says why, as the model reads it.
import { checkoutOf } from '../../base/disk/checkout';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { realPath } from '../../base/disk/realPath';
import { DEEPEST, excessOf, MOST_STARTED } from '../../model/thread/agent';
import { ACCESS_MODES, NO_SETTINGS, type ThreadSettings, withAccess } from '../../model/thread/thread';
import type { Agents } from '../live/agents';
import type { Catalog } from '../status/catalog';
import type { Registry } from '../tasks/registry';
import type { HandOverActions } from './handOver';
import type { TurnActions } from './turn';

export class NotAllowedError extends Error {}

/** What the client of an MCP call says about who makes it. */
export interface Claim {
  threadId?: string;
  /** The access of the running turn, which can be less than the next one's. */
  access?: string;
  /** Where the server runs. */
  folder: string;
}

export interface Agent {
  /** Its thread's id, or else its folder. */
  id: string;
  isThread: boolean;
  /** Paths have no links in them. */
  settings: ThreadSettings & { cwd: string };
}

export interface AgencyActions {
  /** A loaded thread is let go, as Codex starts MCP servers only when it loads one. */
  chooseAgentTools(threadId: string, isOn: boolean): Promise<void>;
  hasAgentTools(threadId: string): boolean;
  /** A caller that is no known thread can only read. */
  agentOf(claim: Claim): Promise<Agent>;
  /** Tells whether a folder is in the agent's repository, or in its folder if it has none. */
  isInReach(agent: Agent, folder: string | null): Promise<boolean>;
  /** The agent, and those above it, the nearest first. */
  chainOf(id: string): string[];
  /** Refuses unless the agent could itself do all that a thread with these settings can. */
  requireWithin(
    agent: Agent,
    settings: ThreadSettings,
    place: { threadId?: string; worktree?: boolean },
  ): Promise<void>;
  /** Runs `start` if the limits allow one more thread under the agent. */
  startUnder<T extends { threadId: string | null }>(agent: Agent, start: () => Promise<T>): Promise<T>;
}

async function withRealPaths(settings: ThreadSettings): Promise<ThreadSettings> {
  const { cwd, sandbox } = settings;
  const writableRoots = sandbox?.mode === 'workspace-write' && (await Promise.all(sandbox.writableRoots.map(realPath)));
  return {
    ...settings,
    cwd: cwd && (await realPath(cwd)),
    sandbox: writableRoots ? { ...sandbox, writableRoots } : sandbox,
  };
}

export function agencyActions(
  { agents, catalog, registry }: { agents: Agents; catalog: Catalog; registry: Registry },
  { handOver, stop }: Pick<HandOverActions & TurnActions, 'handOver' | 'stop'>,
): AgencyActions {
  function chainOf(id: string): string[] {
    const ids = new Set([id]);
    for (const each of ids) ids.add(catalog.threads.get(each)?.parentThreadId ?? agents.of(each).startedBy ?? each);
    return [...ids];
  }

  async function isInReach({ settings: { cwd } }: Agent, folder: string | null): Promise<boolean> {
    if (!folder) return false;
    const real = await realPath(folder);
    const [ours, theirs] = await Promise.all([cwd, real].map((each) => checkoutOf(each).catch(() => null)));
    return ours || theirs ? ours?.repository === theirs?.repository : isWithin(pathKey(real), pathKey(cwd));
  }

  /** A task's worktree is as open to the agent as the checkout that it was made from, unless the agent made the task. */
  async function folderThatCounts(agent: Agent, threadId: string, cwd: string | null): Promise<string | null> {
    const task = registry.taskOf(threadId);
    if (!task || !cwd || !isWithin(pathKey(cwd), pathKey(await realPath(task.worktree.folder)))) return cwd;
    return chainOf(threadId).includes(agent.id) ? null : realPath(registry.homeOf(cwd));
  }

  return {
    chainOf,
    isInReach,
    hasAgentTools: (threadId) => agents.of(threadId).agentTools === true,

    async chooseAgentTools(threadId, isOn) {
      const before = agents.of(threadId).agentTools;
      if (isOn === (before ?? false)) return;
      await agents.choose(threadId, isOn);
      try {
        if (isOn && (await handOver(threadId)) !== 'nobody')
          throw new Error('Another Codex process has this thread loaded, so it cannot be given the tools from here.');
      } catch (error) {
        await agents.choose(threadId, before);
        throw error;
      }
    },

    async agentOf({ threadId, access, folder }) {
      const id = threadId ? await catalog.require(threadId).catch(() => null) : null;
      const recorded = id ? await withRealPaths(await catalog.settings(id)) : null;
      if (!id || !recorded?.cwd) {
        const cwd = await realPath(folder);
        const settings = { ...NO_SETTINGS, cwd, sandbox: { mode: 'read-only' as const } };
        return { id: cwd, isThread: false, settings };
      }
      await catalog.refresh();
      if (catalog.lineage(id).some((each) => agents.of(each).agentTools === false))
        throw new NotAllowedError('The user has turned these tools off for your thread.');
      const limits = [recorded.sandbox?.mode ?? 'read-only', access, recorded.mode === 'plan' && 'read-only'];
      const least = ACCESS_MODES.find((mode) => limits.includes(mode));
      const narrowed = recorded.permissionProfile ? recorded : withAccess(recorded, least);
      return { id, isThread: true, settings: { ...narrowed, cwd: recorded.cwd } };
    },

    async requireWithin(agent, given, { threadId, worktree }) {
      const settings = await withRealPaths(given);
      if (!(await isInReach(agent, settings.cwd)))
        throw new NotAllowedError('That is outside your repository, so nothing was done.');
      if (worktree && agent.settings.sandbox?.mode === 'read-only')
        throw new NotAllowedError('You may change no files, so you cannot make a worktree. Ask the user for access.');
      const cwd = worktree ? null : threadId ? await folderThatCounts(agent, threadId, settings.cwd) : settings.cwd;
      const excess = excessOf({ ...settings, cwd }, agent.settings);
      if (excess) throw new NotAllowedError(`That thread could ${excess}, and you cannot, so nothing was done.`);
    },

    startUnder(agent, start) {
      const chain = chainOf(agent.id);
      const root = chain.at(-1) ?? agent.id;
      return agents.inTurn(root, async () => {
        agents.refresh();
        const starters = catalog.starters();
        if (chain.filter((id) => starters.has(id)).length >= DEEPEST)
          throw new NotAllowedError(`Work can be handed on only ${DEEPEST} times. Do this yourself.`);
        await catalog.refresh();
        const isCounted = (id: string): boolean =>
          catalog.threads.get(id)?.archived === false && chainOf(id).at(-1) === root;
        if ([...starters.keys()].filter(isCounted).length >= MOST_STARTED)
          throw new NotAllowedError(
            `${MOST_STARTED} threads have been started already, which is the most. Send the work to one of them, or ask the user to archive some.`,
          );
        const started = await start();
        // A Stop that came meanwhile did not know of the new thread.
        if (started.threadId && agent.isThread && (await catalog.lastTurn(agent.id))?.status === 'interrupted')
          await stop(started.threadId);
        return started;
      });
    },
  };
}
