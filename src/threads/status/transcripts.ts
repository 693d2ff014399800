import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { IMAGE_EXTENSIONS, MAX_ATTACHMENT_BYTES } from '../../model/messages/attachment';
import { withNotices, withRunning } from '../../model/thread/run';
import type { Item } from '../../model/transcript/item';
import { overlay } from '../../model/transcript/overlay';
import { endTurn, type Turn } from '../../model/transcript/transcript';
import { withUnrecorded } from '../../model/transcript/unrecorded';
import type { History } from '../../rollouts/history/history';
import type { InlineImage } from '../../rollouts/history/transcript';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Runs } from '../live/runs';
import type { Connections } from '../live/servers/connections';
import type { Sessions } from '../live/sessions';
import type { Sightings } from '../live/sightings';
import type { Writers } from '../live/writers';
import type { Catalog } from './catalog';

/** How long the notice of a turn's start may lag behind its line in the file. */
const NOTICE_MS = 1000;

/** A thread's turns as they truly stand: the file, what was seen live, and whether the writer lives. */
export class Transcripts {
  constructor(
    private readonly live: {
      connections: Connections;
      home: RolloutHome;
      runs: Runs;
      sessions: Sessions;
      sightings: Sightings;
      writers: Writers;
    },
    private readonly catalog: Catalog,
  ) {}

  async read(threadId: string, lastTurns?: number): Promise<Turn[]> {
    if (lastTurns === 0) return [];
    const ephemeral = this.live.sessions.ephemeral.get(threadId);
    if (ephemeral) return [...ephemeral.turns];
    // The file, the lock and the server cannot be looked at in one instant, so a turn that begins or ends meanwhile
    // seems to have lost its writer. It has only if a second look finds the same.
    for (let doubted: string | undefined; ; ) {
      const turns = await this.look(threadId, lastTurns);
      const open = turns.slice(-2).findLast(({ status }) => status === 'unfinished');
      if (!open || open.id === doubted) return turns;
      doubted = open.id;
      if (open === turns.at(-1)) await this.awaitNotice(threadId, open.id);
    }
  }

  /** Whether its file has a turn under way, which this window may not have been told of yet. */
  async hasBegun(threadId: string): Promise<boolean> {
    const { home } = this.live;
    const last = (await home.lookup(threadId)) && (await home.state(threadId)).lastTurn;
    return last?.status === 'running' && (await this.read(threadId, 1))[0]?.status === 'running';
  }

  /** The thread's last page of turns, which follows its file until it is disposed. */
  async open(threadId: string): Promise<History> {
    const { home, sessions, writers } = this.live;
    const history = sessions.ephemeral.get(threadId) ?? (await home.openHistory(threadId));
    const sourceId = this.catalog.threads.get(threadId)?.forkedFromId;
    await Promise.all([sourceId && home.lookup(sourceId), writers.check([threadId])]);
    return history;
  }

  /** `atEnd`: these are the thread's last recorded turns. */
  complete(threadId: string, recorded: readonly Turn[], atEnd: boolean): Turn[] {
    if (this.live.sessions.ephemeral.has(threadId)) return [...recorded];
    const session = this.live.sessions.peek(threadId);
    const turns = session ? overlay(recorded, session, atEnd && session.server !== null) : [...recorded];
    const { cuts = [], notices = [], leftovers = [], commands = 0 } = this.live.runs.of(threadId) ?? {};
    const { holder, working, lastTurn } = this.catalog.state(threadId, { recorded: 'running', live: null });
    const running = holder !== 'nobody' && (commands > 0 || working) ? leftovers : [];
    // A turn after one that this subscription has seen is the same server's, whose notice of it is on its way.
    const isAlive = lastTurn === 'running' || Boolean(session?.server && session.latest);
    const unrecorded = this.live.sightings.unrecorded(threadId);
    return turns.map((each, index) => {
      const turn = withNotices(withRunning(withUnrecorded(each, unrecorded), running), notices);
      if (turn.status === 'interrupted' && cuts.includes(turn.id)) return { ...turn, cutOff: true };
      if (turn.status !== 'running' || turn.id === session?.running?.id) return turn;
      return atEnd && index === turns.length - 1 && isAlive ? turn : endTurn(turn, 'unfinished');
    });
  }

  /** An item uncut, where the rollout has it under that id. */
  async wholeItem(threadId: string, turnId: string, itemId: string): Promise<Item | null> {
    const seen = this.live.sessions.ephemeral.get(threadId) ?? this.live.sessions.peek(threadId);
    const live = seen?.turns.find(({ id }) => id === turnId);
    return (
      (await this.live.home.readItem(threadId, turnId, itemId)) ?? live?.items.find(({ id }) => id === itemId) ?? null
    );
  }

  /** One of an item's images, which is in a `file` or else in the rollout. Null if it is gone, too large or no image. */
  async image(
    threadId: string,
    turnId: string,
    itemId: string,
    index: number,
    file: string | null = null,
  ): Promise<InlineImage | null> {
    if (file === null) {
      const image = await this.live.home.readImage(threadId, turnId, itemId, index);
      return image && IMAGE_EXTENSIONS.has(image.mime) && image.bytes.length <= MAX_ATTACHMENT_BYTES ? image : null;
    }
    const extension = path.extname(file).slice(1).toLowerCase().replace('jpeg', 'jpg');
    const mime = [...IMAGE_EXTENSIONS].find(([, each]) => each === extension)?.[0];
    const found = await stat(file).catch(() => null);
    return mime && found?.isFile() && found.size <= MAX_ATTACHMENT_BYTES ? { mime, bytes: await readFile(file) } : null;
  }

  readonly turn: RolloutHome['readTurn'] = (threadId, turnId) => this.live.home.readTurn(threadId, turnId);

  readonly search: RolloutHome['search'] = (query, options) => this.live.home.search(query, options);

  private async look(threadId: string, lastTurns?: number): Promise<Turn[]> {
    const recorded = (await this.live.home.lookup(threadId)) ? await this.live.home.readTurns(threadId, lastTurns) : [];
    await this.live.writers.check([threadId]);
    return this.complete(threadId, recorded, true).slice(-(lastTurns ?? 0));
  }

  /** Codex writes a turn's start before it announces it. Nothing tells that from a dead turn in a thread loaded since. */
  private async awaitNotice(threadId: string, turnId: string): Promise<void> {
    const { connections, runs, sessions } = this.live;
    if (!connections.loaded.has(threadId) || runs.of(threadId)?.cuts.includes(turnId)) return;
    const session = sessions.of(threadId);
    await session.until(() => session.latest !== null, NOTICE_MS);
  }
}
