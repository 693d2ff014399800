// The commits that the queue would give a target: each task's on top of those before it.
import { messageOf } from '../../base/log';
import { type Stacked, stackOn } from '../../git/branch/stack';
import { isAncestor } from '../../git/branch/target';
import type { Git, GitCall } from '../../git/git';
import { idsBelow } from './order';
import type { Member } from './queueWorktree';
import type { Subject } from './verdicts';

/** The first tasks of the queue together, on top of the target. `from` is the commit before the last task's work. */
export type Layer = Subject & { from: string };

type Outcast = { member: Member } & ({ conflicts: string[]; on: string } | { reason: string });

/** It remembers its commits, so that a queue which waits does not make, and sign, them again at each look. */
export class Stacks {
  private readonly made = new Map<string, Stacked>();

  constructor(private readonly git: Git) {}

  async one(call: GitCall, tip: string, { task, landing }: Member): Promise<Stacked> {
    const key = `${tip} ${landing.head}`;
    const branch = {
      name: task.worktree.branch,
      head: landing.head ?? '',
      start: task.worktree.commit,
      footings: task.stack?.footings,
    };
    const stacked = this.made.get(key) ?? (await stackOn(this.git, call, tip, branch));
    this.made.set(key, stacked);
    return stacked;
  }

  /** Gives at least one layer, or else a task that has to leave the queue. */
  async all(call: GitCall, tip: string, upstream: string | null, members: Member[]): Promise<Layer[] | Outcast> {
    const base = upstream ? await this.baseOf(call, tip, upstream, members) : tip;
    const layers: Layer[] = [];
    for (const member of members) {
      const { commit: from = base, members: below = [] } = layers.at(-1) ?? {};
      const isLeftOut = (other: Member): boolean =>
        !below.includes(other) && idsBelow(member.task).includes(other.task.id);
      if (members.some(isLeftOut)) continue;
      const stacked = await this.one(call, from, member).catch(messageOf);
      if (typeof stacked === 'string') return { member, reason: stacked };
      if ('commit' in stacked) layers.push({ ...stacked, from, members: [...below, member] });
      // A task that conflicts with one before it gets its turn when it is known whether that one lands.
      else if (from === base) return { member, conflicts: stacked.conflicts, on: base };
    }
    return layers;
  }

  forget(): void {
    this.made.clear();
  }

  /**
   * A task that was updated from the target's upstream brings other people's commits. Those go first, so that they are
   * not merged in as the task's work, which Undo Land would revert.
   */
  private async baseOf(call: GitCall, tip: string, upstream: string, members: Member[]): Promise<string> {
    const heads = members.flatMap(({ landing }) => landing.head ?? []);
    const base = await this.git.ask(['merge-base', upstream, ...heads], call);
    return base && (await isAncestor(this.git, call.cwd, tip, base)) ? base : tip;
  }
}
