// The files of a review: their order, their badges, and the words for how much is left.
import { plural } from '../../base/words/plural';
import type { OwnDifference } from './authorship';
import { type CountedChange, sameEntry, someOf } from './snapshot';

/** A file of the work. One whose change was seen and has gone since has the same `before` and `after`. */
export interface ReviewFile extends CountedChange {
  /** From what the user knows of it to what it is now. Null if it is viewed. */
  news: CountedChange | null;
  /** It is generated, or a lockfile. */
  isGenerated: boolean;
  /** Set for a file that is too large to compare. It changes whenever the file does. */
  stamp?: string;
}

export interface ReviewList extends Pick<OwnDifference, 'shares'> {
  threadId: string;
  store: string;
  /** Null once the worktree is removed. */
  root: string | null;
  /** The snapshot that it was read from. */
  tree: string;
  files: ReviewFile[];
  /** The user has marked some of the work before. */
  hasEarlier: boolean;
  /** Files in a shared checkout that are too large for anyone to know whether the thread changed them. */
  uncompared: string[];
}

const GENERATED = [
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb|go\.sum|packages\.lock\.json|Package\.resolved)$/,
  /\.(lock|lockfile|snap|pb\.go|pb\.cc|pb\.h|g\.dart|designer\.cs)$|\.min\.(js|css)$|\.(js|css)\.map$|_pb2(_grpc)?\.pyi?$/i,
  /[._]generated\.\w+$|(^|\/)(dist|node_modules|vendor|generated|__generated__)\//,
];

/** `attribute` is the file's `linguist-generated`, which has the last word either way. */
export function isGenerated(name: string, attribute: string | undefined): boolean {
  return attribute ? attribute === 'set' || attribute === 'true' : GENERATED.some((pattern) => pattern.test(name));
}

export function inReviewOrder(a: ReviewFile, b: ReviewFile): number {
  return Number(a.isGenerated) - Number(b.isGenerated) || (a.path < b.path ? -1 : 1);
}

/** Its change was seen, and the work no longer has it. */
export function isReverted({ before, after, from, stamp }: ReviewFile): boolean {
  return !from && !stamp && sameEntry(before, after);
}

/** What its diff shows. */
export function shownOf(file: ReviewFile, sinceReview: boolean): CountedChange {
  return ((sinceReview || isReverted(file)) && file.news) || file;
}

/** The user has seen an earlier version of its change. */
export const isPartlySeen = ({ before, news }: ReviewFile): boolean => news !== null && !sameEntry(news.before, before);

export const BADGES = { A: 'Added', M: 'Modified', D: 'Deleted', R: 'Renamed' };

/** Git's letter for it. */
export function badgeOf(file: ReviewFile): keyof typeof BADGES {
  const { before, after, from } = shownOf(file, false);
  return from ? 'R' : !before ? 'A' : after ? 'M' : 'D';
}

/** The first unviewed file after this one, going round to the start. */
export function nextUnviewed(files: ReviewFile[], after?: string): ReviewFile | undefined {
  const at = files.findIndex(({ path }) => path === after) + 1;
  return [...files.slice(at), ...files.slice(0, at)].find(({ news }) => news);
}

/** The paths that differ, as Git lists them when it looks for no renames. */
export function pathsOf(files: ReviewFile[], sinceReview: boolean): string[] {
  const changes = files.flatMap((file) => {
    if (file.stamp) return [];
    return sinceReview ? (file.news ?? []) : isReverted(file) ? [] : file;
  });
  return [...new Set(changes.flatMap(({ path, from }) => (from ? [from, path] : path)))].sort();
}

export const unseenWords = (count: number): string => `${plural(count, 'file')} new to you`;

export function unseenSentence({ files }: ReviewList): string | null {
  const unseen = files.flatMap(({ path, news }) => (news ? path : []));
  return unseen.length > 0 ? `${unseenWords(unseen.length)}: ${someOf(unseen, 3)}.` : null;
}
