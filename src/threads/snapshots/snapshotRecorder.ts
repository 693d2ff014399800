import { setTimeout as sleep } from 'node:timers/promises';
import { nameIn } from '../../base/disk/nameIn';
import { Lanes } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import type { Subscription } from '../../base/signal';
import { NoRepositoryError } from '../../git/git';
import { type Snapshot, someOf } from '../../model/forks/snapshot';
import { mayWriteAnything } from '../../model/transcript/item';
import { isInventedTurnId, type Turn } from '../../model/transcript/transcript';
import type { Sessions } from '../live/sessions';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import type { Conduct, TurnFiles } from '../storage/fileFormats';
import { Conducts, reachOf } from './conducts';
import type { FileRecords } from './fileRecords';
import type { Saves } from './saves';
import type { Snapshots } from './snapshots';

/** The longest that a send waits for its snapshot. */
const SEND_DELAY_MS = 1000;
/** A snapshot this fresh when a turn starts is that turn's start. */
const FRESH_MS = 2000;
/** A turn's end that is learnt later than this, as after the machine slept, gets no snapshot. */
const LATE_MS = 10_000;
/** Codex reports a command a moment after starting it. */
const REPORT_LAG_MS = 100;
/** While the user types, a folder is read again at most this often. */
const PREPARE_EVERY_MS = 60_000;
/** How far back to look for a turn in a thread that is followed through its file. */
const RECENT_TURNS = 3;

type Edge = 'start' | 'end';

interface Shot {
  taken: Promise<Snapshot | null>;
  /** Null while it is being taken. */
  doneAt: number | null;
  isFilling?: true;
  /** It was taken just before this process started the turn. */
  forSend?: true;
  /** It stands for an end that nobody saw. */
  isLate?: true;
}

interface Parts {
  catalog: Catalog;
  log: Log;
  records: FileRecords;
  saves: Saves;
  sessions: Sessions;
  snapshots: Snapshots;
  takesSnapshots(): boolean;
  transcripts: Transcripts;
}

function mayWrite(turn: Turn): boolean {
  return turn.items.some((item) => item.type === 'edit' || mayWriteAnything(item));
}

/** Takes a snapshot at the start and end of each turn that this process runs or shows. Failures only reach the log. */
export class SnapshotRecorder {
  /** By thread, the snapshot taken since its last turn ended. */
  private readonly between = new Map<string, Shot>();
  private readonly seen = new Map<string, { turnId: string | null; running: boolean }>();
  /** By folder, the snapshot that was last taken ahead of a message. */
  private readonly prepared = new Map<string, Shot>();
  private readonly conducts = new Conducts();
  private readonly watched: string[] = [];
  private readonly saving = new Lanes();
  private readonly looking = new Lanes();

  constructor(private readonly parts: Parts) {
    parts.sessions.onEvent.on(({ session, event }) => {
      this.conducts.hear(session, event);
      if ((event.type === 'turnStarted' || event.type === 'turnEnded') && this.isWanted(session.threadId))
        this.notice(session.threadId, event.turnId, event.type === 'turnStarted');
    });
    // A keeper joins a turn just after a window has started it.
    parts.sessions.onDidChange.on((threadId) => {
      const session = parts.sessions.live(threadId);
      if (!session) this.conducts.forget(threadId);
      if (!session?.running || !session.server?.transport.isChild) return;
      this.conducts.join(session);
      this.notice(threadId, session.running.id, true);
    });
    parts.catalog.onDidChange.on((ids) => {
      for (const id of new Set(this.watched)) if (ids.includes(id)) this.look(id);
      for (const id of ids) if (!parts.catalog.isPlainlyIdle(id)) this.noticeCrash(id);
    });
  }

  /**
   * Reads a folder ahead of a message. A first snapshot of many files takes longer than a send waits, and after this
   * the turn's own has only the changes to read. Never rejects.
   */
  async prepare(cwd: string): Promise<void> {
    if (!this.parts.takesSnapshots()) return;
    const last = this.prepared.get(cwd);
    const recent = last && Math.abs(Date.now() - (last.doneAt ?? Date.now())) < PREPARE_EVERY_MS;
    const shot = recent ? last : this.shoot(cwd, async () => cwd);
    this.prepared.set(cwd, shot);
    await shot.taken;
  }

  /** A worktree has just been filled with these files, so its first turn need not read them. */
  filled(threadId: string, files: Snapshot): void {
    this.between.set(threadId, { taken: Promise.resolve(files), doneAt: files.at, isFilling: true });
  }

