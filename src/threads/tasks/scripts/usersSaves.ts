// Tells the files that only the user has saved from those that a model may have had a hand in.

import { nameIn } from '../../../base/disk/nameIn';
import { readFile, statOf } from '../../../git/disk';
import type { Store } from '../../../git/store/store';
import { type Entry, sameEntry } from '../../../model/forks/snapshot';
import type { UndoStep } from '../../../model/forks/undoStep';
import type { Saves } from '../../snapshots/saves';
import type { Task, TurnFiles } from '../../storage/fileFormats';

/** The files that changed during these turns, but for those whose whole change is a save of the user's. */
export async function writtenIn(store: Store, turns: TurnFiles[], now: string): Promise<Set<string>> {
  const names: string[] = [];
  const pairs = new Set<string>();
  for (const { start, end, saves = [] } of turns) {
    if (!start) continue;
    // A turn that has not ended has changed all that differs from `now`.
    const last = end?.tree ?? now;
    if (saves.length === 0) pairs.add(`${start.tree} ${last}\n`);
    for (const { path, before, after } of saves.length > 0 ? await store.diff(start.tree, last) : []) {
      const save = saves.find((each) => each.path === path);
      if (!(save?.before && save.after && sameEntry(save.before, before) && sameEntry(save.after, after)))
        names.push(path);
    }
  }
  if (pairs.size === 0) return new Set(names);
  const output = await store.run(['diff-tree', '--stdin', '-r', '-z', '--name-only'], [...pairs].join(''));
  return new Set([...names, ...String(output).split(/\0|[0-9a-f]{40} [0-9a-f]{40}\n/)]);
}

/** The worktree's files that nothing but the user's editor has written `since` a model could first write there. */
export async function onlySavedIn(
  saves: Saves,
  store: Store,
  { worktree: { folder } }: Task,
  updates: UndoStep[],
  since: number,
): Promise<[string, Entry][]> {
  const saved = saves.savedIn(folder).filter(({ edits }) => edits && edits.over < since);
  if (saved.length === 0) return [];
  // An update can bring a model's file before the worktree's first turn.
  const brought = (await Promise.all(updates.map(({ before, after }) => store.diff(before, after)))).flat();
  const found: [string, Entry][] = [];
  for (const { file, edits } of saved) {
    const name = nameIn(folder, file);
    if (brought.some(({ path }) => path === name)) continue;
    const content = await readFile(folder, name);
    if (content && typeof content !== 'string' && (await statOf(folder, name))?.ctimeMs === edits?.left)
      found.push([name, { mode: content.mode, id: content.id }]);
  }
  return found;
}
