import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Git, GitCall } from './git';
import { type IndexEntry, setEntries, treeDiff } from './treeDiff';

/** Gives `use` an index that does not exist yet, and a private folder. Both last while it runs. */
export async function withScratchIndex<T>(
  call: GitCall,
  use: (call: GitCall, folder: string, index: string) => Promise<T>,
  parent = tmpdir(),
): Promise<T> {
  const folder = await fs.mkdtemp(path.join(parent, 'codex-threads-'));
  const index = path.join(folder, 'index');
  const indexed = { ...call, env: { ...call.env, GIT_INDEX_FILE: index } };
  return use(indexed, folder, index).finally(() => fs.rm(folder, { recursive: true, force: true }));
}

/** A tree that is `over` with these files in place of its own. */
export async function treeWith(git: Git, call: GitCall, over: string, entries: IndexEntry[]): Promise<string> {
  if (entries.length === 0) return over;
  return withScratchIndex(call, async (indexed) => {
    await git.bytes(['-c', 'core.sparseCheckout=false', 'read-tree', over], indexed);
    await setEntries(git, indexed, entries, over);
    return git.text(['write-tree'], indexed);
  });
}

/** A tree that is `over`, with the named files as the tree `from` has them. */
export async function treeTaking(
  git: Git,
  call: GitCall,
  over: string,
  from: string,
  names: string[],
): Promise<string> {
  const wanted = new Set(names);
  const changes = wanted.size > 0 ? await treeDiff(git, call, over, from) : [];
  return treeWith(
    git,
    call,
    over,
    changes.flatMap(({ path: name, after }): IndexEntry[] => (wanted.has(name) ? [[name, after]] : [])),
  );
}