  /** Never rejects. */
  async beforeTurn(threadId: string): Promise<void> {
    if (!this.parts.takesSnapshots()) return;
    const last = this.between.get(threadId);
    const filled = last?.isFilling && Date.now() - (last.doneAt ?? 0) < FRESH_MS;
    const shot: Shot = filled ? { taken: last.taken, doneAt: Date.now() } : this.shootThread(threadId);
    shot.forSend = true;
    this.between.set(threadId, shot);
    await Promise.race([shot.taken, sleep(SEND_DELAY_MS, null, { ref: false })]);
  }

  /** Follows a thread through its file, for when another process runs it. */
  watch(threadId: string): Subscription {
    // If nothing has followed the thread meanwhile, what we last saw of it cannot tell when its last turn ended.
    if (!this.watched.includes(threadId) && !this.parts.sessions.live(threadId)?.running) this.seen.delete(threadId);
    this.watched.push(threadId);
    this.look(threadId);
    return { dispose: () => void this.watched.splice(this.watched.indexOf(threadId), 1) };
  }

  /** Waits a moment for a turn's end to be on record, so that a program's next edit is not taken for the turn's. */
  async afterTurn(threadId: string): Promise<void> {
    if (this.saving.length(threadId) === 0) return;
    await Promise.race([this.saving.run(threadId, async () => {}), sleep(SEND_DELAY_MS, null, { ref: false })]);
  }

  /** Waits for the thread's snapshots that are being taken. */
  async filesOf(threadId: string, turnId: string): Promise<TurnFiles | null> {
    this.noticeCrash(threadId);
    await this.looking.run(threadId, async () => {});
    await this.saving.run(threadId, async () => {});
    return this.parts.records.turns.get(turnId);
  }

  /** What is known of a turn's commands, also while it runs. */
  conductOf(turnId: string): Conduct | null {
    return this.parts.records.turns.get(turnId)?.conduct ?? this.conducts.of(turnId);
  }

  async drained(): Promise<void> {
    await this.looking.drained();
    await this.saving.drained();
  }

  /** Another workspace's keeper takes its own snapshots. This window helps only if the user acts on the thread here. */
  private isWanted(threadId: string): boolean {
    const elsewhere = this.parts.catalog.state(threadId).holder === 'otherWindow';
    return !elsewhere || this.between.has(threadId) || this.seen.has(threadId) || this.watched.includes(threadId);
  }

  private look(threadId: string): void {
    if (!this.parts.takesSnapshots() || this.parts.sessions.live(threadId) || this.looking.length(threadId) > 1) return;
    const looking = this.looking.run(threadId, async () => {
      const last = await this.parts.catalog.lastTurn(threadId);
      if (this.parts.sessions.live(threadId) || !this.watched.includes(threadId)) return;
      // A new turn can be in the file before its server has said that the thread is active, and reads as cut off meanwhile.
      if (last?.status === 'unfinished' && this.parts.catalog.state(threadId).holder !== 'nobody') return;
      const running = last?.status === 'running';
      // A turn that ended before we looked has left files that anyone may have changed since.
      const justEnded = this.seen.has(threadId) && Date.now() - (last?.endedAt ?? Date.now()) < LATE_MS;
      if (last && (running || justEnded)) this.notice(threadId, last.id, running);
      else this.seen.set(threadId, { turnId: last?.id ?? null, running });
    });
    looking.catch((error: unknown) => this.parts.log.warn(`[${threadId}] ${messageOf(error)}`));
  }

  /** Nobody sees the end of a turn that died with its server, so the files are taken as they are when that is noticed. */
  private noticeCrash(threadId: string): void {
    const { catalog, log, records, takesSnapshots } = this.parts;
    const hasCrashed = (): boolean => {
      const { cutOff, holder } = catalog.state(threadId);
      return cutOff && holder === 'nobody';
    };
    if (!hasCrashed() || !takesSnapshots() || this.looking.length(threadId) > 1) return;
    const looking = this.looking.run(threadId, async () => {
      const last = await catalog.lastTurn(threadId);
      await this.saving.run(threadId, async () => {});
      const { start, end } = (last && records.turns.get(last.id)) ?? {};
      if (!last || !start || end || !hasCrashed()) return;
      const shot = this.shoot(threadId, async () => start.root);
      shot.isLate = true;
      this.save(threadId, last.id, 'end', shot);
    });
    looking.catch((error: unknown) => log.warn(`[${threadId}] ${messageOf(error)}`));
  }

  private notice(threadId: string, turnId: string, running: boolean): void {
    const before = this.seen.get(threadId);
    if (before?.turnId === turnId && (running || !before.running)) return;
    this.seen.set(threadId, { turnId, running });
    if (!this.parts.takesSnapshots() || isInventedTurnId(turnId)) return;
    const ready = this.between.get(threadId);
    const fresh = running && ready && Date.now() - (ready.doneAt ?? Date.now()) < FRESH_MS;
    const shot = fresh ? ready : this.shootThread(threadId);
    if (running) this.between.delete(threadId);
    else this.between.set(threadId, shot);
    // In a file, one turn's end and the next one's start can arrive together.
    if (before?.turnId && before.turnId !== turnId && before.running && this.watched.includes(threadId))
      this.save(threadId, before.turnId, 'end', shot);
    this.save(threadId, turnId, running ? 'start' : 'end', shot);
  }

