import { existsSync } from 'node:fs';
import type { Signal } from '../../base/signal';
import { isUnfinished, type KeepState, recordedState } from '../../model/forks/undoStep';
import type { WorktreeFork } from '../storage/fileFormats';
import type { FileRecords } from './fileRecords';
import type { FolderGuard } from './folderGuard';
import type { Inspections } from './inspections';

/** Whether each fork is kept. The answer is worked out from the record and the files whenever a screen asks for it. */
export class KeepStates {
  /** Fires with the thread's id. */
  readonly onDidChange: Signal<string>;

  constructor(private readonly parts: { guard: FolderGuard; inspections: Inspections; records: FileRecords }) {
    this.onDidChange = parts.inspections.onDidChange;
  }

  /** Null for a fork that has not been kept. It answers at once, and fires if the files then say otherwise. */
  of(threadId: string, atAGlance = false): KeepState | null {
    const { guard, inspections, records } = this.parts;
    const fork = records.forks.get(threadId);
    const last = fork?.keeps.at(-1);
    if (!fork || !last || !existsSync(last.root)) return null;
    const recorded = recordedState(last, isUnfinished(last) && guard.isChanging(last.root));
    if (recorded.type !== 'kept') return recorded;
    const found = inspections.of(fork, atAGlance);
    return found?.fork === fork ? found.keep : recorded;
  }

  /** The forks whose last Keep or Undo was cut off. */
  unfinished(): string[] {
    const { forks } = this.parts.records;
    forks.refresh();
    const cutOff = ({ threadId, keeps }: WorktreeFork): boolean =>
      keeps.slice(-1).some(isUnfinished) && this.of(threadId)?.type !== 'changing';
    return forks
      .values()
      .filter(cutOff)
      .map(({ threadId }) => threadId);
  }
}
