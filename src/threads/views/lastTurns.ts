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
export interface LastTurn extends Pick<Turn, 'id' | 'startedAt' | 'endedAt'> {
  words: string;
  lines: Lines | null;
  resetsAt: number | null;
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
  const marks = /^[ \t]*(?:[-*+]|\d+[.)])\s+\[[ xX]\]\s+|^(#+|[-*>]|```\w*)\s+|\*\*|`/gm;
  return oneLine(start.replace(marks, '').replace(/\[([^\]]*)\]\([^)]*\)/g, '$1'));
}

function wordsOf(turn: Turn): string {
  if (turn.status === 'running') return activityOf(turn);
  const answer = turn.items.findLast((item) => item.type === 'agent' || item.type === 'plan');
  return oneLine(turn.failure?.message ?? '') || gistOf(answer?.text ?? '');
}

function lastTurnOf(turn: Turn): LastTurn {
  const { id, startedAt, endedAt, failure } = turn;
  return {
    id,
    startedAt,
    endedAt,
    words: wordsOf(turn),
    lines: editedLines(turn),
    resetsAt: failure?.resetsAt ?? null,
  };
}

/** Reads a thread's last turn when a row first asks for it, and again when the thread has changed. */
export class LastTurns {
  readonly onDidChange = new Signal();
  private readonly known = new Map<string, { of: unknown[]; state: string; turn: LastTurn | null }>();
  private readonly reading = new Lanes();

  constructor(private readonly parts: Parts) {}

  of(thread: ThreadSummary): LastTurn | null {
    const { catalog, sessions } = this.parts;
    const live = sessions.live(thread.id)?.latest;
    if (live?.status === 'running') return lastTurnOf(live);
    const known = this.known.get(thread.id) ?? { of: [], state: '', turn: null };
    const state = `${catalog.state(thread.id).lastTurn}`;
    const of = [thread, state, live?.id];
    if (of.some((fact, at) => fact !== known.of[at]) && this.reading.length(thread.id) === 0) {
      this.known.set(thread.id, Object.assign(known, { of }));
      void this.reading.run(thread.id, async () => {
        Object.assign(known, { turn: await this.read(thread.id).catch(() => null), state });
        this.onDidChange.fireSoon();
      });
    }
    // What was read of another turn must not stand beside this one's state.
    const isCurrent = known.state === state && (!live || live.id === known.turn?.id);
    return isCurrent ? known.turn : live ? lastTurnOf(live) : null;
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
    return { ...lastTurnOf(turn), words, lines };
  }
}