  private shootThread(threadId: string): Shot {
    return this.shoot(threadId, async () => (await this.parts.catalog.settings(threadId)).cwd);
  }

  /** `subject` names it in the log. */
  private shoot(subject: string, folder: () => Promise<string | null>): Shot {
    const take = async (): Promise<Snapshot | null> => {
      try {
        const cwd = await folder();
        const snapshot = cwd ? await this.parts.snapshots.take(cwd) : null;
        if (snapshot?.oversized.length)
          this.parts.log.info(`[${subject}] Too large for a snapshot: ${someOf(snapshot.oversized)}`);
        return snapshot;
      } catch (error) {
        if (!(error instanceof NoRepositoryError)) this.parts.log.warn(`[${subject}] No snapshot: ${messageOf(error)}`);
        return null;
      } finally {
        shot.doneAt = Date.now();
      }
    };
    const shot: Shot = { doneAt: null, taken: take() };
    return shot;
  }

  private save(threadId: string, turnId: string, edge: Edge, shot: Shot): void {
    const inTime = shot.doneAt !== null && this.parts.sessions.live(threadId) !== null;
    const judged = shot.taken.then(
      async (taken) =>
        taken && { ...taken, approximate: shot.isLate ?? (!inTime && (await this.raced(threadId, turnId, edge))) },
    );
    judged.catch(() => {});
    const conduct = this.conducts.of(turnId);
    const saving = this.saving.run(threadId, async () => {
      const snapshot = await judged;
      if (!snapshot) return;
      const facts = edge === 'end' ? await this.factsAtEnd(threadId, turnId, snapshot, conduct) : {};
      await this.parts.records.turns.update(turnId, (files) => {
        // Several processes can take a snapshot of the same edge of a turn. The first exact one is kept, except that
        // the sender's replaces it: another process's can date from the last turn's end, and would count the user's
        // later edits as this turn's.
        const known = files?.[edge];
        const isSenders = edge === 'start' && inTime && shot.forSend;
        // What one process saw of the commands counts even if another's snapshot stands.
        const best = files?.conduct?.ran ? files.conduct : conduct?.ran && edge === 'end' ? conduct : null;
        if (known && !isSenders && (!known.approximate || snapshot.approximate))
          return best && best !== files.conduct ? { ...files, conduct: best } : undefined;
        return this.withEarlySaves({
          turnId,
          threadId,
          start: null,
          end: null,
          ...files,
          ...facts,
          ...(best && { conduct: best }),
          [edge]: snapshot,
        });
      });
    });
    saving.catch((error: unknown) => this.parts.log.warn(`[${threadId}] No snapshot: ${messageOf(error)}`));
  }

  private async factsAtEnd(
    threadId: string,
    turnId: string,
    end: Snapshot,
    seen: Conduct | null,
  ): Promise<Partial<TurnFiles>> {
    const { catalog, records, snapshots } = this.parts;
    const start = records.turns.get(turnId)?.start;
    const conduct = seen ?? { reach: reachOf(await catalog.settings(threadId).catch(() => null), false), ran: null };
    return { conduct, changedAt: start ? await snapshots.timesOf(start, end).catch(() => []) : [] };
  }

  /**
   * A window files each save under the turns that are on record, so saves made before this turn's start was written are
   * added here.
   */
  private withEarlySaves(files: TurnFiles): TurnFiles {
    const { start, end, saves = [] } = files;
    if (!start) return files;
    const missed = this.parts.saves
      .savedIn(start.root, start.at)
      .map(({ file, at }) => ({ path: nameIn(start.root, file), at }))
      .filter((save) => save.at <= (end?.at ?? save.at) && !saves.some(({ path }) => path === save.path));
    return { ...files, saves: [...missed, ...saves] };
  }

  /** Whether Codex has done anything since that edge of the turn that could have written a file. */
  private async raced(threadId: string, turnId: string, edge: Edge): Promise<boolean> {
    if (this.seen.get(threadId)?.running) await sleep(REPORT_LAG_MS);
    const session = this.parts.sessions.live(threadId);
    const turns = session?.whole.has(turnId)
      ? session.turns
      : await this.parts.transcripts.read(threadId, RECENT_TURNS);
    const at = turns.findIndex(({ id }) => id === turnId);
    return at < 0 || turns.slice(edge === 'start' ? at : at + 1).some(mayWrite);
  }
}
