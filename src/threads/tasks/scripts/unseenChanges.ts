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
import type { Operations } from '../../changes/operations';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Saves } from '../../snapshots/saves';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Transcripts } from '../../status/transcripts';
import type { Task, TurnFiles } from '../../storage/fileFormats';
import type { Jobs } from '../jobs/jobs';
import type { Registry } from '../registry';
import type { Site } from './projectScripts';
import { onlySavedIn, writtenIn } from './usersSaves';

interface Parts {
  registry: Registry;
  git: Git;
  jobs: Jobs;
  operations: Operations;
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
function lineageOf(parts: Pick<Parts, 'registry'>, task: Task): Task[] {
  const parent = parts.registry.known().find(({ worktree }) => worktree.folder === task.sourceRoot);
  return [...(parent ? lineageOf(parts, parent) : []), task];
}

/** For a worktree that comes from another author's pull request, or stands on one that does, the last of its commits that is not theirs. */
export function foreignSince(parts: Pick<Parts, 'records' | 'registry'>, task: Task): string | null {
  const firstOf = (each: Task): Task => lineageOf(parts, each)[0] ?? each;
  const since = (each: Task): string | null => parts.records.pulls.get(firstOf(each).id)?.foreignSince ?? null;
  const isOnForeign = parts.registry
    .known()
    .some((other) => task.stack?.after.some(({ id }) => id === other.id) && since(other));
  // A task that is started from such a task's branch has the same commits.
  const twin = parts.registry
    .known()
    .find((other) => other.worktree.commit === firstOf(task).worktree.commit && since(other));
  return since(task) ?? (twin && since(twin)) ?? (isOnForeign ? firstOf(task).worktree.commit : null);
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
function modelsSpan(parts: Parts, task: Task, turns: Turn[]): Span | null {
  const recorded = turnsIn(parts, task.worktree.folder, task.base.store);
  if (turns.some(({ id, inherited }) => !inherited && !recorded.some(({ turnId }) => turnId === id))) return ALWAYS;
  const ends = recorded.flatMap(({ turnId, to }) => {
    const items = turns.find(({ id }) => id === turnId)?.items;
    const lengths = items?.flatMap((item) => (item.type === 'command' ? (item.durationMs ?? Infinity) : []));
    return to + Math.max(0, ...(lengths ?? [Infinity]));
  });
  const check = parts.jobs.read('check', task.threadId);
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
  { task, checkout }: Site,
  span: Span | null,
): Promise<{ names: string[]; copies: string[] }> {
  const { folder } = task.worktree;
  const isIn = (time: number, { from, to }: Span): boolean => from < Math.floor(time) && Math.floor(time) <= to;
  const roots = [...new Set([checkout, task.sourceRoot])];
  const sources = roots.map((root) => ({ root, turns: turnsIn(parts, root, task.base.store) }));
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
  const { registry, git, records, snapshots, transcripts } = parts;
  const { task, checkout } = site;
  const store = snapshots.store(task.base.store);
  const [files, users, turns] = await Promise.all([
    registry.filesOf(task),
    snapshots.take(checkout),
    transcripts.read(task.threadId),
  ]);
  records.turns.refresh();
  const isBlind =
    !parts.takesSnapshots() || turns.some(({ id, inherited }) => inherited && !records.turns.get(id)?.start);
  const written = await writtenIn(store, turnsIn(parts, checkout, users.store), users.tree);
  const mayBeModels = (name: string): boolean => isBlind || written.has(name);
  const treeOf = async (known: Snapshot, commit: string | null): Promise<string> =>
    commit ? (await committedFiles(git, store, known, commit)).tree : store.treeOf([]);

  const lineage = lineageOf(parts, task);
  const [first = task] = lineage;
  const foreign = foreignSince(parts, task);
  const [origin, head] = await Promise.all([
    treeOf(files, foreign ?? first.worktree.commit),
    treeOf(users, users.head),
  ]);
  const accepted = [head];
  const steps = lineage.flatMap((each) => parts.operations.of(each, 'keep'));
  const updates = parts.operations.of(task, 'update');
  const fromCheckout = [
    users.tree,
    ...(foreign ? [] : [first.shared ?? first.base.tree]),
    ...steps.flatMap(({ root, tree }) => (root === checkout ? tree : [])),
    ...updates.flatMap(({ brought }) => (brought?.root === checkout ? brought.files : [])),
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
    const [move] = parts.operations.of(each, 'move');
    beganWithModels = (await unseenIn(move?.given ?? shared ?? base.tree)).length > 0;
    if (!beganWithModels) {
      accepted.push(base.tree);
      const since = async (): Promise<number> =>
        modelsSpan(parts, each, each === task ? turns : await transcripts.read(each.threadId))?.from ?? Infinity;
      // A source whose history cannot be read may have had a turn at any time.
      saved.push(
        ...(await onlySavedIn(
          parts.saves,
          store,
          each,
          parts.operations.of(each, 'update'),
          await since().catch(() => 0),
        )),
      );
    }
    for (const commit of [earlierCommit, each.commit])
      if (commit) accepted.push(await treeOf(files, commit).catch(() => head));
  }

  const span = beganWithModels ? ALWAYS : modelsSpan(parts, task, turns);
  const tracked = span || updates.length > 0 ? await unseenIn(files.tree) : [];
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
