import type { Item } from '../transcript/item';
import type { Turn, TurnStatus } from '../transcript/transcript';

const MAX_CUTS = 50;
const MAX_NOTICES = 50;
const NOTICE_CHARACTERS = 2000;

/** What windows and keepers tell each other about a thread that one of our servers runs, or ran. */
export interface Run {
  threadId: string;
  workspace: string;
  /**
   * Its last turn, from its start until the user knows how it ended. `pid` is the server's parent. A turn that was cut
   * off is `reported` once the user has been told, may be `dismissed`, and stays here until there is a later one.
   */
  turn: {
    id: string;
    pid: number;
    state: 'running' | 'completed' | 'failed' | 'cutOff' | 'reported' | 'dismissed';
  } | null;
  /** The turns that ended with their server. Codex records some of those just as it records the user's Stop. */
  cuts: string[];
  /** What hooks and reviewers have said in its turns, which no rollout records. `after` is an item's id. */
  notices?: Notice[];
  /** Why some of its MCP servers did not start. */
  warnings?: string[];
  /** Its goal has been paused to let its queued messages run or a new sign-in apply, and goes on after that. */
  goalWaits?: boolean;
  /** The commands that were running when a turn last began or ended. A null turn is an earlier one that nobody saw. */
  leftovers?: { itemId: string; turnId: string | null }[];
  /** It has MCP servers or session approvals, which unloading would lose. */
  hasState: boolean;
  /** How many commands have outlived their turns. */
  commands: number;
  /** Someone is waiting for every client to let go of it. */
  releasing: boolean;
}

interface Notice {
  turnId: string;
  after: string | null;
  text: string;
}

/** The ids of a workspace's threads, by what became of them while nobody was looking. */
export interface News {
  completed: string[];
  failed: string[];
  cutOff: string[];
  /** For an approval or an answer. */
  waiting: string[];
}

export const UNLOADED = { hasState: false, commands: 0, releasing: false, warnings: [], leftovers: [] };

export function isBlank({ turn, cuts, notices, goalWaits, leftovers, hasState, commands, releasing }: Run): boolean {
  if (leftovers?.length) return false;
  return !turn && cuts.length === 0 && !notices && !goalWaits && !hasState && commands === 0 && !releasing;
}

/** Every process that hears a notice records it, so the same words at the same place count once. */
export function withNotice({ notices = [] }: Run, turn: Turn, words: string): Partial<Run> {
  // These are the items that a rollout has under the same id.
  const after = turn.items.findLast(({ type }) => type !== 'notice' && type !== 'retry' && type !== 'plan')?.id ?? null;
  const text = words.slice(0, NOTICE_CHARACTERS);
  const known = notices.some(
    (each) => each.turnId === turn.id && each.text === text && (each.after === after || !each.after || !after),
  );
  return known ? {} : { notices: [...notices, { turnId: turn.id, after, text }].slice(-MAX_NOTICES) };
}

/** The turn with those of its recorded notices that it lacks. */
export function withNotices(turn: Turn, notices: Notice[]): Turn {
  const isShown = (text: string): boolean =>
    turn.items.some((item) => item.type === 'notice' && item.text.startsWith(text));
  const missing = notices.filter(({ turnId, text }) => turnId === turn.id && !isShown(text));
  if (missing.length === 0) return turn;
  const items: Item[] = [...turn.items];
  for (const [index, { after, text }] of [...missing.entries()].reverse()) {
    const place = items.findIndex(({ id }) => id === after) + 1 || (after === null ? 0 : items.length);
    items.splice(place, 0, { type: 'notice', id: `notice-${index}`, status: 'completed', text });
  }
  return { ...turn, items };
}

/** A file cannot show that a command is still alive, and so has each of these as cut short. */
export function withRunning(turn: Turn, commands: { itemId: string }[]): Turn {
  const lives = ({ id, status }: Item): boolean =>
    status === 'cutShort' && commands.some(({ itemId }) => itemId === id);
  if (commands.length === 0 || turn.status !== 'completed' || !turn.items.some(lives)) return turn;
  return { ...turn, items: turn.items.map((item) => (lives(item) ? { ...item, status: 'running' } : item)) };
}

export function awaitsContinue(run: Run | null): boolean {
  return run?.turn?.state === 'cutOff' || run?.turn?.state === 'reported';
}

/** What the thread's history proves about a turn whose end no process of ours saw. `held`: some process holds it. */
export function reviewRun(run: Run, last: { id: string; status: TurnStatus } | null, held: boolean): Partial<Run> {
  const { turn } = run;
  if (!turn) return {};
  if (turn.state !== 'running') return last && last.id !== turn.id && run.cuts.includes(turn.id) ? { turn: null } : {};
  // Whoever holds the thread may be about to record the end, and the file may not have the turn yet.
  if (held) return {};
  if (last?.id !== turn.id) return { ...UNLOADED, turn: null };
  if (last.status === 'running') return {};
  if (last.status === 'completed' || last.status === 'failed') return { turn: { ...turn, state: last.status } };
  return { ...UNLOADED, turn: { ...turn, state: 'cutOff' }, cuts: [...run.cuts, turn.id].slice(-MAX_CUTS) };
}
