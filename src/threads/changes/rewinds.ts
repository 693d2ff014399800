import { existsSync } from 'node:fs';
import path from 'node:path';
import { Signal } from '../../base/signal';
import { isCutOff, type Rewind, type RewindState, rewindState } from '../../model/forks/rewind';
import type { UndoStep } from '../../model/forks/undoStep';
import type { FileRecords } from '../snapshots/fileRecords';
import type { Saves } from '../snapshots/saves';
import type { Snapshots } from '../snapshots/snapshots';
import type { Catalog } from '../status/catalog';
import { type OperationLog, operationsIn } from '../storage/operationFormat';
import type { FolderGuard } from './folderGuard';
import type { Operations } from './operations';
import { UndoHistory } from './undoHistory';

const rewindsIn = ({ operations }: OperationLog): Rewind[] => operationsIn(operations, 'rewind');

/** Each thread's rewinds, in the log of operations. Only the last one is ever changed, and only under its folder's lock. */
export class Rewinds {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();

  constructor(
    private readonly parts: {
      catalog: Catalog;
      guard: FolderGuard;
      operations: Operations;
      records: FileRecords;
      saves: Saves;
      snapshots: Snapshots;
    },
  ) {
    parts.records.operations.onDidChange.on(({ owner }) => this.onDidChange.fireSoon(owner));
  }

  last(threadId: string): Rewind | null {
    return this.parts.operations.of(threadId, 'rewind').at(-1) ?? null;
  }

  require(threadId: string): Rewind {
    const last = this.last(threadId);
    if (!last) throw new Error(`“${this.parts.catalog.title(threadId)}” has no rewind to finish or undo.`);
    return last;
  }

  /** As the records were last read. */
  stateOf(threadId: string): RewindState | null {
    const { guard, records } = this.parts;
    const last = records.operations
      .values()
      .filter(({ owner }) => owner === threadId)
      .flatMap(rewindsIn)
      .at(-1);
    return last ? rewindState(last, last.stage !== 'made' && guard.isChanging(last.root)) : null;
  }

  /** The threads whose last rewind, or its Undo, was cut off. */
  unfinished(): string[] {
    const { operations } = this.parts.records;
    operations.refresh();
    return operations.values().flatMap(({ owner }) => (isCutOff(this.stateOf(owner)) ? owner : []));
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
    this.parts.records.operations.refresh();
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
    const known = (): string[] =>
      last.turnIds
        .flatMap((id) => [this.parts.records.turns.get(id)?.start, this.parts.records.turns.get(id)?.end])
        .flatMap((files) => (files?.store === last.store ? files.tree : []));
    const journal = { steps: last.step ? [last.step] : [], save, known };
    return new UndoHistory(
      this.parts.snapshots.store(last.store),
      last.root,
      journal,
      this.parts.saves.unsaved(unsaved),
    );
  }

  private all(): Rewind[] {
    return this.parts.records.operations.values().flatMap(rewindsIn);
  }

  private async change(threadId: string, change: (all: Rewind[]) => Rewind[]): Promise<void> {
    await this.parts.operations.change(threadId, 'rewind', (all) =>
      change(all).map((each) => ({ ...each, kind: 'rewind' })),
    );
  }
}
