import { availableParallelism } from 'node:os';
import { Lanes } from '../../../base/lanes';
import { findCheckout } from '../../../git/checkout';
import type { Git } from '../../../git/git';
import { type TaskState, type TaskThread, taskState } from '../../../model/forks/taskState';
import type { PullView } from '../../../model/pulls/pullRequest';
import type { Catalog } from '../../status/catalog';
import type { Ports } from '../app/ports';
import type { Registry } from '../registry';
import type { Inspections } from './inspections';
import type { TaskViews } from './taskViews';

export interface ListedTask extends TaskState {
  taskId: string;
  threadId: string;
  title: string;
  cwd: string;
  branch: string | null;
  target: string | null;
  behind: number;
  files: string[];
  port: number;
  pull: PullView | null;
}

export interface ListParts {
  catalog: Catalog;
  /** Resolves once the thread's stand is known. */
  factsOf(threadId: string): Promise<TaskThread>;
  git: Git;
  inspections: Inspections;
  ports: Ports;
  registry: Registry;
  taskViews: TaskViews;
}

/** The tasks that have a worktree in the repositories of these folders, oldest first, as Git has them now. */
export async function listTasks(parts: ListParts, folders: string[]): Promise<ListedTask[]> {
  const { catalog, factsOf, git, inspections, registry, taskViews } = parts;
  const [checkouts] = await Promise.all([
    Promise.all(folders.map((folder) => findCheckout(git, folder))),
    catalog.refresh(),
  ]);
  const repositories = new Set(checkouts.map(({ repository }) => repository));
  const present = registry.all().filter(({ last, worktree }) => !last && repositories.has(worktree.repository));
  const listed: ListedTask[] = [];
  const readers = new Lanes();
  const reads = present
    .sort((a, b) => a.base.at - b.base.at)
    .map((task, at) => ({
      task,
      read: readers.run(String(at % availableParallelism()), () => inspections.read(task)),
    }));
  for (const { task, read } of reads) {
    const { id: taskId, threadId, worktree } = task;
    const found = await read;
    const facts = await factsOf(threadId);
    const view = taskViews.of(threadId, true);
    if (!view) continue;
    listed.push({
      taskId,
      threadId,
      title: catalog.title(threadId),
      ...taskState(facts, view),
      cwd: catalog.threads.get(threadId)?.cwd ?? worktree.folder,
      branch: view.branch?.name ?? null,
      target: view.branch?.target ?? task.target,
      behind: view.branch?.behind ?? 0,
      files: found?.paths ?? [],
      port: await parts.ports.of(task),
      pull: view.pull ?? null,
    });
  }
  return listed;
}
