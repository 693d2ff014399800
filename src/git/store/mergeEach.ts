// Merges a change into each of many files, as if one by one, with the Git processes of a single merge.
import type { Change, Conflict, Entry } from '../../model/forks/snapshot';
import { byFile, mergeChanges } from './changeMerge';
import type { Rules } from './fileMerge';
import type { Store } from './store';

/** A change, and the version of its file in which it is to be made. */
export interface Step extends Change {
  into: Entry | null;
}

/**
 * By path, which no two steps may share, each merged file or why it conflicts. `unstored` has, by id, the content of
 * files that the store may lack.
 */
export function mergeEach(
  store: Store,
  steps: Step[],
  rules: Rules,
  unstored = new Map<string, Buffer>(),
): Promise<Map<string, Entry | null | Conflict['reason']>> {
  // In one merge, Git could take a file that a side lacks for another that was renamed.
  const isWhole = ({ before, after, into }: Step): boolean => Boolean(before && after && into);
  const batches = [steps.filter(isWhole), ...steps.flatMap((step) => (isWhole(step) ? [] : [[step]]))];
  return store.reading(async (stored) => {
    const read = async (id: string): Promise<Buffer> => unstored.get(id) ?? stored(id);
    const outcomes = new Map<string, Entry | null | Conflict['reason']>();
    for (const batch of batches) {
      const files = new Map(batch.map(({ path, into }) => [path, into]));
      const merged = await mergeChanges(store, { ...rules, read, files }, byFile(batch));
      for (const [name, entry] of merged.files) outcomes.set(name, entry);
      for (const { path, reason } of merged.conflicts) outcomes.set(path, reason);
    }
    return outcomes;
  });
}
