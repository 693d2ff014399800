// Since Git 2.54 a hook can be a command in the settings, which `core.hooksPath` has no say over.
import path from 'node:path';

/** These commands write no index and no ref, so they run no hook. */
const READS =
  /^(cat-file|check-ignore|config|diff-(files|index|tree)|for-each-ref|hash-object|log|ls-(files|tree)|merge-base|mktree|rev-(list|parse))$/;
const TOKEN = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\\.|[^\s;&|()<>'"\\])+|[;&|()\n]/gs;
/** A program's name can still follow one of these. */
const LEADS_IN = /^([;&|()\n{!]|if|then|elif|else|do|while|until|exec|command|time|(.*\/)?env|\w+=.*)$/s;
const INTERPRETER = /(^|\/)(\.|source|(ba|da|k|z)?sh|node|tsx|bun|python[\d.]*|ruby|perl|php|pwsh)$/;

export type Setting = [key: string, value: string];

/**
 * A hooks folder that can never exist, as it lies beneath a plain file. `/dev/null` is a relative path to Git LFS on
 * Windows, which would install its hooks there, inside the checkout.
 */
export function noHooksFolder(plainFile: string, platform: NodeJS.Platform): string {
  return (platform === 'win32' ? path.win32 : path.posix).resolve(plainFile, 'no-hooks');
}

/** The arguments that list the configured hooks which this Git command could run. Null if it runs none. */
export function hookListing(args: string[]): string[] | null {
  const at = args.findIndex((word, index) => !word.startsWith('-') && !/^-[cC]$/.test(args[index - 1] ?? ''));
  if (at < 0 || READS.test(args[at] ?? '')) return null;
  return [...args.slice(0, at), 'config', '-z', '--get-regexp', '^hook\\..*\\.command$'];
}

/** The command of each hook in that listing, by the hook's section. Of two commands the last counts, as in Git. */
export function hooksIn(listing: string): Map<string, string> {
  const entries = listing.split('\0').map((entry) => /^([^\n]*)\.command\n(.*)$/s.exec(entry));
  return new Map(entries.flatMap((match) => (match ? [[match[1] ?? '', match[2] ?? ''] as const] : [])));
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
 * Rewrites a hook's command so that each program or script which it names in the worktree is taken from the user's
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
  copy='${checkout.replaceAll("'", "'\\''")}'\${file#"$worktree_root"}
  case $file in "$worktree_root"/*) if [ -f "$file" ] || [ -f "$copy" ]; then set -- "$copy"; fi ;; esac
  printf %s "$1"
}
${rewritten}`;
}
