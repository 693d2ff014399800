import type { News, Run } from '../../model/thread/run';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Runs } from '../live/runs';
import type { Sessions } from '../live/sessions';

const ENDINGS = ['completed', 'failed', 'cutOff'] as const;

function endingOf({ turn }: Run): (typeof ENDINGS)[number] | undefined {
  return ENDINGS.find((ending) => ending === turn?.state);
}

export function hasNews(runs: Run[]): boolean {
  return runs.some(endingOf);
}

/** Each ending is given to one window, once. A sub-agent's is no news, as its parent's is. */
export async function takeNews({
  home,
  runs,
  sessions,
}: {
  home: RolloutHome;
  runs: Runs;
  sessions: Sessions;
}): Promise<News> {
  const news: News = { completed: [], failed: [], cutOff: [], waiting: [] };
  for (const run of runs.open()) {
    const { threadId, turn } = run;
    if (sessions.live(threadId)?.requests.length) news.waiting.push(threadId);
    const state = endingOf(run);
    if (!turn || !state) continue;
    const isOwn = !(await home.lookup(threadId))?.parentThreadId;
    const told: Run['turn'] = state === 'cutOff' ? { ...turn, state: isOwn ? 'reported' : 'dismissed' } : null;
    const isSame = (now: Run): boolean => now.turn?.id === turn.id && now.turn.state === state;
    if ((await runs.change(threadId, (now) => (isSame(now) ? { turn: told } : {}))) && isOwn)
      news[state].push(threadId);
  }
  return news;
}
