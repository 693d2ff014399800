import type { Entry, Snapshot } from '../../model/forks/snapshot';
import { statusLines } from '../branch/status';
import { MAX_FILE_BYTES, statOf } from '../disk';
import { fieldList, fields, type Git } from '../git';
import { treeOf } from '../revisions';
import { nameIn, SUBMODULE } from '../submodules';
import { checkedOut, outsideCone } from './checkedOut';
import type { Store } from './store';

const readable = (name: string): string => Buffer.from(name, 'latin1').toString();

function entryIn(line: string): Entry {
  const [mode = '', , id = ''] = line.split(/[ \t]/, 3);
  return { mode, id };
}

/**
 * A commit's files as a checkout of it would have them on disk, put in the store. Most are in `known` already, which is
 * a snapshot of one of the repository's checkouts. Those that Git converts are read from that checkout if it has them
 * unchanged, and only the rest are checked out. `isOnline` lets a partial clone fetch them.
 */
export async function committedFiles(
  git: Git,
  store: Store,
  known: Snapshot,
  commit: string,
  isOnline = false,
): Promise<Snapshot> {
  const cwd = known.root;
  const facts = { ...known, head: commit, nested: [], oversized: [] };
  if ((await treeOf(git, { cwd, isOnline }, commit)) === known.tree) return facts;
  const lines = async (output: Promise<Buffer>): Promise<string[]> => fields(await output, 'latin1');
  const [wanted, stored] = await Promise.all([
    lines(git.bytes(['ls-tree', '-r', '-z', commit], { cwd, isOnline })),
    lines(store.run(['ls-tree', '-r', '-z', known.tree])).then((all) => new Set(all)),
  ]);
  const same = wanted.filter((line) => stored.has(line));
  const nested = wanted.filter((line) => line.startsWith(SUBMODULE)).map((line) => readable(nameIn(line)));
  if (same.length === stored.size && same.length + nested.length === wanted.length) return { ...facts, nested };

  const [index, status, gitFolder] = await Promise.all([
    lines(git.bytes(['ls-files', '-z', '--stage', '-v'], { cwd })),
    statusLines(git, cwd, 'dirty'),
    git.text(['rev-parse', '--absolute-git-dir'], { cwd }),
  ]);
  const staged = new Map(index.map((line) => [nameIn(line), line]));
  const dirty = new Set(status.flatMap(({ raw, onDisk }) => (onDisk === '.' ? [] : raw)));
  const present = new Set([...stored].map(nameIn));
  const others = wanted.filter((line) => !stored.has(line) && !line.startsWith(SUBMODULE));
  const absent = others.map(nameIn).filter((name) => !present.has(name));
  // What a sparse checkout leaves off the disk stays off it.
  const sparse = new Set(
    await outsideCone(git, { cwd }, gitFolder, absent.filter((name) => !staged.has(name)).map(readable)),
  );
  const [onDisk, oversized, rest] = [[] as string[], [] as string[], [] as [string, Entry][]];
  for (const line of others) {
    const [name, { mode, id }] = [nameIn(line), entryIn(line)];
    if (sparse.has(readable(name)) || (/^[Ss]/.test(staged.get(name) ?? '') && !present.has(name))) continue;
    if (!staged.get(name)?.startsWith(`H ${mode} ${id} 0`) || dirty.has(name))
      rest.push([readable(name), { mode, id }]);
    else if (((await statOf(cwd, readable(name)))?.size ?? 0) > MAX_FILE_BYTES) oversized.push(readable(name));
    else onDisk.push(name);
  }
  const written: string[] = [];
  for (const [name, entry] of await checkedOut(git, store, { cwd, isOnline }, rest))
    if (entry === 'oversized') oversized.push(name);
    else written.push(`${entry.mode} ${entry.id}\t${Buffer.from(name).toString('latin1')}`);
  const tree = await store.withNewIndex(cwd, async (run) => {
    await run(['update-index', '-z', '--index-info'], fieldList([...same, ...written], 'latin1'));
    if (onDisk.length > 0) await run(['update-index', '--add', '-z', '--stdin'], fieldList(onDisk, 'latin1'));
    return String(await run(['write-tree'])).trim();
  });
  return { ...facts, nested, tree, oversized };
}
