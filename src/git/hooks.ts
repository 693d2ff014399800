// Since Git 2.54 a hook can be a command in the settings, which `core.hooksPath` has no say over.
import path from 'node:path';

/** These commands write no index and no ref, and convert no file, so they run no hook and no filter. */
const READS =
  /^(cat-file|check-(attr|ignore)|commit-tree|config|diff-tree|for-each-ref|log|ls-(files|tree)|merge-(base|tree)|mktree|rev-(list|parse))$/;
const HOOK = 'hook\\..*\\.command';
const FILTER = 'filter\\..*\\.(clean|smudge|process)';
const INCLUDE = 'include(if\\..*)?\\.path';
const TOKEN = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\\.|[^\s;&|()<>'"\\])+|[;&|()\n]/gs;
/** A program's name can still follow one of these. */
const LEADS_IN = /^([;&|()\n{!]|if|then|elif|else|do|while|until|exec|command|time|(.*\/)?env|\w+=.*)$/s;
const INTERPRETER = /(^|\/)(\.|source|(ba|da|k|z)?sh|node|tsx|bun|python[\d.]*|ruby|perl|php|pwsh)$/;
/** These find code by the current folder, with no path to it among their words. */
const FINDS_CODE =
  /(^|[\s/;&|(])(np[mx]|pnp[mx]|yarn|bunx?|deno|make|just|uvx?|poetry|pipenv|pdm|bundle|cargo|go)\s|\s-(m|c|e|r|-eval|-require|-import)\s/;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

export type Setting = [key: string, value: string];
export type Commands = Record<'hooks' | 'filters', Setting[]>;

/**
 * A hooks folder that can never exist, as it lies beneath a plain file. `/dev/null` is a relative path to Git LFS on
 * Windows, which would install its hooks there, inside the checkout.
 */
export function noHooksFolder(plainFile: string, platform: NodeJS.Platform): string {
  return (platform === 'win32' ? path.win32 : path.posix).resolve(plainFile, 'no-hooks');
}

const verbAt = (args: string[]): number =>
  args.findIndex((word, index) => !word.startsWith('-') && !/^-[cC]$/.test(args[index - 1] ?? ''));

/** Whether this Git command runs `git status` in each submodule. */
export function entersSubmodules(args: string[]): boolean {
  return (
    /^(add|commit|diff-(files|index)|status)$/.test(args[verbAt(args)] ?? '') &&
    !args.includes('--cached') &&
    !args.includes('--ignore-submodules=dirty')
  );
}

/** The arguments that list the configured hooks and filters which this Git command could run. Null if it runs none. */
export function commandListing(args: string[]): string[] | null {
  const at = verbAt(args);
  if (at < 0 || READS.test(args[at] ?? '')) return null;
  // Our `-c` options set no hook and no filter.
  const where = args
    .slice(0, at)
    .filter((word, index) => word !== '-c' && args[index - 1] !== '-c' && word !== '--literal-pathspecs');
  return [...where, 'config', '-z', '--show-origin', '--get-regexp', `^(${HOOK}|${FILTER}|${INCLUDE})$`];
}

/** The settings in that listing, each of which follows its origin. Of two with one key the last counts, as in Git. */
export function commandsIn(listing: string): Commands {
  const entries = listing
    .split('\0')
    .filter((_, at) => at % 2 === 1)
    .map((entry) => /^([^\n]*)\n(.*)$/s.exec(entry));
  const all = [...new Map(entries.flatMap((match) => (match ? [[match[1] ?? '', match[2] ?? ''] as const] : [])))];
  return {
    hooks: all.filter(([key]) => key.startsWith('hook.')),
    filters: all.filter(([key, command]) => key.startsWith('filter.') && command !== ''),
  };
}

/** Settings go in the environment, because `-c` would cut a hook's name at an equals sign. */
export function settingsEnvironment(settings: Setting[]): Record<string, string> {
  const pairs = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return settings.length > 0 ? { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(pairs) } : {};
}

/**
 * Rewrites a command so that each program or script which it names in the worktree is taken from the user's
 * checkout. It still runs in the worktree, and on the worktree's files.
 */
export function withUsersPrograms(command: string, checkout: string): string {
  let expects: 'program' | 'script' | 'argument' = 'program';
  const rewritten = command.replace(TOKEN, (word) => {
    if (/^[;&|()\n]$/.test(word)) expects = 'program';
    if (expects === 'argument' || word.startsWith('-') || (expects === 'program' && LEADS_IN.test(word))) return word;
    const isFile = expects === 'script' || word.includes('/');
    expects = expects === 'program' && INTERPRETER.test(word) ? 'script' : 'argument';
    return isFile ? `"$(users_copy ${word})"` : word;
  });
  // The shell does the looking up, as only it knows what a word expands to and where a `cd` has led.
  return `worktree_root=$PWD
users_copy() {
  case $1 in /*) file=$1 ;; *) file=$PWD/$1 ;; esac
  copy=${quoted(checkout)}\${file#"$worktree_root"}
  case $file in "$worktree_root"/*) if [ -f "$file" ] || [ -f "$copy" ]; then set -- "$copy"; fi ;; esac
  printf %s "$1"
}
${rewritten}`;
}

/**
 * Rewrites a filter for a worktree, so that it runs the code of the user's checkout. A filter works on its input, so it
 * can run there. But one that is told the file's name may look at that file, as Git LFS does, and stays in the worktree.
 */
export function usersFilter([key, command]: Setting, checkout: string): Setting {
  const isProcess = key.endsWith('.process');
  // Git expands `%f` and `%%` in the other two kinds.
  const folder = isProcess ? checkout : checkout.replaceAll('%', '%%');
  const stays = (isProcess || command.includes('%f')) && !FINDS_CODE.test(command);
  return [key, stays ? withUsersPrograms(command, folder) : `cd ${quoted(folder)} || exit\n${command}`];
}
