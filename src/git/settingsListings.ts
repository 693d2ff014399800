// Remembers a checkout's hooks and filters, since listing them would double the processes of every command that writes.
import fs from 'node:fs';
import path from 'node:path';
import { beside, foldersOf, stampOf } from './ownFiles';

type Env = NodeJS.ProcessEnv;
/** Resolves to a command's output, or to its complaint. */
type Probe = (args: string[]) => Promise<string>;

const REMEMBERED = 200;
const INCLUDE = /^include(?:if\.(.*))?\.path$/s;
/** These have no say in which settings Git reads. */
const UNRELATED = /^GIT_(INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|(AUTHOR|COMMITTER)_\w+)$/;

/** The files that lead Git from a checkout's root to its settings, and those that hold them. Null in any other folder. */
function repositoryFiles(root: string): string[] | null {
  const { own, common } = foldersOf(root) ?? {};
  return own ? [path.join(root, '.git'), `${own}/commondir`, `${own}/config.worktree`, `${common}/config`] : null;
}

function usersFiles(env: Env): string[] {
  if (env.GIT_CONFIG_GLOBAL !== undefined) return [env.GIT_CONFIG_GLOBAL];
  const homes = [env.HOME, env.USERPROFILE, env.HOMEPATH && `${env.HOMEDRIVE}${env.HOMEPATH}`];
  const files = homes.flatMap((home) => (home ? [`${home}/.gitconfig`, `${home}/.config/git/config`] : []));
  return env.XDG_CONFIG_HOME ? [...files, `${env.XDG_CONFIG_HOME}/git/config`] : files;
}

/** The files that a listing came from, and all that those include. Null if one of them cannot be told. */
function filesBehind(listing: string, cwd: string, env: Env): string[] | null {
  const files = new Set<string>();
  for (const [, origin, key = '', value = ''] of listing.matchAll(
    /(?:file:([^\0]*)|[^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g,
  )) {
    if (origin !== undefined) files.add(beside(cwd, origin));
    const include = INCLUDE.exec(key);
    if (!include) continue;
    const named = env.HOME ? value.replace(/^~(?=\/)/, () => env.HOME ?? '') : value;
    // An include for one branch comes and goes with no change to any of the files.
    if (origin === undefined || /^(~|%\()/.test(named) || include[1]?.startsWith('onbranch:')) return null;
    files.add(beside(path.dirname(beside(cwd, origin)), named));
  }
  return [...files];
}

export class SettingsListings {
  private readonly known = new Map<string, { named: string[]; stamp?: string; listing: string }>();
  private system?: Promise<string | undefined>;

  /**
   * What `list` gives: the output of `git config -z --show-origin`, with the keys of includes. An earlier answer serves
   * only while every file that it could come from is as it was, and those that were missing still are.
   */
  async of(
    { cwd, env, added }: { cwd: string; env: Env; added: Env },
    list: () => Promise<string>,
    probe: Probe,
  ): Promise<string> {
    const isPlain = Object.keys(added).every((name) => !name.startsWith('GIT_') || UNRELATED.test(name));
    const own = isPlain ? repositoryFiles(cwd) : null;
    const system = own && (await this.systemFiles(env, probe));
    if (!own || !system) return list();
    const last = this.known.get(cwd);
    const files = [...own, ...[...system, ...usersFiles(env)].map((file) => beside(cwd, file))];
    const watched = [...files, ...(last?.named ?? [])];
    const stamp = stampOf(watched);
    if (last?.stamp === stamp) return last.listing;

    const listing = await list();
    const named = filesBehind(listing, cwd, env)?.filter((file) => !files.some((each) => isSame(each, file)));
    // A file that this listing is the first to name may have changed while Git ran, so the next listing is the one kept.
    const isSure = named?.join('\0') === (last?.named ?? []).join('\0') && stampOf(watched) === stamp;
    if (this.known.size >= REMEMBERED) this.known.clear();
    this.known.set(cwd, { named: named ?? [], listing, stamp: isSure ? stamp : undefined });
    return listing;
  }

  /** Before 2.42, Git names the system's file only as a setting's origin, or in saying that it is missing. */
  private async systemFiles(env: Env, probe: Probe): Promise<string[] | null> {
    if (/^(1|true)$/.test(env.GIT_CONFIG_NOSYSTEM ?? '')) return [];
    if (env.GIT_CONFIG_SYSTEM !== undefined) return [env.GIT_CONFIG_SYSTEM];
    this.system ??= probe(['config', '--system', '--list', '-z', '--show-origin']).then(
      (said) => (/^file:([^\0]*)/.exec(said) ?? /unable to read config file '(.*)'/.exec(said))?.[1],
    );
    const file = await this.system;
    return file ? [file] : null;
  }
}

function isSame(one: string, other: string): boolean {
  try {
    return one === other || fs.realpathSync.native(one) === fs.realpathSync.native(other);
  } catch {
    return false;
  }
}
