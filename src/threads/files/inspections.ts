import { existsSync } from 'node:fs';
import { Lane } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import type { Git } from '../../git/git';
import type { Snapshot } from '../../model/forks/snapshot';
import type { TaskView } from '../../model/forks/task';
import type { KeepState } from '../../model/forks/undoStep';
import type { Catalog } from '../status/catalog';
import type { WorktreeFork } from '../storage/fileFormats';
import type { FileRecords } from './fileRecords';
import { baseOf } from './lineage';
import { isCommitted } from './ownWork';
import type { Snapshots } from './snapshots';
import { targetOf, unkeptChanges } from './unkept';
import { stillMarked } from './update';
import type { WorktreeForks } from './worktreeForks';

/** While a worktree is on screen, its files are looked at no more often than this, unless a turn has ended. */
export const FRESH_MS = 5000;

/** The same for an idle one that is only one of many on a screen. */
const GLANCE_MS = 30_000;

/** What only a look at a worktree's files can tell. */
export interface Inspection extends Pick<TaskView, 'changes' | 'committed' | 'marked'> {
  /** The record that it went by. */
  fork: WorktreeFork;
  tree: string;
  head: string | null;
  keep: KeepState | null;
}

interface Look {
  fork: WorktreeFork;
  /** How far the thread had got. */
  progress: number | undefined;
  at: number;
  found: Inspection | null;
}

/** Looks at a worktree's files whenever a screen asks about them. */
export class Inspections {
  /** Fires with the id of a thread whose record or files have changed. */
  readonly onDidChange = new Signal<string>();
  private readonly looks = new Map<string, Look>();
  private readonly looking = new Lane();

  constructor(
    private readonly parts: {
      catalog: Catalog;
      forks: WorktreeForks;
      git: Git;
      log: Log;
      records: FileRecords;
      snapshots: Snapshots;
    },
  ) {
    parts.records.forks.onDidChange.on(({ threadId }) => this.onDidChange.fireSoon(threadId));
  }

  /** It answers at once with what was last found, and fires if the files then say otherwise. */
  of(fork: WorktreeFork, atAGlance = false): Inspection | null {
    const { catalog } = this.parts;
    const { threadId } = fork;
    const known = this.looks.get(threadId);
    const progress = catalog.state(threadId).working ? undefined : catalog.threads.get(threadId)?.updatedAt;
    // A removed worktree's files change no more, and there can be many of those.
    const lasts = atAGlance && progress !== undefined ? GLANCE_MS : FRESH_MS;
    const fresh = known && (fork.last || Date.now() - known.at < lasts) && known.progress === progress;
    if (known?.fork !== fork || !fresh)
      this.look({ fork, progress, at: Number.POSITIVE_INFINITY, found: known?.found ?? null });
    return known?.found ?? null;
  }

  /** The files may have changed. They are looked at again if a screen has asked about them. */
  refresh(threadId: string): void {
    const known = this.looks.get(threadId);
    if (known) this.look({ ...known, at: Number.POSITIVE_INFINITY });
  }

  drained(): Promise<unknown> {
    return this.looking.passed;
  }

  private look(look: Look): void {
    const { threadId } = look.fork;
    this.looks.set(threadId, look);
    void this.looking.run(async () => {
      if (this.looks.get(threadId) !== look) return;
      const found = await this.inspect(look.fork, look.found).catch((error: unknown) => {
        this.parts.log.info(`[${threadId}] Its files could not be read: ${messageOf(error)}`);
        return null;
      });
      look.at = Date.now();
      const latest = this.looks.get(threadId);
      if (latest?.fork !== look.fork) return;
      const same = found?.fork === latest.found?.fork && JSON.stringify(found) === JSON.stringify(latest.found);
      latest.found = found;
      if (!same) this.onDidChange.fire(threadId);
    });
  }

  private async inspect(fork: WorktreeFork, before: Inspection | null): Promise<Inspection> {
    const { forks, snapshots } = this.parts;
    const files = await forks.filesOf(fork);
    const { tree, head } = files;
    const keep = await this.judgeKeep(fork, files);
    if (before?.fork === fork && before.tree === tree && before.head === head) return { ...before, keep };
    const { changes } = await snapshots.difference({ ...fork.base, tree: await baseOf(snapshots, fork) }, files);
    const sum = (side: 'added' | 'removed'): number =>
      changes.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
    return {
      fork,
      tree,
      head,
      keep,
      changes: { files: changes.length, added: sum('added'), removed: sum('removed') },
      committed: await isCommitted(this.parts, fork, files),
      marked: await stillMarked(this.parts, fork, files),
    };
  }

  private async judgeKeep(fork: WorktreeFork, files: Snapshot): Promise<KeepState | null> {
    if (!existsSync(fork.keeps.at(-1)?.root ?? '')) return null;
    const target = await targetOf(this.parts, fork);
    const last = target.keeps.at(-1);
    if (!last) return null;
    const { changes } = await unkeptChanges(this.parts, fork, files, target);
    return { type: changes.length === 0 ? 'kept' : files.tree === last.tree ? 'reverted' : 'newer' };
  }
}
