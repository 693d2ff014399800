// Git looks for changes in a submodule with that submodule's settings, and a model can make a repository of its own there.
import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from './disk';
import { commandListing, commandsIn, type Setting } from './hooks';

type Ask = (args: string[], cwd: string) => Promise<string | null>;

/** The keys of the filters that the submodules of a checkout have, at any depth. */
async function keysBelow(ask: Ask, cwd: string, seen: Set<string>, root = cwd): Promise<string[]> {
  const keys: string[] = [];
  for (const entry of (await ask(['ls-files', '-z', '--stage', '--full-name', ':/'], cwd))?.split('\0') ?? []) {
    if (!entry.startsWith('160000')) continue;
    const named = path.join(root, readable(entry.slice(entry.indexOf('\t') + 1)));
    const folder = (await unlessMissing(fs.lstat(path.join(named, '.git')))) && (await fs.realpath(named));
    if (!folder || seen.has(folder)) continue;
    const { filters } = commandsIn((await ask(commandListing(['status']) ?? [], folder)) ?? '');
    keys.push(...filters.map(([key]) => readable(key)));
    // Its settings can put its files elsewhere.
    const inner = readable((await ask(['rev-parse', '--show-toplevel'], folder)) ?? folder);
    keys.push(...(await keysBelow(ask, folder, seen.add(folder), inner)));
  }
  return keys;
}

/** A name that is not UTF-8 cannot be given back to Git, so its filter could not be turned off. */
function readable(name: string): string {
  if (name.includes('\uFFFD')) throw new Error(`Git was not run, as a submodule has an unreadable name in it: ${name}`);
  return name;
}

/** The settings that turn off those filters of a worktree's submodules which are not among the user's `own`. */
export async function withoutInnerFilters(ask: Ask, worktree: string, own: Setting[]): Promise<Setting[]> {
  const sectionOf = (key: string): string => key.slice(0, key.lastIndexOf('.'));
  const others = (await keysBelow(ask, worktree, new Set())).filter((key) => !own.some(([each]) => each === key));
  const sections = others.map(sectionOf).filter((section) => !own.some(([each]) => sectionOf(each) === section));
  return [
    ...others.map((key): Setting => [key, '']),
    ...sections.map((each): Setting => [`${each}.required`, 'false']),
  ];
}
