import { existsSync } from 'node:fs';
import type { Signal } from '../../../base/signal';
import { isUnfinished, type KeepState, recordedState } from '../../../model/forks/undoStep';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Operations } from '../../changes/operations';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import type { Inspections } from './inspections';

/** Whether each task is kept. The answer is worked out from the record and the files whenever a screen asks for it. */
export class KeepStates {
  /** Fires with the thread's id. */
  readonly onDidChange: Signal<string>;

  constructor(
    private readonly parts: {
      guard: FolderGuard;
      inspections: Inspections;
      operations: Operations;
      records: FileRecords;
    },
  ) {
    this.onDidChange = parts.inspections.onDidChange;
  }

  /** Null for a task that has not been kept. It answers at once, and fires if the files then say otherwise. */
  of(threadId: string, atAGlance = false): KeepState | null {
    const { guard, inspections, records } = this.parts;
    const task = records.tasks.get(threadId);
    const last = task && this.parts.operations.of(task, 'keep').at(-1);
    if (!task || !last || !existsSync(last.root)) return null;
    const recorded = recordedState(last, isUnfinished(last) && guard.isChanging(last.root));
    if (recorded.type !== 'kept') return recorded;
    const found = inspections.of(task, atAGlance);
    return found?.task === task && found.logged === this.parts.operations.all(task) ? found.keep : recorded;
  }

  /** The tasks whose last Keep or Undo was cut off. */
  unfinished(): string[] {
    const { tasks } = this.parts.records;
    tasks.refresh();
    const cutOff = (task: Task): boolean =>
      this.parts.operations.of(task, 'keep').slice(-1).some(isUnfinished) &&
      this.of(task.threadId)?.type !== 'changing';
    return tasks
      .values()
      .filter(cutOff)
      .map(({ threadId }) => threadId);
  }
}
