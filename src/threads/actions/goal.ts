import type { Lanes } from '../../base/lanes';
import { checkText } from '../../model/messages/message';
import type { Goal, GoalChange } from '../../model/thread/goal';
import type { Runs } from '../live/runs';
import type { Sessions } from '../live/sessions';
import { type LoadParts, loadQuietly, requireLive } from './loadQuietly';

type Parts = { lanes: Lanes; runs: Runs; sessions: Sessions } & LoadParts;

export interface GoalActions {
  /** With no change, it only reads. */
  goal(threadId: string, change?: GoalChange): Promise<Goal | null>;
}

export function goalActions(parts: Parts): GoalActions {
  const { catalog, lanes, queue, routes, runs, servers, sessions } = parts;

  async function apply(threadId: string, { objective, paused, clear }: GoalChange): Promise<Goal | null> {
    const now = await (await servers.for(threadId)).goal(threadId);
    if (objective === undefined && paused === undefined && !clear) return now;
    if (objective === undefined && !clear && !now) throw new Error('The thread has no goal. Set one first.');
    if (!clear && !paused && (await catalog.settings(threadId)).mode === 'plan')
      throw new Error('Codex does not pursue a goal in Plan mode, so the goal is unchanged. Leave Plan mode first.');
    // Codex pursues a goal only in a thread that is loaded.
    const route = clear || paused ? await routes.find(threadId) : await loadQuietly(parts, threadId, 'settings');
    const { state } = catalog.state(threadId).queue;
    // The end of the goal's first turn would release a queue that Stop has paused.
    if (!clear && !paused && state.type === 'paused')
      await queue.hold(threadId, { type: 'paused', by: state.by === 'stop' ? 'earlierStop' : state.by });
    const server = route ? requireLive(route).server : await servers.for(threadId);
    return runs.withGoal(threadId, async () => {
      await runs.change(threadId, (run) => (run.goalWaits ? { goalWaits: false } : {}));
      return server.setGoal(threadId, clear ? null : { objective, status: paused ? 'paused' : 'active' });
    });
  }

  return {
    async goal(threadId, change = {}) {
      if (change.clear && (change.objective !== undefined || change.paused !== undefined))
        throw new Error('Give "clear" on its own.');
      const objective = change.objective === undefined ? undefined : checkText(change.objective, false).trim();
      return lanes.run(threadId, async () => {
        const goal = await apply(threadId, { ...change, objective });
        sessions.peek(threadId)?.apply({ type: 'goal', goal }, false);
        return goal;
      });
    },
  };
}
