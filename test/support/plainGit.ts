// What plain Git commands say about a task, in a scratch copy of its repository and its worktree.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { type Repository, repositoryAt } from './repository';

export const linesOf = (text: string) => text.split(/[\n\0]/).filter(Boolean);

export function succeeds(repository: Repository, ...args: string[]) {
  try {
    repository.git(...args);
    return true;
  } catch (error) {
    if (!(error as { status?: number }).status) throw error;
    return false;
  }
}

export const unmergedIn = (repository: Repository) =>
  linesOf(repository.git('diff', '-z', '--name-only', '--diff-filter=U'));

/** As `git add --all && git commit`. False if there was nothing to commit. */
export function commitAll(repository: Repository, message: string) {
  repository.git('add', '--all', '--sparse');
  return succeeds(repository, 'commit', '--quiet', '--message', message);
}

/** The copy of the worktree, with all its work committed. It replaces the last copy. */
export function plainGit(source: Repository, task: Repository, target: string) {
  const folder = path.join(source.root, '..', 'copy');
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  execFileSync('cp', ['-a', path.join(source.root, '.git'), task.root, folder]);
  const copy = repositoryAt(path.join(folder, path.basename(task.root)));
  const own = path.basename(fs.readFileSync(path.join(task.root, '.git'), 'utf8').trim());
  copy.write({ '.git': `gitdir: ${folder}/.git/worktrees/${own}\n` });

  const upstream = `${target}@{upstream}`;
  const [ahead, fetched] = copy
    .git('rev-list', '--count', '--left-right', `${target}...${upstream}`)
    .split('\t')
    .map(Number);
  const onto = fetched > 0 && ahead === 0 ? upstream : target;
  const tips = fetched > 0 && ahead > 0 ? [target, upstream] : [onto];
  const isMerging = fs.existsSync(path.join(folder, '.git/worktrees', own, 'MERGE_HEAD'));
  const isDirty = commitAll(copy, 'Uncommitted');
  const base = copy.git('merge-base', 'HEAD', ...tips);
  const count = (...range: string[]) => Number(copy.git('rev-list', '--count', ...range));
  const all = copy.git('rev-parse', 'HEAD');

  function mergeInto(commit: string) {
    copy.git('checkout', '--quiet', '--force', '--detach', commit);
    const conflicts = succeeds(copy, 'merge', '--no-ff', '--no-commit', all) ? [] : unmergedIn(copy);
    return { conflicts, addsNothing: conflicts.length === 0 && succeeds(copy, 'diff', '--cached', '--quiet') };
  }
  /** Later commits may have built on the work. */
  const isHeldBy = (tip: string, { conflicts, addsNothing } = mergeInto(tip)) =>
    addsNothing ||
    (conflicts.length > 0 &&
      linesOf(copy.git('rev-list', `${all}..${tip}`)).some((each) => mergeInto(each).addsNothing));

  return {
    copy,

    standing() {
      const raw = linesOf(copy.git('diff', '-z', '--raw', '--no-abbrev', '--no-renames', base, all));
      const work = raw.flatMap((line, at) =>
        at % 2 ? [] : `${raw[at + 1]} ${line.split(' ')[3].replace(/^0+$/, 'none')}`,
      );
      const facts = { work, behind: count(`${all}..${onto}`), clashes: [] };
      // Only the branch's past tells these two apart.
      if (work.length === 0) return { ...facts, places: ['empty', 'landed'] };
      const merged = mergeInto(onto);
      // A worktree in the middle of a merge has not landed, whatever its files are.
      if (!isMerging && (isHeldBy(onto, merged) || tips.slice(1).some((tip) => isHeldBy(tip))))
        return { ...facts, places: ['landed'] };
      const place = isDirty ? 'uncommitted' : count(all, `^${base}`, '--not', '--remotes') ? 'committed' : 'pushed';
      return { ...facts, places: [place], clashes: merged.conflicts };
    },

    /**
     * The files and the commits after a rebase, or a merge if that would rewrite too much. `conflicts` are set if Git
     * stops with all the work in hand, and the result is null if it stops earlier.
     */
    updated() {
      const own = [isDirty ? 'HEAD^' : 'HEAD', `^${base}`];
      const merges = count('--merges', ...own) > 0 || count(...own, '--not', '--remotes') < count(...own);
      // The commits of an upstream that has diverged are not the task's to replay.
      const rebase = count(base, `^${onto}`) > 0 ? ['rebase', '--onto', onto, base] : ['rebase', onto];
      if (count(`HEAD..${onto}`) === 0 || succeeds(copy, ...(merges ? ['merge', '--no-edit', onto] : rebase)))
        return { files: copy.files(), subjects: subjectsOf(copy).filter((subject) => subject !== 'Uncommitted') };
      const isLast = merges || (isDirty && copy.git('rev-parse', 'REBASE_HEAD') === all);
      return isLast ? { conflicts: unmergedIn(copy) } : null;
    },
  };
}

export const subjectsOf = (repository: Repository) =>
  linesOf(repository.git('log', '--no-merges', '--format=%s')).sort();
