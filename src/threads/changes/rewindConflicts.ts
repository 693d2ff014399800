import { openConflicts, type UndoStep } from '../../model/forks/undoStep';
import type { Task } from '../storage/fileFormats';
import type { FolderGuard } from './folderGuard';
import type { Keep } from './keep';
import { markIn, resolveIn } from './resolution';
import type { Rewinds } from './rewinds';
import type { UndoHistory } from './undoHistory';

type Conflicts = Pick<Keep, 'conflicts' | 'markConflict' | 'resolve'>;

interface Parts {
  guard: FolderGuard;
  inspections: { refresh(threadId: string): void };
  registry: { taskOf(threadId: string): Task | null };
  rewinds: Rewinds;
}

const NONE = { root: '', store: '', writes: [], conflicts: [], ofUndo: false };

/** Resolves what a thread's last rewind, or its Undo, has left open. Any other conflict is its Keep's. */
export function withRewindConflicts({ registry, guard, inspections, rewinds }: Parts, keep: Conflicts): Conflicts {
  function openIn(
    threadId: string,
    name?: string,
    unsaved: string[] = [],
  ): { history: UndoHistory<UndoStep>; step: UndoStep; store: string } | null {
    const { store, step, stage } = rewinds.last(threadId) ?? {};
    const isOpen = step && stage !== 'making' && openConflicts(step).some(({ path }) => path === (name ?? path));
    const history = isOpen && rewinds.historyOf(threadId, unsaved);
    return history && store ? { history, step, store } : null;
  }

  return {
    async conflicts(threadId) {
      const { step, store } = openIn(threadId) ?? {};
      if (!step || !store) return registry.taskOf(threadId) ? keep.conflicts(threadId) : NONE;
      return { root: step.root, store, writes: [], conflicts: openConflicts(step), ofUndo: step.state === 'undoing' };
    },

    markConflict(threadId, name) {
      const history = openIn(threadId, name)?.history;
      return history ? markIn(history, name) : keep.markConflict(threadId, name);
    },

    async resolve(threadId, name, resolution, unsaved) {
      const root = openIn(threadId, name)?.history.root;
      if (!root) return keep.resolve(threadId, name, resolution, unsaved);
      return guard.change(root, 'resolving the conflict', async () => {
        // Another window may have resolved it meanwhile.
        const { history, store } = openIn(threadId, name, unsaved) ?? {};
        if (!history || !store) throw new Error(`${name} has no open conflict any more.`);
        if (resolution === 'mine') await rewinds.giveUp(threadId, [name]);
        const merge = await resolveIn(history, name, resolution);
        if (!history.last) await rewinds.amend(threadId, null);
        inspections.refresh(threadId);
        return { ...merge, root, store };
      });
    },
  };
}
