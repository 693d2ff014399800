// Where worktrees go on disk, and which temporary folders a sandbox has to close because of that.
import fs from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { isWithin, pathKey } from '../../../base/disk/pathKey';
import type { Confinement } from '../../../codex/threadConfig';
import { type Checkout, mainCheckoutOf } from '../../../git/checkout';
import { unlessMissing } from '../../../git/disk';
import type { ForkSettings } from '../../snapshots/settings';

export interface Placement {
  /** The Codex home. */
  home: string;
  env: NodeJS.ProcessEnv;
  settings(): ForkSettings;
}

function within(inner: string, outer: string): boolean {
  return isWithin(pathKey(inner), pathKey(outer));
}

/** With its links resolved, as far as it exists. */
async function realPath(file: string): Promise<string> {
  return (await unlessMissing(fs.realpath(file))) ?? path.join(await realPath(path.dirname(file)), path.basename(file));
}

/** The folder for a repository's worktrees. It is not in the extension's storage, which VS Code deletes along with the extension. */
export async function parentFor({ env, home, settings }: Placement, { root, repository }: Checkout): Promise<string> {
  const chosen = settings().worktreeFolder || path.join('.codex-threads', 'worktrees');
  const project = path.basename(mainCheckoutOf(repository) ?? repository);
  const parent = await realPath(path.resolve(env.HOME ?? homedir(), chosen, project));
  if (within(parent, root) || within(parent, await realPath(home))) {
    throw new Error(
      `Worktrees cannot go in ${parent}, which is inside the checkout or the Codex home. Set codexThreads.worktreeFolder to a folder outside both.`,
    );
  }
  return parent;
}

/** A temporary folder that holds either checkout must not be writable. */
export async function closedTemporaries(env: NodeJS.ProcessEnv, cwd: string, sourceRoot: string): Promise<Confinement> {
  const holdsCode = async (temporary: string): Promise<boolean> => {
    const real = await realPath(temporary);
    return within(sourceRoot, real) || within(cwd, real);
  };
  return {
    excludeSlashTmp: await holdsCode('/tmp'),
    excludeTmpdirEnvVar: await holdsCode(env.TMPDIR ?? tmpdir()),
  };
}
