import fs from 'node:fs/promises';
import path from 'node:path';
import type { Snapshot } from '../../model/forks/snapshot';
import { MAX_FILE_BYTES, statOf } from '../disk';
import { fieldList, fields, type Git } from '../git';
import { nameIn, SUBMODULE } from '../submodules';
import { idIn, type Store } from './store';

/**
 * A commit's files as a checkout of it would have them on disk, put in the store. Most are in `known` already, which is
 * a snapshot of one of the repository's checkouts. Git checks the rest out, so that filters and line ends are applied.
 */
export async function committedFiles(git: Git, store: Store, known: Snapshot, commit: string): Promise<Snapshot> {
  const cwd = known.root;
  const lines = async (output: Promise<Buffer>): Promise<string[]> => fields(await output, 'latin1');
  const [wanted, stored, flags] = await Promise.all([
    lines(git.bytes(['ls-tree', '-r', '-z', commit], { cwd })),
    lines(store.run(['ls-tree', '-r', '-z', known.tree])).then((all) => new Set(all)),
    lines(git.bytes(['ls-files', '-z', '-v'], { cwd })),
  ]);
  const readable = (name: string): string => Buffer.from(name, 'latin1').toString();
  const same = wanted.filter((line) => stored.has(line));
  const nested = wanted.filter((line) => line.startsWith(SUBMODULE)).map((line) => readable(nameIn(line)));
  const facts = { ...known, head: commit, nested, oversized: [] };
  if (same.length === stored.size && same.length + nested.length === wanted.length) return facts;

  // What a sparse checkout leaves off the disk stays off it.
  const present = new Set([...stored].map(nameIn));
  const sparse = new Set(
    flags.flatMap((line) => (/^[Ss]/.test(line) && !present.has(line.slice(2)) ? line.slice(2) : [])),
  );
  const others = wanted
    .filter((line) => !stored.has(line) && !line.startsWith(SUBMODULE))
    .map(nameIn)
    .filter((name) => !sparse.has(name));

  return store.withScratch(async (scratch) => {
    const folder = path.join(scratch, 'files');
    await fs.mkdir(folder, { recursive: true });
    const call = { cwd, env: { GIT_INDEX_FILE: path.join(scratch, 'index') } };
    await git.bytes(['-c', 'core.splitIndex=false', 'read-tree', commit], call);
    const input = fieldList(others, 'latin1');
    await git.bytes(['checkout-index', `--prefix=${folder}/`, '-z', '--stdin'], { ...call, input });
    const large = new Set<string>();
    for (const name of others)
      if (((await statOf(folder, readable(name)))?.size ?? 0) > MAX_FILE_BYTES) large.add(name);
    const tree = await store
      .withIndex(folder, async (run) => {
        await run(['update-index', '-z', '--index-info'], fieldList(same, 'latin1'));
        const small = others.filter((name) => !large.has(name));
        await run(['update-index', '--add', '-z', '--stdin'], fieldList(small, 'latin1'));
        return idIn(await run(['write-tree']));
      })
      .finally(() => store.forgetIndex(folder));
    return { ...facts, tree, oversized: [...large].map(readable) };
  });
}
