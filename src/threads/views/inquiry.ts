import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { checkoutOf } from '../../base/disk/checkout';
import { pathKey } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { once } from '../../base/once';
import { hasComeOrGone, type LineOrigin } from '../../git/blame';
import { type Checkout, findCheckout, findCommit } from '../../git/checkout';
import type { Git } from '../../git/git';
import { nameFor } from '../../git/store/store';
import { type Arrival, claimOf, likeliest } from '../../model/forks/attribution';
import { CONTEXT_LINES, isCommonplace, isTelling, writtenByPatch } from '../../model/forks/writtenLines';
import type { FileRecords } from '../snapshots/fileRecords';
import { arrivalOf } from '../snapshots/pruning';
import type { WrittenLog } from '../snapshots/writtenLog';
import type { Catalog } from '../status/catalog';
import { Projects } from '../status/projects';
import type { Transcripts } from '../status/transcripts';
import type { WrittenTurn } from '../storage/writtenFormat';
import type { Registry } from '../tasks/registry';

/** Git's times are in whole seconds. */
const CLOCK_MS = 1000;

export interface Parts {
  catalog: Catalog;
  git: Git;
  records: FileRecords;
  registry: Registry;
  transcripts: Transcripts;
  written: WrittenLog;
}

/** A line in the file as it was in the commit that brought it, or as it is now if none has. */
export interface Line {
  number: number;
  origin: LineOrigin | null;
  texts: string[];
  hashes: string[];
  at: number;
  /** It has other neighbours now. */
  hasMoved: boolean;
}

export type Place = Pick<Checkout, 'root' | 'repository'>;

export interface Verdict {
  turn: WrittenTurn;
  certain: boolean;
}

/** Whether that is the file's name in its checkout. Once the file has gone, as with its worktree, only its path's end tells. */
async function hasName(file: string, name: string): Promise<boolean> {
  if (!file.replaceAll(path.sep, '/').endsWith(`/${name}`)) return false;
  const real = await realpath(file).catch(() => null);
  const checkout = real && (await checkoutOf(path.dirname(real)).catch(() => null));
  return !checkout || pathKey(real) === pathKey(path.join(checkout.root, name));
}

/** One question about one file. */
export class Inquiry {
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
