import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { IMAGE_EXTENSIONS, MAX_ATTACHMENT_BYTES } from '../../model/messages/attachment';
import { withNotices } from '../../model/thread/run';
import type { Item } from '../../model/transcript/item';
import { overlay } from '../../model/transcript/overlay';
import { endTurn, type Turn } from '../../model/transcript/transcript';
import type { History } from '../../rollouts/history/history';
import type { InlineImage } from '../../rollouts/history/transcript';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Runs } from '../live/runs';
import type { Sessions } from '../live/sessions';
import type { Writers } from '../live/writers';
import type { Catalog } from './catalog';

/** A thread's turns as they truly stand: the file, what was seen live, and whether the writer lives. */
export class Transcripts {
  constructor(
    private readonly live: { home: RolloutHome; runs: Runs; sessions: Sessions; writers: Writers },
    private readonly catalog: Catalog,
  ) {}

  async read(threadId: string, lastTurns?: number): Promise<Turn[]> {
    if (lastTurns === 0) return [];
    const ephemeral = this.live.sessions.ephemeral.get(threadId);
    if (ephemeral) return [...ephemeral.turns];
    const recorded = (await this.live.home.lookup(threadId)) ? await this.live.home.readTurns(threadId, lastTurns) : [];
    await this.live.writers.check([threadId]);
    return this.complete(threadId, recorded, true).slice(-(lastTurns ?? 0));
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
    const { cuts = [], notices = [] } = this.live.runs.of(threadId) ?? {};
    return turns.map((each, index) => {
      const turn = withNotices(each, notices);
      if (turn.status === 'interrupted' && cuts.includes(turn.id)) return { ...turn, cutOff: true };
      if (turn.status !== 'running' || turn.id === session?.running?.id) return turn;
      const { lastTurn } = this.catalog.state(threadId, { recorded: 'running', live: null });
      return atEnd && index === turns.length - 1 && lastTurn === 'running' ? turn : endTurn(turn, 'unfinished');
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

  readonly search: RolloutHome['search'] = (query, options) => this.live.home.search(query, options);
}
