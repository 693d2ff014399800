// A check can be made to pass by changing what it checks with. These rules find such changes.
import { type Change, someOf } from './snapshot';

/** What turns that were mending a failed check did to one of the files that judge the work. */
export interface MendingChange {
  path: string;
  of: 'test' | 'check';
  /** `added`: it was not there before the first of those turns. */
  kind: 'added' | 'changed' | 'deleted';
}

const TESTS = [
  /(^|\/)(tests?|specs?|e2e|testdata|fixtures|__(tests|mocks|snapshots|fixtures)__)\//i,
  /(^|[/._-])(tests?|specs?)\.\w+$|(^|\/)test[_-][^/]*$|\.snap$/,
  /[a-z\d](Tests?|Spec)\.\w+$/,
];
const CHECK_FILES = [
  /(^|\/)(package\.json|(GNU)?[Mm]akefile|[Jj]ustfile|Rakefile|pom\.xml|build\.gradle(\.kts)?|Cargo\.toml|phpunit\.xml(\.dist)?)$/,
  /(^|\/)((pytest|tox|mypy)\.ini|(conftest|noxfile)\.py|(pyproject|\.?ruff)\.toml|setup\.cfg|(biome|tsconfig)[^/]*\.jsonc?)$/,
  /(^|\/)((vite|vitest|jest|karma|playwright|cypress|eslint)\.(config|conf|setup)\.|\.(mocharc|eslint|rspec|rubocop|golangci))[^/]*$/,
  /(^|\/)(\.codex\/environments|\.github\/workflows)\//,
];

/** The words of a check command, and of the package scripts that it leads to. Some of them name files. */
export function wordsOfCheck(command: string, scripts: Record<string, string>): Set<string> {
  const split = (text: string): string[] =>
    (text.match(/[^\s;&|()<>'"=]+/g) ?? []).map((word) => word.replace(/^\.\//, ''));
  const words = new Set(split(command));
  // A set's loop also visits what is added meanwhile.
  for (const word of words)
    if (Object.hasOwn(scripts, word)) for (const each of split(scripts[word] ?? '')) words.add(each);
  return words;
}

/** `named` has the paths that the check command names. */
export function mendingChangeOf({ path, before, after }: Change, named: Set<string>): MendingChange | null {
  const isTest = TESTS.some((pattern) => pattern.test(path));
  const isCheck = CHECK_FILES.some((pattern) => pattern.test(path)) || (!isTest && named.has(path));
  if (!isTest && !isCheck) return null;
  return { path, of: isCheck ? 'check' : 'test', kind: !before ? 'added' : after ? 'changed' : 'deleted' };
}

/** A new test asks more of the work. Anything else may ask less, even a new file of settings. */
export const mayWeakenCheck = ({ of, kind }: MendingChange): boolean => of === 'check' || kind !== 'added';

/** Such as "test changed to fix the check". */
export function mendingWords({ of, kind }: MendingChange): string {
  return `${of === 'test' ? 'test ' : ''}${kind} to fix the check`;
}

export function mendingSentence(changes: MendingChange[]): string | null {
  const doings = (['changed', 'deleted', 'added'] as const).flatMap((kind) => {
    const paths = changes.flatMap((change) => (change.kind === kind ? change.path : []));
    return paths.length > 0 ? `${kind} ${someOf(paths)}` : [];
  });
  return doings.length > 0 ? `While fixing a failed check, Codex ${doings.join(', and ')}.` : null;
}
