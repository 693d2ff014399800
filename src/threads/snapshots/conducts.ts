import { tmpdir } from 'node:os';
import type { ServerEvent } from '../../codex/appServer/appServer';
import type { ThreadSettings } from '../../model/thread/thread';
import { mayWriteAnything } from '../../model/transcript/item';
import type { Session } from '../live/session';
import type { Conduct } from '../storage/fileFormats';

/** Codex stamps an item's start a moment after its process has begun. */
const START_LAG_MS = 2000;

interface Watched {
  turnId: string;
  settings: ThreadSettings | null;
  ran: Conduct['ran'];
}

/**
 * The folders that a turn's commands could write, or null for any. `unasked`: no command is known to have asked for
 * approval to leave the sandbox.
 */
export function reachOf(settings: ThreadSettings | null, unasked: boolean): string[] | null {
  const { cwd, sandbox, permissionProfile, approvalPolicy, approvalsReviewer } = settings ?? {};
  // A command that is approved runs outside the sandbox, and an automatic reviewer approves without asking us.
  const holds = approvalPolicy === 'never' || (unasked && (approvalsReviewer ?? 'user') === 'user');
  if (!holds || !cwd || !sandbox || permissionProfile || sandbox.mode === 'danger-full-access') return null;
  if (sandbox.mode === 'read-only') return [];
  const { writableRoots, excludeSlashTmp, excludeTmpdirEnvVar } = sandbox;
  return [cwd, ...writableRoots, ...(excludeSlashTmp ? [] : ['/tmp']), ...(excludeTmpdirEnvVar ? [] : [tmpdir()])];
}

/** Follows when each thread's last turn ran its commands, and in what sandbox. The times are known only for a turn seen from its start. */
export class Conducts {
  private readonly byThread = new Map<string, Watched>();
  /** An approval can hold for the rest of the session, so it counts for later turns too. */
  private readonly asked = new Set<string>();

  hear({ threadId, runningSettings }: Session, event: ServerEvent): void {
    if (event.type === 'request' && event.request.type !== 'questions') this.asked.add(threadId);
    if (event.type === 'turnStarted' && this.byThread.get(threadId)?.turnId !== event.turnId)
      this.byThread.set(threadId, { turnId: event.turnId, settings: runningSettings, ran: {} });
    const watched = this.byThread.get(threadId);
    if (event.type !== 'item' || watched?.turnId !== event.turnId) return;
    const { item, startedAt } = event;
    watched.settings ??= runningSettings;
    if (!watched.ran || (item.type !== 'edit' && !mayWriteAnything(item))) return;
    // Our own clock would give a late start whenever this process is busy, so it serves only for the end.
    const from = watched.ran[item.id]?.from ?? (startedAt ? startedAt - START_LAG_MS : null);
    watched.ran[item.id] = { from, to: item.status === 'running' ? null : Date.now() };
  }

  /** A keeper joins a turn a moment after its start, which is soon enough to hear of any approval. */
  join({ threadId, running, settings }: Session): void {
    if (running && this.byThread.get(threadId)?.turnId !== running.id)
      this.byThread.set(threadId, { turnId: running.id, settings, ran: null });
  }

  /** Call it when the thread's events have stopped coming. */
  forget(threadId: string): void {
    this.byThread.delete(threadId);
  }

  of(turnId: string): Conduct | null {
    const [threadId, watched] = [...this.byThread].find(([, each]) => each.turnId === turnId) ?? [];
    if (!threadId || !watched) return null;
    return { reach: reachOf(watched.settings, !this.asked.has(threadId)), ran: watched.ran && { ...watched.ran } };
  }
}
