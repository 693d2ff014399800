// Whose change is it? Two snapshots show all that happened in a checkout during a turn, whoever did it.
import { baseName, isWithin } from '../../base/disk/pathKey';
import { type Change, type Difference, type Entry, sameEntry, someOf } from './snapshot';

export type Author = 'turn' | 'thread' | 'user' | 'commit' | 'unknown';

/** A file that the user saved in an editor during a turn. A side is missing where its content was not seen. */
export interface TurnSave {
  /** It can name a folder that was moved or deleted. */
  path: string;
  at: number;
  before?: Entry | null;
  after?: Entry | null;
}

/** A command, or anything else that can write files without saying which. */
export interface Writer {
  text: string;
  from: number;
  to: number;
  /** The keys of the folders that its sandbox could write, or null for any. */
  reach: string[] | null;
}

/** What a turn is known to have done. Files are given by `pathKey`. */
export interface Doings {
  edited: ReadonlySet<string>;
  writers: Writer[];
}

/** What is known of one stretch of a file's change. */
export interface Evidence {
  file: string;
  /** What accounts for exactly this stretch, if anything does. */
  source: 'save' | 'commit' | 'edit' | null;
  /** When it was written. */
  at: number | null;
  /** One of the turn's own edits is somewhere in it, and could not be told from the rest. */
  holdsEdit: boolean;
}

/** The one answer to whose change it is. `others` are the turns of other threads that ran in the checkout meanwhile. */
export function authorOf({ file, source, at, holdsEdit }: Evidence, own: Doings, others: Doings[]): Author {
  if (source) return ({ save: 'user', commit: 'commit', edit: 'turn' } as const)[source];
  const couldWrite = ({ from, to, reach }: Writer): boolean =>
    (at === null || (from <= at && at <= to)) && (reach?.some((folder) => isWithin(file, folder)) ?? true);
  const mine = own.writers.filter(couldWrite);
  const theirs = others.flatMap(({ writers }) => writers).filter(couldWrite);
  const [iName, theyName] = [mine, theirs].map((writers) => writers.some(({ text }) => mentions(text, file)));
  const theyEdit = others.some(({ edited }) => edited.has(file));
  if (holdsEdit) return iName && !theyName && !theyEdit ? 'turn' : 'unknown';
  if (theyEdit) return 'thread';
  if (mine.length === 0) return theirs.length > 0 ? 'thread' : 'user';
  // Another editor or a terminal can write while a command runs, so that alone does not make a file the command's.
  return iName === theyName ? 'unknown' : iName ? 'turn' : 'thread';
}

/** What is not known is shown and taken back with the turn's own, but marked. */
export function countsAsOwn(author: Author): boolean {
  return author === 'turn' || author === 'unknown';
}

function mentions(text: string, file: string): boolean {
  const name = baseName(file).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`(?<![\\w.-])${name}(?![\\w./-])`, 'i').test(text);
}

const READER =
  /^(|done|(cat|cd|echo|grep|head|ls|nl|pwd|rg|sleep|tail|test|wc|\[|git (status|diff|log|show)|sed -n)( .*)?)$/;

/** Whether a command line is plainly one that writes no file. Most of a model's commands are. */
export function onlyReads(command: string): boolean {
  const bare = command.replace(/'[^']*'|"[^"$`\\]*"/g, 'text').replace(/\d?>(&\d|\s*\/dev\/null)/g, '');
  if (/[>`(]|\s(--output|--in-place|--pre)\b|\bsed\b[^;&|]*\s-\w*i/.test(bare)) return false;
  return bare.split(/[;&|\n]/).every((step) => READER.test(step.trim().replace(/^(until|while|do) /, '')));
}

/** Adds a save. One that follows straight on the file's last is joined to it, so that saving often takes no more room. */
export function withSave(saves: TurnSave[], save: TurnSave): TurnSave[] {
  const last = saves.findLast(({ path }) => path === save.path);
  // Both the window that saved and the process that records the turn can report one save.
  if (last?.at === save.at) return saves.map((each) => (each === last ? { ...last, ...save } : each));
  const follows = last && (last.after === undefined || save.before === undefined || sameEntry(last.after, save.before));
  return follows ? [...saves.filter((each) => each !== last), { ...save, before: last.before }] : [...saves, save];
}

/**
 * Cuts a file's change into the stretches that the user's saves made, and those between them. Where a save's content was
 * not seen, all that may have been part of it counts as saved.
 */
export function cutAtSaves(
  { path, before, after }: Change,
  saves: TurnSave[],
  endedAt: number,
): (Change & { saved: boolean })[] {
  const stretches: (Change & { saved: boolean })[] = [];
  let [from, isSaving] = [before, false];
  const reach = (to: Entry | null, saved: boolean): void => {
    if (!sameEntry(from, to)) stretches.push({ path, before: from, after: to, saved });
    from = to;
  };
  for (const save of saves) {
    const isFile = save.path === path;
    if (!isFile && !path.startsWith(`${save.path}/`)) continue;
    if (isFile && save.before !== undefined) reach(save.before, isSaving);
    // A save that came while the last snapshot was being taken may or may not be in it.
    const result = isFile && save.at <= endedAt ? save.after : undefined;
    if (result !== undefined) reach(result, true);
    isSaving = result === undefined;
  }
  reach(after, isSaving);
  return stretches;
}

/** The files in which each author has a share, but for the turn itself. */
export type OtherShares = Record<Exclude<Author, 'turn'>, string[]>;

/** The changes that count as a thread's own, with what is known of the rest where it shares its folder. */
export interface OwnDifference extends Difference {
  shares?: OtherShares;
  /** Files that are shown with others' changes too, as those have since changed the same lines. */
  entangled?: string[];
}

export function otherShares(shares: { path: string; author: Author }[]): OtherShares {
  const of = (author: Author): string[] => [
    ...new Set(shares.flatMap((each) => (each.author === author ? each.path : []))),
  ];
  return { user: of('user'), thread: of('thread'), commit: of('commit'), unknown: of('unknown') };
}

/** A sentence for each author whose changes are not the turn's. `fate` says what becomes of those. */
export function othersWords({ user, thread, commit }: OtherShares, fate: string): string[] {
  return [
    user.length > 0 && `Your changes to ${someOf(user)} ${fate}.`,
    thread.length > 0 && `Another thread's changes to ${someOf(thread)} ${fate}.`,
    commit.length > 0 && `The changes that came with commits to ${someOf(commit)} ${fate}.`,
  ].filter((words) => words !== false);
}

export function unknownWords(paths: string[]): string {
  return `It is not known who changed ${someOf(paths)}: a command, or something else at the same time.`;
}
