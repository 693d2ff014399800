import { Lanes } from '../../base/lanes';
import { Signal } from '../../base/signal';
import type { Lines } from '../../model/board/board';
import { oneLine } from '../../model/thread/prompt';
import type { ThreadSummary } from '../../model/thread/thread';
import { activityOf } from '../../model/transcript/activity';
import { countLines } from '../../model/transcript/fileChange';
import type { Turn } from '../../model/transcript/transcript';
import type { Sessions } from '../live/sessions';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import type { Files } from '../tasks/files';

const ANSWER_CHARACTERS = 2000;

/** As much of a thread's last turn as a row shows. */
export interface LastTurn extends Pick<Turn, 'startedAt' | 'endedAt'> {
  words: string;
  lines: Lines | null;
}

interface Parts {
  catalog: Catalog;
  files: Files;
  sessions: Sessions;
  transcripts: Transcripts;
}

function sumOf(all: (Lines | null)[]): Lines | null {
  const sum = (side: keyof Lines): number => all.reduce((total, lines) => total + (lines?.[side] ?? 0), 0);
  return all.length > 0 ? { added: sum('added'), removed: sum('removed') } : null;
}

function editedLines({ items }: Turn): Lines | null {
  const edits = items.flatMap((item) => (item.type === 'edit' && item.status === 'completed' ? item.changes : []));
  return sumOf(edits.map(countLines));
}

/** The start of an answer, without its tables and the commonest marks of Markdown. */
function gistOf(answer: string): string {
  const start = answer.slice(0, ANSWER_CHARACTERS).replace(/^\|.*$/gm, '');
  return oneLine(start.replace(/^(#+|[-*>]|```\w*)\s+|\*\*|`/gm, '').replace(/\[([^\]]*)\]\([^)]*\)/g, '$1'));
}

function wordsOf(turn: Turn): string {
  if (turn.status === 'running') return activityOf(turn);
  const answer = turn.items.findLast((item) => item.type === 'agent' || item.type === 'plan');
  return oneLine(turn.failure?.message ?? '') || gistOf(answer?.text ?? '');
}

/** Reads a thread's last turn when a row first asks for it, and again when the thread has changed. */
export class LastTurns {
  readonly onDidChange = new Signal();
  private readonly known = new Map<string, { of: unknown[]; turn: LastTurn | null }>();
  private readonly reading = new Lanes();

  constructor(private readonly parts: Parts) {}

  of(thread: ThreadSummary): LastTurn | null {
    const { catalog, sessions } = this.parts;
    const live = sessions.live(thread.id)?.running;
    if (live) return { startedAt: live.startedAt, endedAt: null, words: wordsOf(live), lines: editedLines(live) };
    const known = this.known.get(thread.id) ?? { of: [], turn: null };
    const of = [thread, catalog.state(thread.id).lastTurn];
    if (of.some((fact, at) => fact !== known.of[at]) && this.reading.length(thread.id) === 0) {
      this.known.set(thread.id, Object.assign(known, { of }));
      void this.reading.run(thread.id, async () => {
        known.turn = await this.read(thread.id).catch(() => null);
        this.onDidChange.fireSoon();
      });
    }
    return known.turn;
  }

  drained(): Promise<unknown> {
    return this.reading.drained();
  }

  private async read(threadId: string): Promise<LastTurn | null> {
    const { files, transcripts } = this.parts;
    const [turn] = await transcripts.read(threadId, 1);
    if (!turn || turn.inherited) return null;
    const isMeasured = turn.status !== 'running' && !files.taskOf(threadId);
    const changed = isMeasured ? await files.turnChanges(threadId, turn.id).catch(() => null) : null;
    const lines = changed ? sumOf(changed.changes.map((change) => change.lines)) : editedLines(turn);
    // A rollout has only finished items, so it cannot tell what a turn is doing.
    const words = turn.status === 'running' ? '' : wordsOf(turn);
    return { startedAt: turn.startedAt, endedAt: turn.endedAt, words, lines };
  }
}
