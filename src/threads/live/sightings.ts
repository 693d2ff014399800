import { isDeepStrictEqual } from 'node:util';
import { Lanes } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import type { ServerEvent } from '../../codex/appServer/appServer';
import type { Turn } from '../../model/transcript/transcript';
import { mergeUnrecorded, type Unrecorded, unrecordedIn } from '../../model/transcript/unrecorded';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import { RecordStore } from '../storage/recordStore';
import { RunningItem, SIGHTING, type Sighting } from '../storage/sightingFormat';
import type { Session } from './session';
import type { Sessions } from './sessions';

const KEPT_MS = 30 * 86_400_000;
const SHARE_MS = 200;
const NOTHING = { unrecorded: [], joined: null, question: null, seenQuestion: null };

/** Keeps what a server has said of a thread and its rollout will not, for the windows that were not there to hear it. */
export class Sightings {
  /** Fires with the thread's id when its question may have been asked, seen or answered. */
  readonly onQuestion = new Signal<string>();
  private readonly records: RecordStore<Sighting>;
  private readonly lanes = new Lanes();
  private readonly sharing = new Map<string, NodeJS.Timeout>();
  private disposed = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly home: Pick<RolloutHome, 'lookup'>,
    private readonly options: { storage: string; warn(text: string): void; log: Log },
  ) {
    this.records = new RecordStore(options.storage, SIGHTING, options.warn);
    this.records.onDidChange.on(({ threadId }) => queueMicrotask(() => this.notice(threadId)));
    sessions.onEvent.on(({ session, event }) => this.hear(session, event));
    sessions.onDidChange.on((threadId) => {
      const session = sessions.peek(threadId);
      // A turn that dies with its server has no event for its end.
      if (session && !session.server) this.keep(threadId, session.turns.at(-1));
      this.catchUp(session);
    });
  }

  /** Also removes the records that have not changed for a month. */
  watch(): void {
    this.records.watch();
    const isOld = (record: Sighting | null): boolean => record !== null && record.at < Date.now() - KEPT_MS;
    for (const { threadId } of this.records.values().filter(isOld))
      this.records.update(threadId, (now) => (isOld(now) ? null : undefined)).catch(() => {});
  }

  unrecorded(threadId: string): Unrecorded[] {
    return this.records.get(threadId)?.unrecorded ?? [];
  }

  /** The threads with a question that the user has neither seen nor answered. */
  asking(): string[] {
    return this.records
      .values()
      .flatMap((each) => (each.question && each.question !== each.seenQuestion ? each.threadId : []));
  }

  seeQuestion(threadId: string): void {
    const seenQuestion = this.records.get(threadId)?.question;
    if (seenQuestion) this.change(threadId, () => ({ seenQuestion }));
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    for (const timer of this.sharing.values()) clearInterval(timer);
    await this.lanes.drained();
    await this.records.dispose();
  }

  private hear(session: Session, event: ServerEvent): void {
    const { threadId } = session;
    if (event.type !== 'item' && event.type !== 'turnEnded') return;
    this.keep(
      threadId,
      session.turns.findLast(({ id }) => id === event.turnId),
    );
    if (event.type === 'turnEnded') {
      this.change(threadId, ({ joined }) => (joined?.turnId === event.turnId ? { joined: null } : {}));
      return;
    }
    const { item } = event;
    if (item.type === 'user') this.change(threadId, () => ({ question: null }));
    if (item.type === 'agent' && item.questions.length > 0) this.change(threadId, () => ({ question: item.id }));
  }

  private keep(threadId: string, turn: Turn | undefined): void {
    const seen = turn ? unrecordedIn(turn) : [];
    if (seen.length > 0) this.change(threadId, (now) => ({ unrecorded: mergeUnrecorded(now.unrecorded, seen) }));
  }

  private notice(threadId: string): void {
    const session = this.sessions.peek(threadId);
    this.onQuestion.fire(threadId);
    this.catchUp(session);
    session?.onDidChange.fire();
  }

  /**
   * Codex tells a late subscriber nothing of the items that are under way, so the server's parent does. It waits to be
   * asked, as otherwise every answer would be written to disk as it streams.
   */
  private catchUp(session: Session | undefined): void {
    const [turnId, transport] = [session?.running?.id, session?.server?.transport];
    if (!session || !turnId || !transport || transport.kind === 'daemon' || this.disposed) return;
    const { threadId } = session;
    if (!transport.isChild && session.whole.has(turnId)) return;
    const joined = this.records.get(threadId)?.joined;
    if (joined?.turnId !== turnId) {
      const ask = (now: Sighting): Partial<Sighting> =>
        session.running?.id === turnId && now.joined?.turnId !== turnId ? { joined: { turnId, items: [] } } : {};
      if (!transport.isChild) this.change(threadId, ask);
    } else if (transport.isChild) this.share(session);
    else if (session.borrow(joined.items)) this.sessions.onDidChange.fireSoon(threadId);
  }

  private share(session: Session): void {
    const { threadId } = session;
    if (this.sharing.has(threadId)) return;
    const write = (): void => {
      const { running } = session;
      if (!running || this.records.get(threadId)?.joined?.turnId !== running.id) {
        clearInterval(this.sharing.get(threadId));
        this.sharing.delete(threadId);
      } else if (this.lanes.length(threadId) === 0) {
        const items = running.items.flatMap(
          (item) => (item.status === 'running' && RunningItem.safeParse(item).data) || [],
        );
        this.change(threadId, ({ joined }) => (joined?.turnId === running.id ? { joined: { ...joined, items } } : {}));
      }
    };
    this.sharing.set(threadId, setInterval(write, SHARE_MS).unref());
    write();
  }

  private change(threadId: string, changes: (now: Sighting) => Partial<Sighting>): void {
    const changed = (stored: Sighting | null): Sighting | null | undefined => {
      const now = stored ?? { threadId, at: 0, ...NOTHING };
      const next = { ...now, ...changes(now) };
      if (isDeepStrictEqual(next, now)) return undefined;
      return next.unrecorded.length > 0 || next.joined || next.question ? { ...next, at: Date.now() } : null;
    };
    const write = async (): Promise<void> => {
      // Codex saves nothing of an ephemeral thread, and neither do we.
      if (changed(this.records.get(threadId)) !== undefined && (await this.home.lookup(threadId)))
        await this.records.update(threadId, changed);
    };
    if (this.disposed) return;
    this.lanes.run(threadId, write).catch((error: unknown) => {
      this.options.log.warn(`[${threadId}] What was seen of it was not saved: ${messageOf(error)}`);
    });
  }
}
