import { RECENT_TURNS } from '../../model/forks/forkPlace';
import type { Turn } from '../../model/transcript/transcript';
import type { Transcripts } from '../status/transcripts';

/**
 * That turn and the later ones, and the id of the one before. Null if the thread does not have it. `likely` is how many
 * turns to read at first.
 */
export async function turnsFrom(
  transcripts: Transcripts,
  threadId: string,
  turnId: string,
  likely = RECENT_TURNS,
): Promise<{ turns: Turn[]; keptTurnId: string | null } | null> {
  for (const count of new Set([likely, RECENT_TURNS, undefined])) {
    const all = await transcripts.read(threadId, count);
    const at = all.findIndex(({ id }) => id === turnId);
    const isWhole = all.length !== count;
    if (at > 0 || isWhole) return at < 0 ? null : { turns: all.slice(at), keptTurnId: all[at - 1]?.id ?? null };
  }
  return null;
}
