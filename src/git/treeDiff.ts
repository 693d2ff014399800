import type { CountedChange, Entry } from '../model/forks/snapshot';
import { fieldList, fields, type Git, type GitCall } from './git';

export const entryOf = (mode = '', id = ''): Entry | null => (Number(mode) ? { mode, id } : null);

function linesOf(numstat = '-'): CountedChange['lines'] {
  const [added, removed] = numstat.split('\t');
  return added === '-' ? null : { added: Number(added), removed: Number(removed) };
}

/** A renamed file is reported as a deletion and an addition. Without `counted` no file is read, and `lines` is null. */
export async function treeDiff(
  git: Git,
  call: GitCall,
  before: string,
  after: string,
  counted = false,
): Promise<CountedChange[]> {
  if (before === after) return [];
  const options = ['-r', '-z', '--no-renames', '--ignore-submodules=none', '--raw', ...(counted ? ['--numstat'] : [])];
  const output = fields(await git.bytes(['diff-tree', ...options, before, after], call));
  // Git prints a description and a path for every file first, and then the line counts for every file.
  const count = output.length / (counted ? 3 : 2);
  return Array.from({ length: count }, (_, at) => {
    const [oldMode, newMode, oldId, newId] = output[2 * at]?.slice(1).split(' ') ?? [];
    return {
      path: output[2 * at + 1] ?? '',
      before: entryOf(oldMode, oldId),
      after: entryOf(newMode, newId),
      lines: linesOf(output[2 * count + at]),
    };
  });
}

/** The counted `changes` between two trees as Git shows them to people: a renamed file is one, with the lines that differ. */
export async function withRenames(
  git: Git,
  call: GitCall,
  [before, after]: [string, string],
  changes: CountedChange[],
): Promise<CountedChange[]> {
  if (changes.every((each) => each.before) || changes.every((each) => each.after)) return changes;
  const options = ['-r', '-z', '--find-renames', '--diff-filter=R', '--numstat'];
  const output = fields(await git.bytes(['diff-tree', ...options, before, after], call));
  const shown = new Map(changes.map((change) => [change.path, change]));
  for (let at = 0; at < output.length; at += 3) {
    const [counts, from = '', to = ''] = output.slice(at, at + 3);
    const [added, deleted] = [shown.get(to), shown.get(from)];
    if (!added || !deleted) continue;
    shown.delete(from);
    shown.set(to, { ...added, from, before: deleted.before, lines: linesOf(counts) });
  }
  return [...shown.values()];
}

/** One file of an index. Null removes it, with all its stages. */
export type IndexEntry = [path: string, entry: Entry | null, stage?: number];

/** Changes the index that `call` names. `anyId` is any id of the repository's, since a removal needs one as long. */
export async function setEntries(git: Git, call: GitCall, entries: IndexEntry[], anyId: string): Promise<void> {
  const none = { mode: '0', id: '0'.repeat(anyId.length) };
  const lines = entries.map(
    ([name, entry, stage = 0]) => `${(entry ?? none).mode} ${(entry ?? none).id} ${stage}\t${name}`,
  );
  if (lines.length > 0) await git.bytes(['update-index', '-z', '--index-info'], { ...call, input: fieldList(lines) });
}
