import { readFile, realpath } from 'node:fs/promises';
import path from 'node:path';
import { checkoutOf } from '../../base/disk/checkout';
import { nameIn } from '../../base/disk/nameIn';
import { pathKey } from '../../base/disk/pathKey';
import { checkPath, exists } from '../../base/disk/userPath';
import { plural } from '../../base/words/plural';
import { blameLines, hasComeOrGone, type LineOrigin } from '../../git/blame';
import { type Checkout, findCheckout, findCommit } from '../../git/checkout';
import { type Git, NoRepositoryError } from '../../git/git';
import { nameFor } from '../../git/store/store';
import { type Arrival, claimOf, likeliest } from '../../model/forks/attribution';
import { hashesIn, printOf } from '../../model/forks/lineMap';
import { CONTEXT_LINES, edgedLines, isCommonplace, isTelling, writtenByPatch } from '../../model/forks/writtenLines';
import { ownWords } from '../../model/thread/prompt';
import { withoutMarks } from '../../model/transcript/phrase';
import type { FileRecords } from '../snapshots/fileRecords';
import { arrivalOf } from '../snapshots/pruning';
import { turnOf, type WrittenLog } from '../snapshots/writtenLog';
import type { Catalog } from '../status/catalog';
import { Projects } from '../status/projects';
import type { Transcripts } from '../status/transcripts';
import type { WrittenTurn } from '../storage/writtenFormat';
import type { Registry } from '../tasks/registry';

const MOST_LINES = 2000;
/** Git's times are in whole seconds. */
const CLOCK_MS = 1000;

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

interface Parts {
  catalog: Catalog;
  git: Git;
  records: FileRecords;
  registry: Registry;
  transcripts: Transcripts;
  written: WrittenLog;
}

/** A line in the file as it was in the commit that brought it, or as it is now if none has. */
interface Line {
  number: number;
  origin: LineOrigin | null;
  texts: string[];
  hashes: string[];
  at: number;
  /** It has other neighbours now. */
  hasMoved: boolean;
}

type Place = Pick<Checkout, 'root' | 'repository'>;

interface Verdict {
  turn: WrittenTurn;
  certain: boolean;
}

const versionOf = (text: string): Pick<Line, 'texts' | 'hashes'> => {
  const texts = edgedLines(text);
  return { texts, hashes: hashesIn(printOf(texts)) };
};

function once<T>(make: (key: string) => T): (key: string) => T {
  const made = new Map<string, T>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as T);
}

/** Whether that is the file's name in its checkout. Once the file has gone, as with its worktree, only its path's end tells. */
async function hasName(file: string, name: string): Promise<boolean> {
  if (!file.replaceAll(path.sep, '/').endsWith(`/${name}`)) return false;
  const real = await realpath(file).catch(() => null);
  const checkout = real && (await checkoutOf(path.dirname(real)).catch(() => null));
  return !checkout || pathKey(real) === pathKey(path.join(checkout.root, name));
}

/** One question about one file. */
class Inquiry {
  private readonly isThere = once((name) => exists(path.join(this.checkout.root, name), 'file'));
  private readonly arrivalFrom = once((root) => this.findArrival(root));

  constructor(
    private readonly parts: Parts,
    private readonly checkout: Place,
    private readonly name: string,
  ) {}

