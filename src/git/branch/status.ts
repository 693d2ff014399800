import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Unmerged } from '../../model/forks/branch';
import type { Entry } from '../../model/forks/snapshot';
import { unlessMissing } from '../disk';
import { fields, type Git } from '../git';
import { entryOf } from '../treeDiff';

/** One line of `git status`. */
export interface StatusLine {
  path: string;
  /** The path as `latin1`, so that it can be given back to Git whatever its bytes. */
  raw: string;
  kind: 'tracked' | 'untracked' | 'unmerged';
  /** A submodule, or a repository that Git does not track. */
  isRepository: boolean;
  isStaged: boolean;
  /** How the file differs from the index, as Git's letter, or a full stop if it does not. */
  onDisk: string;
  head: Entry | null;
  staged: Entry | null;
  /** Its mode on disk, as Git sees it. */
  mode?: string;
  stages: Unmerged['stages'];
}

/** `submodules` is `none` to see the uncommitted changes in submodules too. */
export async function statusLines(git: Git, cwd: string, submodules: 'none' | 'dirty'): Promise<StatusLine[]> {
  const options = [
    '--porcelain=v2',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    `--ignore-submodules=${submodules}`,
  ];
  return fields(await git.bytes(['status', ...options], { cwd }), 'latin1').flatMap((line): StatusLine | [] => {
    const words = line.split(' ');
    const [tag, letters = '', submodule = ''] = words;
    const name = words.slice(tag === '1' ? 8 : tag === 'u' ? 10 : 1).join(' ');
    const raw = name.replace(/\/$/, '');
    const names = { path: Buffer.from(raw, 'latin1').toString(), raw };
    const none = { head: null, staged: null, stages: [] };
    if (tag === '?')
      return { ...names, ...none, kind: 'untracked', isRepository: name !== raw, isStaged: false, onDisk: '?' };
    const known = { ...names, ...none, isRepository: submodule.startsWith('S'), isStaged: letters[0] !== '.' };
    if (tag === 'u') {
      const stages = [3, 4, 5].map((at) => entryOf(words[at], words[at + 4]));
      return { ...known, kind: 'unmerged', onDisk: Number(words[6]) ? 'U' : 'D', head: stages[1] ?? null, stages };
    }
    if (tag !== '1') return [];
    const [head, staged] = [entryOf(words[3], words[6]), entryOf(words[4], words[7])];
    const mode = Number(words[5]) ? words[5] : undefined;
    return { ...known, kind: 'tracked', onDisk: letters[1] ?? '.', head, staged, mode };
  });
}

/** What Git has stopped in the middle of. */
export type UnderWay = 'rebase' | 'merge' | 'cherry-pick' | 'revert' | 'bisect';

const SIGNS: Record<string, UnderWay> = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_START: 'bisect',
};

/** What a checkout has checked out. */
export interface Head {
  /** The checkout's own Git folder. */
  gitFolder: string;
  commit: string;
  tree: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  underWay: UnderWay | null;
  /** The commit that is being merged. */
  merging: string | null;
}

/** It rejects before the first commit. */
export async function headOf(git: Git, cwd: string): Promise<Head> {
  const args = ['rev-parse', '--absolute-git-dir', 'HEAD', 'HEAD^{tree}', '--symbolic-full-name', 'HEAD'];
  const [gitFolder = '', commit = '', tree = '', ref = ''] = (await git.ofRefs(args, cwd)).split('\n');
  const underWay = Object.entries(SIGNS).find(([name]) => existsSync(path.join(gitFolder, name)))?.[1] ?? null;
  const merged =
    underWay === 'merge' ? await unlessMissing(fs.readFile(path.join(gitFolder, 'MERGE_HEAD'), 'utf8')) : '';
  const branch = /^refs\/heads\/(.*)/.exec(ref)?.[1] ?? null;
  return { gitFolder, commit, tree, branch, underWay, merging: merged?.split('\n')[0] || null };
}
