// The branch that a task's pull request is to be merged into.

import { listOf, plural } from '../../../base/words/plural';
import { nameOnRemote } from '../../../git/branch/remotes';
import { headOf } from '../../../git/branch/status';
import { isAncestor } from '../../../git/branch/target';
import { revList } from '../../../git/revisions';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import { tasksUnder } from '../../tasks/branch/footing';
import type { Registry } from '../../tasks/registry';
import type { Standing } from '../../tasks/state/standings';
import { destinationOf, type PushParts } from './branchPush';

export type BaseParts = PushParts & { catalog: Catalog; registry: Registry };

export interface Base {
  name: string;
  /** The commit from which the task's own work counts. */
  since: string;
  /** Sentences on what else the pull request would carry. */
  doubts: string[];
  /** The task has that branch's work as a commit of ours, and has to be put on the branch itself first. */
  mustMove?: boolean;
}

/** The newest of the earlier tasks whose own commits this one has, and its target lacks. */
async function taskBelow(
  { git, registry, standings }: BaseParts,
  task: Task,
  { head, base, commits }: Standing,
): Promise<{ below: Task; shared: string } | null> {
  const cwd = task.worktree.folder;
  const earlier = registry
    .all()
    .filter(({ worktree, last }) => !last && worktree.repository === task.worktree.repository)
    .filter((other) => commits > 0 && other.base.at < task.base.at);
  for (const below of earlier.sort((a, b) => b.base.at - a.base.at)) {
    const tip = await headOf(git, below.worktree.folder).catch(() => null);
    const shared = tip && (await git.ask(['merge-base', head.commit, tip.commit], { cwd }));
    if (!shared || (await isAncestor(git, cwd, shared, base))) continue;
    if (await isAncestor(git, cwd, shared, below.worktree.commit)) continue;
    if ((await standings.of(below)).place !== 'landed') return { below, shared };
  }
  return null;
}

const notPushed = (title: string): Error =>
  new Error(`This task stands on work of ${title} that is not pushed. Push that, or open its pull request, first.`);

/** For a task that comes after others. `name` is that of its target. */
async function baseOnFooting(
  parts: BaseParts,
  task: Task,
  since: string,
  name: string,
  isFork: boolean,
): Promise<Base> {
  const titleOf = ({ threadId }: Task): string => `“${parts.catalog.title(threadId)}”`;
  const { all, top } = await tasksUnder(parts, task);
  if (all.length === 0)
    throw new Error('This task still stands on the work of one that has landed or was removed. Update it first.');
  if (isFork || !top)
    return { name, since, doubts: [`It also carries the work of ${listOf(all.map(titleOf))}, which it comes after.`] };
  const { branch, isPushed } = await destinationOf(parts, top.task);
  if (!isPushed || !top.pushed) throw notPushed(titleOf(top.task));
  return { name: branch, since, doubts: [], mustMove: top.pushed !== since };
}

/** A branch of a fork cannot be the base of a pull request in its upstream. */
export async function baseOf(parts: BaseParts, task: Task, standing: Standing, isFork: boolean): Promise<Base> {
  const { catalog, git } = parts;
  const { target, base: since, checkout: cwd } = standing;
  if (!target) throw new Error('The task has no target branch to open a pull request for.');
  const name = await nameOnRemote(git, cwd, target);
  if (standing.isOnFooting) return baseOnFooting(parts, task, since, name, isFork);
  const { below, shared = since } = (await taskBelow(parts, task, standing)) ?? {};
  const title = below ? `“${catalog.title(below.threadId)}”` : '';
  const unpushed = (await revList(git, { cwd }, below && !isFork ? shared : since, '--not', '--remotes')).length;
  if (below && !isFork) {
    const { branch, isPushed } = await destinationOf(parts, below);
    if (!isPushed || unpushed > 0) throw notPushed(title);
    return { name: branch, since: shared, doubts: [] };
  }
  const doubts = [
    below && `It also carries the commits of ${title}, as a fork's branch cannot be its base.`,
    unpushed > 0 && `It also carries ${plural(unpushed, 'commit')} of ${target.name} that you have not pushed.`,
  ];
  return { name, since, doubts: doubts.flatMap((doubt) => doubt || []) };
}
