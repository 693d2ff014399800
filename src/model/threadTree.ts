import { byRecency, type ThreadSummary } from './thread';

export interface Project {
  key: string;
  name: string;
  folder: string | null;
  inWorkspace: boolean;
}

/** A row. Children are laid out only when asked for, as most of a large history is never unfolded. */
export type Branch = { id: string; children(): Branch[] } & (
  | { type: 'thread'; thread: ThreadSummary; hasForks: boolean; hasSubagents: boolean }
  | { type: 'project'; project: Project; count: number }
  | { type: 'group'; label: string; count: number; icon?: string }
);

export interface TreeInput {
  threads: ReadonlyMap<string, ThreadSummary>;
  workspace: Project[];
  projectOf(cwd: string | null): Project;
  pinned: ReadonlySet<string>;
  now: number;
}

/** A thread with all that is nested under it. */
interface Family {
  thread: ThreadSummary;
  id: string;
  updatedAt: number;
  size: number;
  pinned: boolean;
  members: Family[];
}

const DAY = 86_400_000;
/** However old they are, this many threads stay out of the date groups. */
const ALWAYS_SHOWN = 8;
const MOST_SHOWN = 50;

/** The sidebar: this workspace's projects, then the others, then the archive. Every thread is in it exactly once. */
export function layOut(input: TreeInput): Branch[] {
  const byProject = new Map(input.workspace.map((project) => [project.key, { project, families: [] as Family[] }]));
  const archived: Family[] = [];
  for (const family of families(input)) {
    const project = input.projectOf(family.thread.cwd);
    if (!byProject.has(project.key)) byProject.set(project.key, { project, families: [] });
    (family.thread.archived ? archived : byProject.get(project.key)?.families)?.push(family);
  }
  const projects = [...byProject.values()];
  const row = ({ project, families }: (typeof projects)[number]): Branch => {
    const id = `project:${project.key}`;
    return { type: 'project', id, project, count: count(families), children: () => sections(id, families, input.now) };
  };
  const latest = ({ families }: (typeof projects)[number]): number =>
    families.reduce((time, f) => Math.max(time, f.updatedAt), 0);
  const others = projects.filter(({ project, families }) => !project.inWorkspace && families.length > 0);
  const otherRows = (): Branch[] =>
    others
      .map((each) => ({ each, at: latest(each) }))
      .sort((a, b) => b.at - a.at)
      .map(({ each }) => row(each));
  const otherCount = count(others.flatMap(({ families }) => families));
  return [
    ...projects.filter(({ project }) => project.inWorkspace).map(row),
    ...(input.workspace.length === 0
      ? otherRows()
      : group('others', 'Other projects', otherCount, otherRows, 'folder-library')),
    ...group('archived', 'Archived', count(archived), () => dated('archived', archived, input.now), 'archive'),
  ];
}

function families({ threads, projectOf, pinned }: TreeInput): Family[] {
  const all = new Map<string, Family>();
  for (const thread of threads.values()) {
    all.set(thread.id, {
      thread,
      id: thread.id,
      updatedAt: thread.updatedAt,
      size: 1,
      pinned: pinned.has(thread.id),
      members: [],
    });
  }
  const roots: Family[] = [];
  const above = new Map<Family, Family>();
  for (const family of all.values()) {
    const { thread } = family;
    const parent = all.get(thread.parentThreadId ?? thread.forkedFromId ?? '');
    // A thread of this workspace is never tucked away under another project or in the archive.
    const apart = (source: ThreadSummary): boolean => {
      if (thread.kind === 'subagent') return thread.archived && !source.archived;
      const project = projectOf(thread.cwd);
      return source.archived !== thread.archived || (project.inWorkspace && project.key !== projectOf(source.cwd).key);
    };
    const ancestors: Family[] = [];
    for (let next = parent; next; next = above.get(next)) ancestors.push(next);
    if (!parent || apart(parent.thread) || ancestors.includes(family)) {
      roots.push(family);
      continue;
    }
    above.set(family, parent);
    parent.members.push(family);
    for (const ancestor of ancestors) {
      ancestor.size += family.size;
      ancestor.updatedAt = Math.max(ancestor.updatedAt, family.updatedAt);
      ancestor.pinned ||= family.pinned;
    }
  }
  return roots;
}

function count(families: Family[]): number {
  return families.reduce((total, family) => total + family.size, 0);
}

function group(id: string, label: string, count: number, children: () => Branch[], icon?: string): Branch[] {
  return count === 0 ? [] : [{ type: 'group', id, label, count, children, icon }];
}

function sections(id: string, families: Family[], now: number): Branch[] {
  const ofKind = (kind: ThreadSummary['kind']): Family[] =>
    families.filter((f) => (f.pinned ? 'interactive' : f.thread.kind) === kind);
  const folded = (kind: ThreadSummary['kind'], label: string, icon: string): Branch[] =>
    group(`${id}/${kind}`, label, count(ofKind(kind)), () => dated(`${id}/${kind}`, ofKind(kind), now), icon);
  return [
    ...dated(id, ofKind('interactive'), now),
    ...folded('exec', 'Exec runs', 'terminal'),
    ...folded('subagent', 'Sub-agents', 'hubot'),
  ];
}

function dated(id: string, families: Family[], now: number): Branch[] {
  const shown: Branch[] = [];
  const periods = new Map<string, Family[]>();
  const months = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric' });
  const monthNames = new Map<number, string>();
  const periodOf = (time: number): string => {
    if (now - time < 30 * DAY)
      return now - time < DAY ? 'Last 24 hours' : now - time < 7 * DAY ? 'Last 7 days' : 'Last 30 days';
    const date = new Date(time);
    const month = date.getFullYear() * 12 + date.getMonth();
    if (!monthNames.has(month)) monthNames.set(month, months.format(date));
    return monthNames.get(month) ?? '';
  };
  for (const family of families.toSorted((a, b) => Number(b.pinned) - Number(a.pinned) || byRecency(a, b))) {
    if (family.pinned || shown.length < (now - family.updatedAt < DAY ? MOST_SHOWN : ALWAYS_SHOWN))
      shown.push(threadRow(family));
    else {
      const period = periodOf(family.updatedAt);
      if (!periods.get(period)?.push(family)) periods.set(period, [family]);
    }
  }
  return [
    ...shown,
    ...[...periods].flatMap(([label, members]) =>
      group(`${id}/${label}`, label, count(members), () => members.map(threadRow)),
    ),
  ];
}

function threadRow({ id, thread, members }: Family): Branch {
  const oldestFirst = members.toSorted((a, b) => a.thread.createdAt - b.thread.createdAt || (a.id < b.id ? -1 : 1));
  const forks = oldestFirst.filter((member) => member.thread.kind !== 'subagent');
  const subagents = oldestFirst.filter((member) => member.thread.kind === 'subagent');
  const children = (): Branch[] => [
    ...forks.map(threadRow),
    ...group(`${id}/subagents`, 'Sub-agents', count(subagents), () => subagents.map(threadRow), 'hubot'),
  ];
  return { type: 'thread', id, thread, hasForks: forks.length > 0, hasSubagents: subagents.length > 0, children };
}
