// When a failed check or a conflict goes to a task's thread by itself. `Fixes` gathers the facts, and carries it out.
import type { Turn } from '../transcript/transcript';

export const FIX_COUNTS = Array.from({ length: 11 }, (_, count) => count);
/** What a menu offers. */
export const FIX_CHOICES = [0, 1, 2, 3, 5];
export const FIX_NEEDS_WORKTREE = '"fix" is for a new worktree. Pass "worktree": true too.';
export const FIX_STOPS = ['spent', 'unchanged', 'limit', 'stop', 'failed', 'unsent'] as const;
export type FixStop = (typeof FIX_STOPS)[number];

/** The id of a message that went by itself starts with this, and Codex's history keeps the id. */
export const FIX_PREFIX = 'auto-fix:';
export const isFixMessage = (clientId: string | null): boolean => clientId?.startsWith(FIX_PREFIX) ?? false;

/** A task's `fix`, and the tries since the user's last own message or Land. */
export interface Fixing {
  most: number;
  /** Its keeper sends the tries, or else one of its windows. */
  workspace: string;
  tries: number;
  stopped: FixStop | null;
  /** The last turn and the last landing that have been taken into account. */
  turnId: string | null;
  landingId: string | null;
  /** The tree of the files that the last try began with, until a check passes. */
  files: string | null;
  /** The last try, until its turn has ended. `pid` is the process that has yet to save the message. */
  sent: { id: string; pid: number | null } | null;
}

const AFRESH = { tries: 0, stopped: null, files: null } as const;

/** A turn or a landing from before the choice neither counts nor stops anything. */
export function newFixing(most: number, workspace: string, known?: Pick<Fixing, 'turnId' | 'landingId'>): Fixing {
  return { turnId: null, landingId: null, sent: null, ...known, ...AFRESH, most, workspace };
}

export interface FixFacts {
  /** The thread's last turn, which has ended. */
  turn: Pick<Turn, 'id' | 'status' | 'items' | 'failure' | 'cutOff'> | null;
  /** The user has rewound the turn that was last taken into account. */
  isRewound: boolean;
  landingId: string | null;
  /** What became of `sent`. `abandoned`: its process ended before the message was saved. */
  message: 'onItsWay' | 'lost' | 'abandoned';
  /** No message waits for the thread, and nothing else is at work on the task. */
  isFree: boolean;
  /** The tree of the task's files. */
  files: string;
  /** `trouble` is a conflict or a failure in these files that Codex could mend. */
  found: 'trouble' | 'passed' | 'nothing';
}

function stopAfter({ status, failure, cutOff }: NonNullable<FixFacts['turn']>): FixStop | null {
  if (status === 'completed') return null;
  if (status === 'interrupted' && !cutOff) return 'stop';
  return failure?.cause === 'usageLimit' ? 'limit' : 'failed';
}

/** The record as it should be now. With `sends`, that counts a try which is to be sent. */
export function nextFix(before: Fixing, facts: FixFacts): { fixing: Fixing; sends: boolean } {
  const { turn, landingId, message, files, found } = facts;
  let now = before;
  if (turn && turn.id !== now.turnId) {
    if (turn.items.some((item) => item.type === 'user' && !isFixMessage(item.clientId))) now = { ...now, ...AFRESH };
    const stopped = facts.isRewound ? 'stop' : (stopAfter(turn) ?? now.stopped);
    now = { ...now, turnId: turn.id, sent: null, stopped };
  }
  if (landingId !== null && landingId !== now.landingId) now = { ...now, ...AFRESH, landingId };
  if (now.sent && message === 'lost') now = { ...now, sent: null, stopped: now.stopped ?? 'unsent' };
  if (now.sent && message === 'abandoned') now = { ...now, sent: null, files: null, tries: Math.max(0, now.tries - 1) };

  const stays = (changes: Partial<Fixing> = {}): ReturnType<typeof nextFix> => ({
    fixing: { ...now, ...changes },
    sends: false,
  });
  if (now.sent || now.stopped || !facts.isFree) return stays();
  if (found !== 'trouble') return stays(found === 'passed' ? { files: null } : {});
  if (files === now.files) return stays({ stopped: 'unchanged' });
  if (now.tries >= now.most) return stays({ stopped: 'spent' });
  return { fixing: { ...now, tries: now.tries + 1, files }, sends: true };
}

/** `isFixing`: a try's turn, or the check after it, is under way. */
export type FixView = Pick<Fixing, 'most' | 'tries' | 'stopped'> & { isFixing: boolean };

export function fixViewOf({ most, tries, stopped, files, sent }: Fixing, isChecking: boolean): FixView {
  return { most, tries, stopped, isFixing: !stopped && files !== null && (sent !== null || isChecking) };
}

const triesWords = (count: number): string => (count === 1 ? '1 try' : `${count} tries`);

/** Such as "fixing, try 2 of 3". Why it stopped matters only while the task `hasTrouble`. */
export function fixWords(fix: FixView | null | undefined, hasTrouble: boolean): string | null {
  if (fix?.isFixing) return `fixing, try ${fix.tries} of ${fix.most}`;
  if (!fix?.stopped || !hasTrouble) return null;
  const words: Record<FixStop, string> = {
    spent: `not fixed in ${triesWords(fix.tries)}`,
    unchanged: `fixing ended, as try ${fix.tries} changed nothing`,
    limit: 'fixing ended at a usage limit',
    stop: 'fixing was stopped',
    failed: 'fixing ended, as the turn did not finish',
    unsent: 'fixing ended, as its message was not sent',
  };
  return words[fix.stopped];
}

/** The choice, as a menu has it. */
export function fixChoiceWords(most: number): string {
  return most === 0 ? 'Auto-fix off' : `Auto-fix: ${triesWords(most)}`;
}