  async verdicts(lines: Line[]): Promise<(Verdict | null)[]> {
    const near = lines.flatMap(({ texts, at }) => {
      const own = texts[at] ?? '';
      return isTelling(own)
        ? own
        : texts.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).filter(isTelling);
    });
    const hashes = [...new Set(lines.map(({ hashes, at }) => hashes[at] ?? ''))];
    const texts = [...new Set(near.map((text) => text.trim()))];
    const watched = await this.parts.written.find(nameFor(this.checkout.repository), hashes, texts);
    let patched: Promise<WrittenTurn[]> | undefined;
    const verdicts: (Verdict | null)[] = [];
    for (const line of lines) {
      const found = await this.judge(line, watched);
      if (!found) patched ??= this.patches(lines);
      verdicts.push(found ?? (await this.judge(line, (await patched) ?? [])));
    }
    return verdicts;
  }

  private async judge({ origin, texts, hashes, at, hasMoved }: Line, turns: WrittenTurn[]): Promise<Verdict | null> {
    const { git } = this.parts;
    const isCommon = isCommonplace(texts[at] ?? '');
    const claims = [];
    for (const turn of turns) {
      if (origin && origin.committedAt + CLOCK_MS < turn.startedAt) continue;
      for (const file of turn.files) {
        const isSameFile = file.path === this.name || file.path === origin?.path;
        const claim = claimOf(file, hashes, at, { isSameFile, isCommonplace: isCommon });
        // If the turn's own file is still there, this line is somebody's copy.
        if (claim && (isSameFile || !(await this.isThere(file.path))))
          claims.push({ ...claim, turn, at: turn.startedAt, arrival: await this.arrivalOf(turn) });
      }
    }
    const best = likeliest(claims);
    if (!best?.certain) return best;
    const { turn } = best;
    // Git takes such a line for an older one like it that stood nearby.
    if (isCommon && hasMoved) return { turn, certain: false };
    // A commit that is older than the turn has been amended or rebased since, and may have had the line before.
    if (origin && origin.authoredAt + CLOCK_MS < turn.startedAt) return { turn, certain: false };
    // Whoever put back a line that had been taken out may have typed it.
    const tip = origin ? origin.parent : await findCommit(git, this.checkout.root, 'HEAD');
    const [name, text] = [origin?.path ?? this.name, texts[at]?.trim() ?? ''];
    const mayBeAgain = tip !== null && tip !== turn.head && isTelling(text);
    return {
      turn,
      certain: !(mayBeAgain && (await hasComeOrGone(git, this.checkout.root, tip, name, text, turn.startedAt))),
    };
  }

  private async arrivalOf({ root, startedAt }: WrittenTurn): Promise<Arrival> {
    const former = this.parts.records.former.get(this.checkout.repository) ?? [];
    return (
      former.find(({ folder, removedAt }) => folder === root && removedAt >= startedAt)?.arrival ??
      this.arrivalFrom(root)
    );
  }

  private async findArrival(root: string): Promise<Arrival> {
    const { git, records, registry } = this.parts;
    if (root === this.checkout.root) return 'brought';
    const [task, asker] = [registry.taskAt(root), registry.taskAt(this.checkout.root)];
    if (asker?.sourceRoot === root || asker?.stack?.after.some(({ id }) => id === task?.id)) return 'brought';
    if (!task) return 'committed';
    const known = arrivalOf(records, task, task.last?.head ?? null);
    if (known !== 'never' || task.last) return known;
    return arrivalOf(records, task, (await findCheckout(git, root).catch(() => null))?.head ?? null);
  }

  /** What the rollouts say of the turns that have no snapshots. */
  private async patches(lines: Line[]): Promise<WrittenTurn[]> {
    const { catalog, registry, transcripts, written } = this.parts;
    const { root } = this.checkout;
    const projects = new Projects(
      [
        { path: root, name: '' },
        { path: registry.homeOf(root), name: '' },
      ],
      registry.homeOf,
    );
    const found: WrittenTurn[] = [];
    for (const changedFile of new Set([this.name, ...lines.flatMap(({ origin }) => origin?.path ?? [])])) {
      const options = { changedFile, signal: new AbortController().signal, choose: projects.ours.bind(projects) };
      for await (const { threadId, turnId, at = 0 } of transcripts.search('', options)) {
        const turn = turnId && !written.covers(turnId) && (await transcripts.turn(threadId, turnId))?.turn;
        if (!turn) continue;
        const changes = turn.items.flatMap((item) =>
          item.type === 'edit' && item.status === 'completed' ? item.changes : [],
        );
        const cwd = catalog.threads.get(threadId)?.cwd ?? root;
        const files = [];
        for (const change of changes)
          if (await hasName(path.resolve(cwd, change.movedTo ?? change.path), changedFile))
            files.push(writtenByPatch(changedFile, change));
        const where = registry.taskAt(cwd)?.worktree.folder ?? root;
        found.push({ threadId, turnId: turn.id, store: '', root: where, head: null, startedAt: at, files });
      }
    }
    return found;
  }
}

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
