// The files that Git replaces when a branch moves. Looking at those starts no process, so it can be done often.
import { statSync } from 'node:fs';
import path from 'node:path';
import type { Head } from './status';
import type { Target } from './target';

const OF_CHECKOUT = ['HEAD', 'index', 'MERGE_HEAD', 'rebase-merge', 'rebase-apply', 'reftable/tables.list'];
const OF_REPOSITORY = ['packed-refs', 'reftable/tables.list'];

/** The remote's folder stands for an upstream that has another name than the target. */
export function signsOf(
  repository: string,
  target: Target | null,
  { branch, gitFolder }: Pick<Head, 'branch'> & Partial<Head>,
): string[] {
  const remote = target?.remote && `refs/remotes/${target.remote}`;
  const names = [target?.name, branch].flatMap((name) => name ?? []);
  const refs = [
    target?.ref,
    branch && `refs/heads/${branch}`,
    ...(remote ? [remote, ...names.map((name) => `${remote}/${name}`)] : []),
  ];
  return [
    ...[...OF_REPOSITORY, ...refs].flatMap((name) => (name ? path.join(repository, name) : [])),
    ...(gitFolder ? OF_CHECKOUT.map((name) => path.join(gitFolder, name)) : []),
  ];
}

/** It changes when any of the files does. */
export function stampOfSigns(signs: string[]): string {
  const stampOf = (file: string): string => {
    try {
      const found = statSync(file, { throwIfNoEntry: false });
      return found ? `${found.ino} ${found.mtimeMs}` : '';
    } catch {
      return '';
    }
  };
  return signs.map(stampOf).join();
}
