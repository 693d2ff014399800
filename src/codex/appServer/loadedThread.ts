// What Codex answers to a start, a resume or a fork.
import * as z from 'zod/mini';
import type { ThreadSettings } from '../../model/thread/thread';
import { toSettings, WireSettings } from './settings';

export interface LoadedThread {
  id: string;
  settings: ThreadSettings;
  active: boolean;
  /** It waits for an approval or an answer. Codex repeats the request to a new subscriber, but only after this answer. */
  asks: boolean;
}

export const WireLoaded = z.extend(WireSettings, {
  thread: z.object({
    id: z.string().check(z.minLength(1)),
    status: z.object({ type: z.string(), activeFlags: z.nullish(z.array(z.string())) }),
  }),
});

export function toLoadedThread(loaded: z.infer<typeof WireLoaded>): LoadedThread {
  const { id, status } = loaded.thread;
  const asks = status.activeFlags?.some((flag) => flag.startsWith('waitingOn')) ?? false;
  return { id, settings: toSettings(loaded), active: status.type === 'active', asks };
}
