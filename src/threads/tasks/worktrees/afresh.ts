import type { Store } from '../../../git/store/store';
import type { Inherited } from '../../../model/forks/branch';
import type { Snapshot } from '../../../model/forks/snapshot';

interface Start {
  base: Snapshot;
  files: Snapshot;
  inherited: Inherited[];
}

/**
 * Takes out what the source's set-up made, unless it has changed since, as the new worktree's set-up makes it again. A second
 * `ln -s` of `node_modules` would follow the first link, and write into the user's checkout.
 */
export async function withoutSetUp<T extends Start>(store: Store, start: T, ofSource: Inherited[]): Promise<T> {
  const made = [...ofSource, ...start.inherited].filter(({ by }) => by === 'setUp');
  if (made.length === 0) return start;
  const over = (tree: string, changes: Inherited[], side: 'before' | 'after'): Promise<string> =>
    store.treeOf([...new Map(changes.map((each) => [each.path, each[side]]))], tree);
  const { base, files } = start;
  const changed = new Set(
    (await store.diff(files.tree, await over(files.tree, made, 'after'))).map(({ path }) => path),
  );
  const untouched = made.filter(({ path }) => !changed.has(path));
  const tree = await over(files.tree, untouched, 'before');
  const gone = new Set(untouched.map(({ path }) => path));
  return {
    ...start,
    files: { ...files, tree },
    base: { ...base, tree: base.tree === files.tree ? tree : await over(base.tree, untouched, 'before') },
    inherited: start.inherited.filter(({ path }) => !gone.has(path)),
  };
}
