// What a model may have written in a worktree, and the user has not accepted. Nobody can tell which files a script
// will run, so every such file counts.

import { createHash } from 'node:crypto';
import { readFile, statOf } from '../../../git/disk';
import type { Git } from '../../../git/git';
import { ignoredWhere } from '../../../git/removal/ignoredWhere';
import { committedFiles } from '../../../git/store/committedFiles';
import { boundedOutput, type Unseen } from '../../../model/forks/job';
import { type Entry, type Snapshot, sameEntry } from '../../../model/forks/snapshot';
import type { Turn } from '../../../model/transcript/transcript';
import type { FileRecords } from '../../files/fileRecords';
import type { Saves } from '../../files/saves';
import type { Snapshots } from '../../files/snapshots';
import type { WorktreeForks } from '../../files/worktreeForks';
import type { Transcripts } from '../../status/transcripts';
import type { TurnFiles, WorktreeFork } from '../../storage/fileFormats';
import type { Jobs } from '../jobs/jobs';
import type { Site } from './projectScripts';
import { onlySavedIn, writtenIn } from './usersSaves';

interface Parts {
  forks: WorktreeForks;
  git: Git;
  jobs: Jobs;
  records: FileRecords;
  saves: Saves;
  snapshots: Snapshots;
  takesSnapshots(): boolean;
  transcripts: Transcripts;
}
type Span = { from: number; to: number };

const PATCHED_FILES = 50;
const ALWAYS: Span = { from: 0, to: Infinity };

/** The worktree and those that it was made from, oldest first. */
function lineageOf(parts: Parts, fork: WorktreeFork): WorktreeFork[] {
  const parent = parts.forks.known().find(({ worktree }) => worktree.folder === fork.sourceRoot);
  return [...(parent ? lineageOf(parts, parent) : []), fork];
}

/** Any thread's, oldest first. */
function turnsIn({ records }: Parts, root: string, store: string): (TurnFiles & Span)[] {
  return records.turns
    .values()
    .filter(({ start }) => start?.root === root && start.store === store)
    .map((turn) => ({ ...turn, from: turn.start?.at ?? 0, to: turn.end?.at ?? Infinity }))
    .sort((a, b) => a.from - b.from);
}

/**
 * The span of time in which a model's code could write in the worktree: during its turns, the commands that they left
 * running, and its check.
 */
function modelsSpan(parts: Parts, fork: WorktreeFork, turns: Turn[]): Span | null {
  const recorded = turnsIn(parts, fork.worktree.folder, fork.base.store);
  if (turns.some(({ id, inherited }) => !inherited && !recorded.some(({ turnId }) => turnId === id))) return ALWAYS;
  const ends = recorded.flatMap(({ turnId, to }) => {
    const items = turns.find(({ id }) => id === turnId)?.items;
    const lengths = items?.flatMap((item) => (item.type === 'command' ? (item.durationMs ?? Infinity) : []));
    return to + Math.max(0, ...(lengths ?? [Infinity]));
  });
  const check = parts.jobs.read('check', fork.threadId);
  return recorded[0]
    ? { from: recorded[0].from, to: Math.max(...ends, check ? (check.endedAt ?? Infinity) : 0) }
    : null;
}

/**
 * The ignored files, which no snapshot has, that were written in that span, or were copied from a folder in which a turn
 * wrote them. `copies` tells one version of the latter from another.
 */
async function ignoredChanges(
  parts: Parts,
  { fork, checkout }: Site,
  span: Span | null,
): Promise<{ names: string[]; copies: string[] }> {
  const { folder } = fork.worktree;
  const isIn = (time: number, { from, to }: Span): boolean => from < Math.floor(time) && Math.floor(time) <= to;
  const roots = [...new Set([checkout, fork.sourceRoot])];
  const sources = roots.map((root) => ({ root, turns: turnsIn(parts, root, fork.base.store) }));
  // A worktree that has been restored has new copies of what was written then.
  const isRestored = span !== null && ((await statOf(folder, '.git'))?.ctimeMs ?? 0) > span.to;
  const copies: string[] = [];
  const names = await ignoredWhere(parts.git, folder, async (name, { ctimeMs, size }) => {
    for (const { root, turns } of sources) {
      const original = turns.length > 0 ? await statOf(root, name) : null;
      if (original?.size !== size || !turns.some((turn) => isIn(original.ctimeMs, turn))) continue;
      copies.push(`${name} ${original.ctimeMs}`);
      return true;
    }
    if (!span || !(isRestored || isIn(ctimeMs, span))) return false;
    const [ours, users] = [await readFile(folder, name), await readFile(checkout, name)];
    return typeof ours === 'string' || typeof users === 'string' || !sameEntry(ours, users);
  });
  return { names, copies };
}

