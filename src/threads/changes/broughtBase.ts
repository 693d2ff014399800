import { mergeInto } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import type { Task } from '../storage/fileFormats';
import { operationsIn, type UpdateStep } from '../storage/operationFormat';

/**
 * The fork point that an update left. An earlier release put the task's kept work in it, which is still the task's work
 * until it has landed, and so is taken out again.
 */
export async function broughtBase(store: Store, task: Task, { at, brought, move }: UpdateStep): Promise<string> {
  let tree = brought?.base ?? task.base.tree;
  const keeps = move ? [] : operationsIn(task.unlogged ?? [], 'keep').filter((keep) => keep.at <= at);
  for (const keep of keeps.toReversed())
    tree = (await mergeInto(store, tree, keep.tree, await store.diff(keep.tree, keep.base))).tree;
  return tree;
}
