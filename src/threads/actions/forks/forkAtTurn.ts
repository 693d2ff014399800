import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { AppServer, ForkCut, LoadedThread } from '../../../codex/appServer/appServer';
import type { ThreadSettings } from '../../../model/thread/thread';
import { isInventedTurnId } from '../../../model/transcript/transcript';
import type { RolloutHome } from '../../../rollouts/rolloutHome';

/**
 * Codex cuts only at turns whose ids it stored, which it did not do before 0.118. For an older turn it is given a
 * temporary copy of the rollout that ends there, and forks the whole of that.
 */
export async function forkAtTurn(
  home: RolloutHome,
  server: AppServer,
  threadId: string,
  cut: ForkCut,
  settings: ThreadSettings,
): Promise<LoadedThread> {
  if (!cut) return server.fork(threadId, cut, settings);
  const [turnId, edge] =
    'lastTurnId' in cut ? ([cut.lastTurnId, 'end'] as const) : ([cut.beforeTurnId, 'start'] as const);
  if (!isInventedTurnId(turnId)) return server.fork(threadId, cut, settings);
  const folder = await mkdtemp(path.join(tmpdir(), 'codex-threads-'));
  try {
    const copy = path.join(folder, `rollout-2000-01-01T00-00-00-${threadId}.jsonl`);
    if (!(await home.copyUpTo(threadId, turnId, edge, copy))) throw new Error(`The thread has no turn ${turnId}.`);
    return await server.fork(threadId, { path: copy }, settings);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
