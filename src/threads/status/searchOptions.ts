import path from 'node:path';
import untildify from 'untildify';
import { nameIn } from '../../base/disk/nameIn';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import type { SearchOptions } from '../../rollouts/rolloutHome';
import type { Projects } from './projects';

export interface SearchChoices {
  thisProject?: boolean;
  promptsOnly?: boolean;
  changedFile?: string;
}

/** A file of this workspace is looked for in its worktrees too, and so by its relative path, but in no other project. */
export function searchOptions(
  { thisProject, promptsOnly, changedFile: typed = '' }: SearchChoices,
  projects: Projects,
): Omit<SearchOptions, 'signal'> {
  const file = untildify(typed.trim());
  const [folder] = projects.workspace
    .flatMap(({ key, folder }) => (folder && path.isAbsolute(file) && isWithin(pathKey(file), key) ? folder : []))
    .sort((a, b) => b.length - a.length);
  return {
    promptsOnly,
    changedFile: folder ? nameIn(folder, file) : file,
    choose: thisProject || folder ? (threads) => projects.ours(threads) : undefined,
  };
}
