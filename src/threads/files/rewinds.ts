import { existsSync } from 'node:fs';
import path from 'node:path';
import { Signal } from '../../base/signal';
import { isCutOff, type Rewind, type RewindState, rewindState } from '../../model/forks/rewind';
import type { UndoStep } from '../../model/forks/undoStep';
import type { Catalog } from '../status/catalog';
import type { FileRecords } from './fileRecords';
import type { FolderGuard } from './folderGuard';
import type { Saves } from './saves';
import type { Snapshots } from './snapshots';
import { UndoHistory } from './undoHistory';

/** The records of each thread's rewinds. Only the last one is ever changed, and only under its folder's lock. */
export class Rewinds {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();

  constructor(
    private readonly parts: {
      catalog: Catalog;
      guard: FolderGuard;
      records: FileRecords;
      saves: Saves;
      snapshots: Snapshots;
    },
  ) {
    parts.records.rewinds.onDidChange.on(({ threadId }) => this.onDidChange.fireSoon(threadId));
  }

  last(threadId: string): Rewind | null {
    return this.parts.records.rewinds.get(threadId)?.rewinds.at(-1) ?? null;
  }

  require(threadId: string): Rewind {
    const last = this.last(threadId);
    if (!last) throw new Error(`“${this.parts.catalog.title(threadId)}” has no rewind to finish or undo.`);
    return last;
  }

  /** As the records were last read. */
  stateOf(threadId: string): RewindState | null {
    const { guard, records } = this.parts;
    const last = records.rewinds
      .values()
      .find((each) => each.threadId === threadId)
      ?.rewinds.at(-1);
    return last ? rewindState(last, last.stage !== 'made' && guard.isChanging(last.root)) : null;
  }

  /** The threads whose last rewind, or its Undo, was cut off. */
  unfinished(): string[] {
    const { rewinds } = this.parts.records;
    rewinds.refresh();
    return rewinds.values().flatMap(({ threadId }) => (isCutOff(this.stateOf(threadId)) ? threadId : []));
  }

  /** Whether the thread's last rewind has dropped this turn. */
  hasDropped(threadId: string, turnId: string | null): boolean {
    const last = this.last(threadId);
    return last?.conversation === 'revert' && last.stage !== 'undoing' && last.turnIds.includes(turnId ?? '');
  }

  /** The forks that only keep a rewound history, as the records were last read. */
  backups(): Set<string> {
    const kept = this.all().filter(({ conversation, stage }) => conversation === 'revert' && stage !== 'undoing');
    return new Set(kept.flatMap(({ wholeId }) => wholeId ?? []));
  }

  /**
   * The rewinds of all threads in this checkout, since a fork shares its turns and often its folder with its source.
   */
  madeIn(root: string): Rewind[] {
    this.parts.records.rewinds.refresh();
    return this.all().filter((rewind) => rewind.root === root);
  }

  add(threadId: string, rewind: Rewind): Promise<void> {
    return this.change(threadId, (all) => [...all, rewind]);
  }

  /** Changes the last one. Null removes it. */
  amend(threadId: string, changes: Partial<Rewind> | null): Promise<void> {
    return this.change(threadId, (all) => [
      ...all.slice(0, -1),
      ...all.slice(-1).flatMap((last) => (changes ? { ...last, ...changes } : [])),
    ]);
  }

  /** The user has chosen to leave these files as they are, so a later rewind over the same turns tries them again. */
  giveUp(threadId: string, names: string[]): Promise<void> {
    return this.amend(threadId, { givenUp: [...(this.last(threadId)?.givenUp ?? []), ...names] });
  }

  /** The history of the last one's change to the files. Null if it leaves them alone, or their checkout has gone. */
  historyOf(threadId: string, unsaved: string[]): UndoHistory<UndoStep> | null {
    const last = this.last(threadId);
    if (!last?.store || !existsSync(path.join(last.root, '.git'))) return null;
    const save = ([step]: UndoStep[]): Promise<void> => this.amend(threadId, { step: step ?? null });
    const journal = { steps: last.step ? [last.step] : [], save };
    return new UndoHistory(
      this.parts.snapshots.store(last.store),
      last.root,
      journal,
      this.parts.saves.unsaved(unsaved),
    );
  }

  private all(): Rewind[] {
    return this.parts.records.rewinds.values().flatMap(({ rewinds }) => rewinds);
  }

  private async change(threadId: string, change: (all: Rewind[]) => Rewind[]): Promise<void> {
    await this.parts.records.rewinds.update(threadId, (stored) => {
      const rewinds = change(stored?.rewinds ?? []);
      return rewinds.length > 0 ? { threadId, rewinds } : null;
    });
  }
}
