// A task that stands on the work of others lands after them.
import type { Catalog } from '../status/catalog';
import type { Task } from '../storage/fileFormats';
import type { Registry } from '../tasks/registry';
import type { Inspections } from '../tasks/state/inspections';
import type { Member } from './queueWorktree';

export interface OrderParts {
  catalog: Catalog;
  inspections: Inspections;
  registry: Registry;
}

export const idsBelow = ({ stack }: Task): string[] => stack?.after.map(({ id }) => id) ?? [];

/** In the order given, except that none comes before a task that it stands on. */
export function belowFirst(members: Member[]): Member[] {
  const sorted = new Set<Member>();
  const add = (member: Member): void => {
    if (sorted.has(member)) return;
    for (const below of members) if (idsBelow(member.task).includes(below.task.id)) add(below);
    sorted.add(member);
  };
  for (const member of members) add(member);
  return [...sorted];
}

/** Why the task cannot land before another has. Null if all that it stands on has landed, or is `coming` first. */
export async function whyNotYet(parts: OrderParts, task: Task, coming: string[]): Promise<string | null> {
  const { catalog, inspections, registry } = parts;
  for (const id of idsBelow(task).filter((each) => !coming.includes(each))) {
    const below = registry.byId(id);
    const place = below && (await inspections.read(below))?.branch?.place;
    if (place === 'landed' || place === 'empty') continue;
    if (below && !below.last)
      return `It stands on the work of “${catalog.title(below.threadId)}”, which has to land first.`;
    return 'It stands on the work of a task that was removed. Restore that, or update this one to go on without it.';
  }
  return null;
}
