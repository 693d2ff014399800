// Which tasks would conflict with each other, by Git's merge of their work as if either had landed first.
import { conflictsOfPairs, draftCommit, mergeCommits } from '../../../git/branch/treeMerge';
import { parentsOf } from '../../../git/disk';
import type { Git, GitCall } from '../../../git/git';
import type { Store } from '../../../git/store/store';
import type { Overlap } from '../../../model/forks/overlap';
import type { Change } from '../../../model/forks/snapshot';
import type { Standing } from './standings';

/** The files that two tasks, or one task and what it is meant for, have both changed. */
export interface Pair extends Pick<Overlap, 'files' | 'conflicts'> {
  threadIds: string[];
}

export interface Contender {
  threadId: string;
  standing: Standing;
}

export const sorted = (names: Iterable<string>): string[] => [...new Set(names)].sort();
export const pathsOf = (changes: Pick<Change, 'path'>[]): string[] => changes.map(({ path }) => path);

/** Some paths, with the folders above them. */
export class Reach {
  private readonly files: Set<string>;
  private readonly folders: Set<string>;

  constructor(changes: Pick<Change, 'path'>[]) {
    this.files = new Set(pathsOf(changes));
    this.folders = new Set([...this.files].flatMap(parentsOf));
  }

  shared(other: Reach): string[] {
    return [...this.files].filter((name) => other.files.has(name));
  }

  /** Whether both have a file, or one has a file where the other needs a folder. */
  meets(other: Reach): boolean {
    const hits = (a: Reach, b: Reach): boolean => [...a.files].some((name) => b.files.has(name) || b.folders.has(name));
    return hits(this, other) || hits(other, this);
  }
}

/** The pairs of one repository. It remembers the answers of its last look, by the commits that were merged. */
export class Pairs {
  private known = new Map<string, string[]>();

  constructor(private readonly git: Git) {}

  async of(store: Store, contenders: Contender[]): Promise<Pair[]> {
    const all = contenders.map((each) => ({ ...each, reach: new Reach(each.standing.changes) }));
    const meeting = all.flatMap((a, at) =>
      all.slice(at + 1).flatMap((b) => {
        if (a.standing.target?.name !== b.standing.target?.name || !a.reach.meets(b.reach)) return [];
        const onto = a.standing.base === b.standing.base ? '' : a.standing.target?.onto.commit;
        return { a, b, key: `${a.standing.draft} ${b.standing.draft} ${onto}` };
      }),
    );
    const fresh = meeting.filter(({ key }) => !this.known.has(key));
    const found = await this.merge(
      store,
      fresh.map(({ a, b }) => [a.standing, b.standing]),
    );
    const answers = new Map([...this.known, ...fresh.map(({ key }, at) => [key, found[at] ?? []] as const)]);
    this.known = new Map(meeting.map(({ key }) => [key, sorted(answers.get(key) ?? [])]));
    return meeting.map(({ a, b, key }) => {
      const conflicts = this.known.get(key) ?? [];
      return {
        threadIds: [a.threadId, b.threadId],
        files: sorted([...a.reach.shared(b.reach), ...conflicts]),
        conflicts,
      };
    });
  }

  /** The merged files grow with the square of the number of tasks and nobody reads them, so none is kept. */
  private async merge(store: Store, pairs: [Standing, Standing][]): Promise<string[][]> {
    const { git } = this;
    const trial = pairs[0]?.[0].trial;
    if (!trial) return [];
    return store.withPassingObjects(trial, async (call) => {
      const landed = new Map<Standing, string>();
      const commits: [string, string][] = [];
      for (const [a, b] of pairs) {
        // Between two bases lie the target's own changes, which are neither task's.
        const isApart = a.base !== b.base;
        for (const each of isApart ? [a, b] : [])
          if (!landed.has(each)) landed.set(each, await this.landed(call, each));
        commits.push([(isApart && landed.get(a)) || a.draft, (isApart && landed.get(b)) || b.draft]);
      }
      return conflictsOfPairs(git, call, commits);
    });
  }

  /** The target with this work merged in. Where they conflict it has markers, which only a change to those lines meets. */
  private async landed(call: GitCall, { target, behind, draft }: Standing): Promise<string> {
    if (!target || behind === 0) return draft;
    const { tree } = await mergeCommits(this.git, call, target.onto.commit, draft);
    return draftCommit(this.git, call, tree, [target.onto.commit, draft]);
  }
}