/**
 * A file is the user's if it is as they have committed it, as their checkout has it though no turn wrote it there, as
 * they kept it, as only their own saves have changed it, or as a set-up made it from such files.
 * Null if all that this script could run is the user's.
 */
export async function unseenChanges(parts: Parts, site: Site, script: string): Promise<Unseen | null> {
  const { forks, git, records, snapshots, transcripts } = parts;
  const { fork, checkout } = site;
  const store = snapshots.store(fork.base.store);
  const [files, users, turns] = await Promise.all([
    forks.filesOf(fork),
    snapshots.take(checkout),
    transcripts.read(fork.threadId),
  ]);
  records.turns.refresh();
  const isBlind =
    !parts.takesSnapshots() || turns.some(({ id, inherited }) => inherited && !records.turns.get(id)?.start);
  const written = await writtenIn(store, turnsIn(parts, checkout, users.store), users.tree);
  const mayBeModels = (name: string): boolean => isBlind || written.has(name);
  const treeOf = async (known: Snapshot, commit: string | null): Promise<string> =>
    commit ? (await committedFiles(git, store, known, commit)).tree : store.treeOf([]);

  const lineage = lineageOf(parts, fork);
  const [first = fork] = lineage;
  const [origin, head] = await Promise.all([treeOf(files, first.worktree.commit), treeOf(users, users.head)]);
  const accepted = [head];
  const steps = lineage.flatMap(({ keeps, updates }) => [...keeps, ...updates.flatMap((step) => step.keeps)]);
  const fromCheckout = [
    users.tree,
    first.shared ?? first.base.tree,
    ...steps.flatMap(({ root, tree }) => (root === checkout ? tree : [])),
    ...fork.updates.flatMap(({ from, shared }) => (from === checkout ? shared : [])),
  ];
  const differing = async (from: string, to: string): Promise<string[]> =>
    from === to ? [] : (await store.diff(from, to)).map(({ path }) => path);
  const saved: [string, Entry][] = [];
  async function unseenIn(tree: string): Promise<string[]> {
    let names = (origin === tree ? [] : await store.diff(origin, tree))
      .filter(({ path, after }) => !saved.some(([name, entry]) => name === path && sameEntry(entry, after)))
      .map(({ path }) => path);
    for (const other of new Set([...accepted, ...fromCheckout])) {
      if (names.length === 0) break;
      const differs = new Set(await differing(other, tree));
      names = names.filter((name) => differs.has(name) || (!accepted.includes(other) && mayBeModels(name)));
    }
    return names;
  }
  // A worktree that began with a model's files may have run them in its set-up.
  let beganWithModels = false;
  for (const each of lineage) {
    const { shared, base, earlierCommit } = each;
    beganWithModels = (await unseenIn(shared ?? base.tree)).length > 0;
    if (!beganWithModels) {
      accepted.push(base.tree);
      const since = async (): Promise<number> =>
        modelsSpan(parts, each, each === fork ? turns : await transcripts.read(each.threadId))?.from ?? Infinity;
      // A source whose history cannot be read may have had a turn at any time.
      saved.push(...(await onlySavedIn(parts.saves, store, each, await since().catch(() => 0))));
    }
    for (const commit of [earlierCommit, each.commit])
      if (commit) accepted.push(await treeOf(files, commit).catch(() => head));
  }

  const span = beganWithModels ? ALWAYS : modelsSpan(parts, fork, turns);
  const tracked = span || fork.updates.length > 0 ? await unseenIn(files.tree) : [];
  const ignored = await ignoredChanges(parts, site, span);
  const others = [...(span ? [...files.oversized, ...files.nested] : []), ...ignored.names];
  // A script can also name a file in the checkout.
  const reached = script.includes('CODEX_SOURCE_TREE_PATH') ? await store.diff(head, users.tree) : [];
  const named = reached.filter(({ path }) => mayBeModels(path) && script.includes(path));
  const names = [...new Set([...tracked, ...named.map(({ path }) => path), ...others])];
  if (names.length === 0) return null;

  const versions = [...(await store.diff(origin, files.tree)).filter(({ path }) => tracked.includes(path)), ...named];
  // No snapshot has the other files, so a yes to those lasts until the next turn.
  const last = [turnsIn(parts, files.root, files.store).at(-1)?.turnId, turns.at(-1)?.id, ignored.copies];
  const facts = [script, versions.map(({ path, after }) => [path, after]), others.length > 0 && last];
  const diff = ['--literal-pathspecs', 'diff-tree', '-p', origin, files.tree, '--', ...tracked.slice(0, PATCHED_FILES)];
  return {
    files: names,
    patch: tracked.length > 0 ? boundedOutput(String(await store.run(diff))) : '',
    key: createHash('sha256').update(JSON.stringify(facts)).digest('hex'),
  };
}
