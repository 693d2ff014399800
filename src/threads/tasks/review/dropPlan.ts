// Works out what dropping some of a thread's changes has to write. Nothing here touches the user's files.
import path from 'node:path';
import untildify from 'untildify';
import { nameIn } from '../../../base/disk/nameIn';
import { realPath } from '../../../base/disk/realPath';
import { LINK } from '../../../git/disk';
import { fields } from '../../../git/git';
import { type Lines, withoutHunks } from '../../../git/store/hunks';
import { mergeSteps } from '../../../git/store/merge';
import type { Store } from '../../../git/store/store';
import type { OwnDifference } from '../../../model/forks/authorship';
import { type Change, type Entry, MAX_FILE_MEGABYTES, someOf } from '../../../model/forks/snapshot';
import type { Standing } from '../state/standings';

/** With a `line`, only the hunks there, of one file. */
export interface DropRequest extends Partial<Lines> {
  paths: string[];
  /** The id of the version that the user's diff starts from, which can be the one that they last reviewed. */
  from?: string;
}

/** A thread's changes as they are now. `standing` is null if it has no worktree. */
export interface Work extends Omit<OwnDifference, 'store'> {
  store: Store;
  root: string;
  standing: Standing | null;
}

export interface DropPlan {
  /** From the files as they are to the files without the dropped changes. */
  changes: Change[];
  hunk?: string;
}

const HUNK_CHARACTERS = 2000;

export const refusal = (why: string): Error => new Error(`Nothing was dropped: ${why}.`);

export const isAtOrIn = (name: string, given: string): boolean =>
  given === '' || name === given || name.startsWith(`${given}/`);

/** A typed path, from the checkout's root. The file itself may be a link, which is not followed. */
export async function nameOf(root: string, typed: string): Promise<string> {
  if (typed.trim() === '') throw refusal('a path is empty');
  const [top, file] = [await realPath(root), path.resolve(root, untildify(typed))];
  if ((await realPath(file)) === top) return '';
  const plain = nameIn(root, file);
  if (!plain.startsWith('../') && !path.isAbsolute(plain)) return plain;
  return nameIn(top, path.join(await realPath(path.dirname(file)), path.basename(file)));
}

/** For each name of a renamed file, its other name. */
async function renamesIn({ store, changes }: Work): Promise<Map<string, string>> {
  const ends = changes.filter(({ before, after }) => !before || !after);
  if (ends.every(({ before }) => before) || ends.every(({ after }) => after)) return new Map();
  const trees = await Promise.all(
    (['before', 'after'] as const).map((side) => store.treeOf(ends.map((each) => [each.path, each[side]]))),
  );
  const options = ['-r', '-z', '--find-renames', '--diff-filter=R', '--name-status'];
  const found = fields(await store.run(['diff-tree', ...options, ...trees]));
  const others = new Map<string, string>();
  for (let at = 0; at < found.length; at += 3) {
    const [, from = '', to = ''] = found.slice(at, at + 3);
    others.set(from, to).set(to, from);
  }
  return others;
}

function requireDroppable({ changes, oversized, standing, shares, entangled = [] }: Work, names: Set<string>): void {
  const listed = new Set(changes.map((each) => each.path));
  const links = standing?.changes.flatMap((each) => (listed.has(each.path) ? [] : each.path)) ?? [];
  const obstacles: [string[], string][] = [
    [oversized, `is over ${MAX_FILE_MEGABYTES} MB, so the drop could not be undone`],
    [links, 'is a submodule, so the drop could not be undone'],
    [shares?.unknown ?? [], "has changes that are not known to be this thread's, which shares its folder"],
    [entangled, "has been changed since in the same lines, so the thread's change cannot be taken out alone"],
  ];
  for (const [files, why] of obstacles) {
    const name = files.find((each) => names.has(each));
    if (name !== undefined) throw refusal(`${name} ${why}`);
  }
}

/** The review shows an inherited change as the task's where the two overlap. The user's version is what comes back. */
async function withInherited({ store, standing }: Work, { path: name, before }: Change): Promise<Entry | null> {
  const given = standing?.mixed.includes(name) && standing.inherited.find((each) => each.path === name);
  if (!given || given.isMixed) return before;
  const merged = await store.reading((read) => mergeSteps(store, read, [given], before));
  return typeof merged === 'string' ? before : merged;
}

/** Null if the hunks are all that has changed in the file, as in one that is new. */
async function planHunks(work: Work, chosen: Change[], lines: Lines, from?: string): Promise<DropPlan | null> {
  const [older, newer] = [chosen.find(({ before }) => before), chosen.find(({ after }) => after)];
  const isPart = from !== undefined && from !== older?.before?.id;
  const before =
    isPart && newer?.after
      ? { ...newer.after, id: from }
      : ((newer && (await withInherited(work, newer))) ?? older?.before);
  if (!before || !newer?.after || [before.mode, newer.after.mode].includes(LINK)) return null;
  const { path: name, after } = newer;
  const rest = await withoutHunks(work.store, [before.id, after.id], lines);
  if (rest === 'binary') throw refusal(`${name} is not text, so it can only be dropped whole`);
  if (rest === 'unchanged') throw refusal(`the thread has no change at line ${lines.line} of ${name}`);
  if (rest.isAll && !isPart && chosen.length === 1 && before.mode === after.mode) return null;
  const hunk = rest.diff.slice(0, HUNK_CHARACTERS).toWellFormed();
  return { changes: [{ path: name, before: after, after: { ...after, id: rest.id } }], hunk };
}

/** `names` are the request's paths from the root, by how each was typed. */
export async function planDrop(work: Work, names: Map<string, string>, request: DropRequest): Promise<DropPlan> {
  const { changes, oversized, standing } = work;
  const { line, endLine = line, old } = request;
  const all = [...[...changes, ...(standing?.changes ?? [])].map((each) => each.path), ...oversized];
  const stray = [...names].flatMap(([typed, given]) => (all.some((name) => isAtOrIn(name, given)) ? [] : typed));
  if (stray.length > 0) throw refusal(`the thread has no change in ${someOf(stray)}`);
  const given = [...names.values()];
  const named = all.filter((name) => given.some((each) => isAtOrIn(name, each)));
  const renames = await renamesIn(work);
  const wanted = new Set(named.flatMap((name) => [name, renames.get(name) ?? name]));
  requireDroppable(work, wanted);
  const chosen = changes.filter((each) => wanted.has(each.path));
  if (line !== undefined) {
    if (given.length !== 1 || named.some((name) => name !== given[0])) throw refusal('a line needs exactly one file');
    if (![line, endLine].every(Number.isInteger) || line < 1 || (endLine ?? line) < line)
      throw refusal('lines count from 1, and "endLine" cannot come before "line"');
    const plan = await planHunks(work, chosen, { line, endLine, old }, request.from);
    if (plan) return plan;
  } else if (endLine !== undefined || old) throw refusal('give the "line" of the hunk');
  const reversed: Change[] = [];
  for (const each of chosen)
    reversed.push({ path: each.path, before: each.after, after: await withInherited(work, each) });
  return { changes: reversed };
}
