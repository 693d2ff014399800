import { readFile, realpath } from 'node:fs/promises';
import path from 'node:path';
import { checkoutOf } from '../../base/disk/checkout';
import { nameIn } from '../../base/disk/nameIn';
import { checkPath } from '../../base/disk/userPath';
import { once } from '../../base/once';
import { plural } from '../../base/words/plural';
import { blameLines } from '../../git/blame';
import { findCheckout } from '../../git/checkout';
import { NoRepositoryError } from '../../git/git';
import { hashesIn, printOf } from '../../model/forks/lineMap';
import { edgedLines } from '../../model/forks/writtenLines';
import { ownWords } from '../../model/thread/prompt';
import { withoutMarks } from '../../model/transcript/phrase';
import { turnOf } from '../snapshots/writtenLog';
import { Inquiry, type Line, type Parts, type Place, type Verdict } from './inquiry';

const MOST_LINES = 2000;

/** The turn that wrote some of the lines that were asked about. */
export interface Authorship {
  threadId: string;
  turnId: string;
  prompt: string;
  /** What Codex said last in that turn. */
  answer: string;
  model: string | null;
  at: number | null;
  /** It is false if any of the lines is a guess. */
  certain: boolean;
  lines: number[];
  guessed: number[];
}

const versionOf = (text: string): Pick<Line, 'texts' | 'hashes'> => {
  const texts = edgedLines(text);
  return { texts, hashes: hashesIn(printOf(texts)) };
};

/** Who wrote a file's lines. It reads the user's repository, and writes nothing there. */
export class Authors {
  private readonly places = new Map<string, Place>();

  constructor(private readonly parts: Parts) {}

  /** Lines count from 1. `shown` is the file's text, if that is not what is on disk. The most lines come first. */
  async of(typed: string, first: number, last = first, shown?: string): Promise<Authorship[]> {
    const file = await realpath(await checkPath(typed, 'file'));
    const text = shown ?? (await readFile(file, 'utf8'));
    const now = versionOf(text);
    const count = now.texts.length - 2;
    // An editor shows an empty line after the last line end.
    if (first > count + 1) throw new Error(`${typed} has only ${plural(count, 'line')}.`);
    if (last - first >= MOST_LINES) throw new Error(`Ask about at most ${plural(MOST_LINES, 'line')} at a time.`);
    if (first > count) return [];
    const { git } = this.parts;
    const [found, blamed] = await Promise.allSettled([
      this.checkoutAt(path.dirname(file)),
      blameLines(git, file, text, first, Math.min(last, count)),
    ]);
    if (found.status === 'rejected' && !(found.reason instanceof NoRepositoryError)) throw found.reason;
    if (found.status === 'fulfilled' && blamed.status === 'rejected') throw blamed.reason;
    const checkout = found.status === 'fulfilled' ? found.value : this.outsideGit(file);
    const versionIn = once(async (blob) =>
      versionOf(String(await git.bytes(['cat-file', 'blob', blob], { cwd: checkout.root }))),
    );
    const lines: Line[] = [];
    for (let number = first; number <= Math.min(last, count); number++) {
      const origin = (blamed.status === 'fulfilled' && blamed.value[number - first]) || null;
      if (!now.texts[number]?.trim()) continue;
      const version = origin ? await versionIn(`${origin.commit}:${origin.path}`) : now;
      const at = origin?.line ?? number;
      const hasMoved = [-1, 1].some((away) => version.hashes[at + away] !== now.hashes[number + away]);
      lines.push({ ...version, number, origin, at, hasMoved });
    }
    return this.describe(lines, await new Inquiry(this.parts, checkout, nameIn(checkout.root, file)).verdicts(lines));
  }

  /** For a window whose user has asked once, and is likely to again. */
  readAhead(): void {
    this.parts.written.readAhead();
  }

  /** Git is asked once for each checkout, as to start it takes as long as a short blame. */
  private async checkoutAt(folder: string): Promise<Place> {
    const seen = await checkoutOf(folder).catch(() => null);
    const key = JSON.stringify(seen);
    const place = (seen && this.places.get(key)) ?? (await findCheckout(this.parts.git, folder));
    this.places.set(key, place);
    return place;
  }

  /** With no repository there are only the patches, of the threads in the nearest folder that has any. */
  private outsideGit(file: string): Place {
    const folders = new Set([...this.parts.catalog.threads.values()].map(({ cwd }) => cwd));
    let root = path.dirname(file);
    while (!folders.has(root) && path.dirname(root) !== root) root = path.dirname(root);
    return { root: folders.has(root) ? root : path.dirname(file), repository: '' };
  }

  private async describe(lines: Line[], verdicts: (Verdict | null)[]): Promise<Authorship[]> {
    const all: Authorship[] = [];
    for (const [turnId, { threadId }] of new Map(
      verdicts.flatMap((each) => (each ? [[each.turn.turnId, each.turn]] : [])),
    )) {
      const found = await turnOf(this.parts, threadId, turnId);
      if (!found) continue;
      const own = lines.flatMap(({ number }, at) =>
        verdicts[at]?.turn.turnId === turnId ? { ...verdicts[at], number } : [],
      );
      const { items, startedAt } = found.turn;
      all.push({
        threadId: found.threadId,
        turnId,
        prompt: ownWords(items.find((item) => item.type === 'user')?.text ?? ''),
        answer: withoutMarks(items.findLast((item) => item.type === 'agent')?.text ?? '').trim(),
        model: found.model,
        at: startedAt,
        certain: own.every(({ certain }) => certain),
        lines: own.map(({ number }) => number),
        guessed: own.flatMap(({ number, certain }) => (certain ? [] : number)),
      });
    }
    return all.sort((a, b) => b.lines.length - a.lines.length);
  }
}
