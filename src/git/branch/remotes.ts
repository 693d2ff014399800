// A repository's remotes, and where a branch goes on them.
import type { Git } from '../git';
import type { Target } from './target';

export const settingOf = (git: Git, cwd: string, key: string): Promise<string | null> =>
  git.ask(['config', '--get', key], { cwd });

/** Each remote's name, with its address as it is written in the settings. */
export async function remotesOf(git: Git, cwd: string): Promise<Map<string, string>> {
  const listing = (await git.ask(['config', '-z', '--get-regexp', '^remote\\..*\\.url$'], { cwd })) ?? '';
  const entries = [...listing.matchAll(/remote\.([^\n]*)\.url\n([^\0]*)/g)];
  return new Map(entries.map(([, name = '', url = '']) => [name, url]));
}

/**
 * The remote that Git's settings name for pushes, or else `origin`. In a clone of a fork that is the fork, while the target
 * follows the upstream. Null if there is none, or no telling which.
 */
export async function pushRemoteOf(
  git: Git,
  cwd: string,
  branch: string,
  target: Target | null,
): Promise<string | null> {
  const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
  const [remotes, ...chosen] = await Promise.all([
    remotesOf(git, cwd),
    ...[...keys, `branch.${target?.name}.pushRemote`].map((key) => settingOf(git, cwd, key)),
  ]);
  const only = remotes.size === 1 ? [...remotes.keys()] : [];
  return [...chosen, 'origin', target?.remote, ...only].find((name) => name && remotes.has(name)) ?? null;
}

/** What the target is called on its remote. */
export async function nameOnRemote(git: Git, cwd: string, { name, ref, remote }: Target): Promise<string> {
  if (ref.startsWith('refs/remotes/')) return name.slice(`${remote}/`.length);
  return (remote && (await settingOf(git, cwd, `branch.${name}.merge`))?.replace(/^refs\/heads\//, '')) || name;
}

const OWNER_AND_NAME = /([^/:]+)\/([^/:]+?)(\.git)?\/*$/;

/** The last two parts of an address, which on a host are the owner and the repository. */
export function ownerAndName(url: string): { owner: string; name: string } | null {
  const [, owner, name] = OWNER_AND_NAME.exec(url) ?? [];
  return owner && name ? { owner, name } : null;
}

/** The address of another repository on the same host, reached in the same way. */
export function siblingUrl(url: string, { owner, name }: { owner: string; name: string }): string {
  return url.replace(OWNER_AND_NAME, () => `${owner}/${name}.git`);
}

/** The link that a host prints after a push, to open a pull request or to see one. Others are notices, as of vulnerabilities. */
export function linkIn(output: string): string | null {
  const links = [...output.matchAll(/^remote:.*?(https?:\/\/[!-~]+)/gm)].map(([, link = '']) => link);
  return (
    links.find((link) => /pull|merge|compare/i.test(link)) ?? links.find((link) => !/\/security\//.test(link)) ?? null
  );
}
