import { isDeepStrictEqual } from 'node:util';
import type { UndoStep } from '../../model/forks/undoStep';
import type { FileRecords } from '../snapshots/fileRecords';
import type { Task } from '../storage/fileFormats';
import { type Kind, type Operation, type OperationOf, operationsIn } from '../storage/operationFormat';
import type { Journal } from './undoHistory';

/** A task, or the id of a thread. */
export type Owner = Task | string;

const idOf = (owner: Owner): string => (typeof owner === 'string' ? owner : owner.id);
const NONE: Operation[] = [];

/**
 * The one log of what has been done to the user's files and branches, with the way back from each operation. An
 * operation is written here before its first change, and only under its folder's lock.
 */
export class Operations {
  constructor(private readonly records: FileRecords) {}

  /** Oldest first, as on disk now. It is the same array for as long as the log has not changed. */
  all(owner: Owner): Operation[] {
    const logged = this.records.operations.get(idOf(owner))?.operations;
    return logged ?? (typeof owner === 'string' ? NONE : (owner.unlogged ?? NONE));
  }

  of<K extends Kind>(owner: Owner, kind: K): OperationOf<K>[] {
    return operationsIn(this.all(owner), kind);
  }

  /** Changes an owner's operations of one kind, and leaves the others. */
  async change<K extends Kind>(
    owner: Owner,
    kind: K,
    change: (all: OperationOf<K>[]) => OperationOf<K>[],
  ): Promise<void> {
    const unlogged = typeof owner === 'string' ? undefined : owner.unlogged;
    await this.records.operations.update(idOf(owner), (log) => {
      const all = log?.operations ?? unlogged ?? [];
      const changed = change(operationsIn(all, kind));
      // Those that stay keep their places among the other kinds.
      const staying = all.flatMap((each): Operation[] => (each.kind === kind ? changed.splice(0, 1) : [each]));
      const operations = [...staying, ...changed];
      if (isDeepStrictEqual(operations, log?.operations)) return undefined;
      return operations.length > 0 || typeof owner !== 'string' ? { owner: idOf(owner), operations } : null;
    });
  }

  /** For an `UndoHistory` of those among one kind's operations that `is` picks. */
  journal<K extends Kind, Step extends OperationOf<K> & UndoStep>(
    owner: Owner,
    kind: K,
    is: (step: Step) => boolean,
  ): Journal<Step> {
    const steps = (this.of(owner, kind) as Step[]).filter(is);
    const save = (saved: Step[]): Promise<void> =>
      this.change(owner, kind, (all) => [...(all as Step[]).filter((step) => !is(step)), ...saved]);
    return { steps, save };
  }
}
