import { fenced } from '../transcript/markdownText';
import { follow, hashOf, linesOf, printOf, type Span, startsOf } from './lineMap';

export type Author = { type: 'user' } | { type: 'codex' } | { type: 'reviewer'; name: string };

export const authorName = (author: Author): string =>
  author.type === 'reviewer' ? `@${author.name}` : { user: 'You', codex: 'Codex' }[author.type];

/** `none`: it is somebody else's, and the user has not sent it on. `message`: the outbox knows what became of it. */
export type Delivery =
  { type: 'none' } | { type: 'waiting' } | { type: 'message'; id: string } | { type: 'delivered'; edited: boolean };

/** A comment's first text, or a follow-up. */
export interface Remark {
  id: string;
  author: Author;
  text: string;
  delivery: Delivery;
}

/** What it takes to find a comment's lines again. */
export interface Anchor {
  /** `printOf` the text that the comment was made on. */
  print: string;
  /** `hashOf` the lines that stood in the comment's place when the user last wrote in it. */
  seen: string;
  /** The commit that was checked out, and the hashes of the names of the files that it lacked. Any other file is newer. */
  head: string | null;
  added: string;
}

/** Remarks on some lines, which stay until the user resolves them. */
export interface ReviewComment {
  id: string;
  /** From the checkout's root, with `/`, when the comment was made. */
  path: string;
  /** The name that its file was last found under, if that is another. */
  renamed: string | null;
  /** From 1, when the comment was made. */
  line: number;
  endLine: number;
  /** Those lines then. */
  quote: string;
  /** Set for a comment on the file as it was before the changes: that file's place in the snapshots. */
  old: { store: string; id: string } | null;
  /** Null in a comment from the first format, which is found by its quote alone. */
  anchor: Anchor | null;
  remarks: Remark[];
}

export const REMARK_STATES = ['finding', 'waiting', 'queued', 'sent', 'notSent', 'unconfirmed'] as const;
export type RemarkState = (typeof REMARK_STATES)[number];

/** Where a comment is now. Lines count from 1. */
export interface Place {
  path: string;
  line: number;
  endLine: number;
  /** What has become of its lines since the user last wrote in it. */
  code: 'same' | 'changed' | 'deleted' | 'fileGone';
  /** The lines that stand there, or null if none do. */
  current: string | null;
}

export interface PlacedComment extends Place, Pick<ReviewComment, 'id' | 'quote' | 'old'> {
  /** The lines that it was made on. */
  made: Pick<Place, 'path' | 'line' | 'endLine'>;
  /** `isDue`: it goes with the next Send. */
  remarks: (Remark & { state: RemarkState; isDue: boolean })[];
}

function spanOf({ line, endLine, quote, old, anchor }: ReviewComment, print: string): Span {
  const [made, wanted] = [{ start: line - 1, end: endLine }, printOf(linesOf(quote))];
  const at = (start: number): Span => ({ start, end: start + endLine - line + 1 });
  const starts = old ? [] : startsOf(wanted, print);
  const [nearest] = starts.sort((a, b) => Math.abs(a - made.start) - Math.abs(b - made.start));
  if (!anchor) return nearest === undefined ? made : at(nearest);
  // A diff takes a block that was moved for a deletion. Lines that each text has just once are the same lines.
  const isUnique = starts.length === 1 && startsOf(wanted, anchor.print).length === 1;
  return nearest !== undefined && isUnique ? at(nearest) : follow(anchor.print, print, made);
}

/** `file` is the comment's file now, or null if there is none. */
export function placeOf(comment: ReviewComment, file: { path: string; text: string } | null): Place {
  const { path, line, endLine, quote, old, anchor } = comment;
  if (!file) return { path, line, endLine, code: 'fileGone', current: null };
  const lines = linesOf(file.text);
  const { start, end } = spanOf(comment, printOf(lines));
  const current = Math.min(end, lines.length) > start ? lines.slice(start, end).join('\n') : null;
  const isSame = anchor ? anchor.seen === seenOf(current) : old !== null || current === quote;
  const within = (at: number): number => Math.min(at, lines.length);
  const code = isSame ? 'same' : current === null ? 'deleted' : 'changed';
  return { path: file.path, line: within(start + 1), endLine: within(Math.max(start + 1, end)), code, current };
}

export function seenOf(current: string | null): string {
  return current === null ? '' : hashOf(current);
}

export function lineRange({ line, endLine }: Pick<Place, 'line' | 'endLine'>): string {
  return endLine > line ? `${line}-${endLine}` : `${line}`;
}

export function byPlace(a: Place, b: Place): number {
  return a.path.localeCompare(b.path) || a.line - b.line;
}

const CODE_WORDS = { same: '', changed: 'Changed since', deleted: 'Deleted since', fileGone: 'The file is gone' };

/** What the user must know of its lines, if anything. */
export function placeWords({ code, old, made }: PlacedComment): string {
  const side = old && `On old ${made.endLine > made.line ? 'lines' : 'line'} ${lineRange(made)}`;
  return [side, CODE_WORDS[code]].filter(Boolean).join(' · ');
}

const STATE_WORDS: Record<RemarkState, string> = {
  finding: 'Finding',
  waiting: 'Not sent',
  queued: 'Waiting for Codex',
  sent: 'Sent',
  notSent: 'Not sent: its message is in the Outbox',
  unconfirmed: 'May have been sent',
};

export function stateWords({ author, state, delivery }: PlacedComment['remarks'][number]): string {
  if (author.type === 'reviewer') return 'On the pull request';
  return delivery.type === 'delivered' && delivery.edited ? 'Sent in a message that you edited' : STATE_WORDS[state];
}

/** One message for the remarks that are due. `cite` gives a path as the thread knows it. */
export function commentsMessage(comments: PlacedComment[], cite: (path: string) => string): string {
  const parts = comments.toSorted(byPlace).map((comment) => {
    const { code, current, old, quote, remarks } = comment;
    const standing = !old && code === 'same' ? current : null;
    const since = code === 'fileGone' ? ' (this file is gone)' : ' (these lines have changed since)';
    const note = old ? ' (before your changes)' : standing === null ? since : '';
    const place = old ? comment.made : comment;
    const due = remarks.filter(({ isDue }) => isDue);
    const texts = [
      ...due.map(({ author, text }) => (author.type === 'codex' ? `Your review found: ${text}` : text)),
      ...remarks.filter(({ state }) => state === 'sent').map(({ text }) => `This follows up on: ${text}`),
    ];
    return `${cite(place.path)}:${lineRange(place)}${note}\n${fenced(`${standing ?? quote}\n`)}\n${texts.join('\n')}`;
  });
  return [`Address ${parts.length > 1 ? 'these review comments' : 'this review comment'}.`, ...parts].join('\n\n');
}
