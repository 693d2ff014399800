import { byRecency, type ThreadSummary } from '../thread/thread';

export interface Project {
  key: string;
  name: string;
  folder: string | null;
  inWorkspace: boolean;
}

export interface TreeInput {
  threads: Iterable<ThreadSummary>;
  workspace: Project[];
  projectOf(cwd: string | null): Project;
  pinned: ReadonlySet<string>;
  /** The exec runs that are under way. */
  runningExec?: ReadonlySet<string>;
  /** By thread, the group of attempts that it was started in. */
  groups?: ReadonlyMap<string, string>;
  /** By thread, the agent that started it. */
  starters?: ReadonlyMap<string, string>;
  /** The forks that only keep a history from before a rewind. */
  backups?: ReadonlySet<string>;
  /** The threads that have a worktree. */
  tasks?: Iterable<string>;
  now: number;
  /** Awaited between slices of the work, so that a large history does not block the editor. */
  pause(): Promise<unknown>;
}

/** A thread with all that is nested under it. */
export interface Family {
  thread: ThreadSummary;
  id: string;
  updatedAt: number;
  size: number;
  pinned: boolean;
  /** It has an exec run that is under way. */
  running: boolean;
  parent: Family | null;
  members: Family[];
  /** Set when it stands for a group of attempts, which are its members. `thread` is then the first of them. */
  isGroup?: true;
  isBackup: boolean;
}

const SLICE = 1000;

export async function inSlices<T>(items: T[], pause: TreeInput['pause'], visit: (item: T) => void): Promise<void> {
  for (let start = 0; start < items.length; start += SLICE) {
    await pause();
    for (const item of items.slice(start, start + SLICE)) visit(item);
  }
}

/** The families that nest under no other: pinned ones first, then the newest. */
export async function rootFamilies(input: TreeInput): Promise<Family[]> {
  const { threads, projectOf, pinned, runningExec, groups, backups, pause } = input;
  const all = new Map<string, Family>();
  await inSlices([...threads], pause, (thread) => {
    const { id, updatedAt } = thread;
    const running = runningExec?.has(id) ?? false;
    all.set(id, {
      thread,
      id,
      updatedAt,
      size: 1,
      pinned: pinned.has(id),
      running,
      isBackup: backups?.has(id) ?? false,
      parent: null,
      members: [],
    });
  });
  // A thread of this workspace is never tucked away under another project or in the archive.
  const apart = (thread: ThreadSummary, source: ThreadSummary): boolean => {
    if (thread.kind === 'subagent' || backups?.has(thread.id)) return thread.archived && !source.archived;
    const project = projectOf(thread.cwd);
    return source.archived !== thread.archived || (project.inWorkspace && project.key !== projectOf(source.cwd).key);
  };
  const roots: Family[] = [];
  const moved = placesOfHeirs(all, input.tasks ?? []);
  await inSlices([...all.values()], pause, (family) => {
    const { thread } = family;
    const parent =
      all.get(input.starters?.get(thread.id) ?? '') ??
      all.get(moved.get(thread.id) ?? thread.parentThreadId ?? thread.forkedFromId ?? '');
    if (!parent || apart(thread, parent.thread) || !nest(family, parent)) roots.push(family);
  });
  await pause();
  // Threads are listed in nearly this order, which makes the sort close to one pass.
  return (groups?.size ? grouped(roots, groups) : roots).sort(
    (a, b) => Number(b.pinned) - Number(a.pinned) || byRecency(a, b),
  );
}

/**
 * A rewind or its Undo can give a task's worktree to a fork in the same folder. That fork then takes the task's place,
 * with the threads that had it before under it. This gives, by thread, the one to nest under instead of its source.
 */
function placesOfHeirs(all: Map<string, Family>, tasks: Iterable<string>): Map<string, string> {
  const places = new Map<string, string>();
  for (const id of tasks) {
    const heir = all.get(id)?.thread;
    let source = all.get(heir?.forkedFromId ?? '')?.thread;
    for (
      ;
      source && source.cwd === heir?.cwd && !places.has(source.id);
      source = all.get(source.forkedFromId ?? '')?.thread
    )
      places.set(source.id, id).set(id, source.forkedFromId ?? '');
  }
  return places;
}

/** Attempts that were started together share a row, as long as two of them are out of the archive. */
function grouped(roots: Family[], groups: ReadonlyMap<string, string>): Family[] {
  const attempts = new Map<string, Family[]>();
  const others = roots.filter((family) => {
    const id = family.thread.archived ? undefined : groups.get(family.id);
    if (id) attempts.set(id, [...(attempts.get(id) ?? []), family]);
    return !id;
  });
  for (const [id, members] of attempts) {
    const [first] = members.sort((a, b) => a.thread.createdAt - b.thread.createdAt || (a.id < b.id ? -1 : 1));
    if (!first) continue;
    const group: Family = { ...first, id, size: 0, members: [], isGroup: true };
    if (members.length > 1) for (const member of members) nest(member, group);
    others.push(members.length > 1 ? group : first);
  }
  return others;
}

/** False if that would close a circle. */
function nest(family: Family, parent: Family): boolean {
  const ancestors: Family[] = [];
  for (let next: Family | null = parent; next; next = next.parent) ancestors.push(next);
  if (ancestors.includes(family)) return false;
  family.parent = parent;
  parent.members.push(family);
  for (const ancestor of ancestors) {
    ancestor.size += family.size;
    ancestor.updatedAt = Math.max(ancestor.updatedAt, family.updatedAt);
    ancestor.pinned ||= family.pinned;
    ancestor.running ||= family.running;
  }
  return true;
}
