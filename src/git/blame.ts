// Following lines back through the user's commits. It only reads.
import path from 'node:path';
import { type Git, GitError } from './git';

/** Where a line first was. A line that is not committed has none. */
export interface LineOrigin {
  commit: string;
  /** The last commit before it that had the file. */
  parent: string | null;
  /** From the checkout's root, as the file was named then. */
  path: string;
  line: number;
  authoredAt: number;
  committedAt: number;
}

const UNTRACKED = /no such path|no such ref: HEAD|bad revision|Non commit/;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

/** For each of the lines `first` to `last`, counted from 1, of `text`, which is the file as the user sees it. */
export async function blameLines(
  git: Git,
  file: string,
  text: string,
  first: number,
  last: number,
): Promise<(LineOrigin | null)[]> {
  // To skip a commit, Git guesses which older line each of its lines stands for. With `-M`, it takes a copy for its original.
  const options = ['--line-porcelain', '-w', '--no-textconv', '--no-ignore-revs-file', '--contents', '-'];
  const args = ['-c', 'core.quotePath=false', 'blame', ...options, '-L', `${first},${last}`, '--', path.basename(file)];
  const output = await git.text(args, { cwd: path.dirname(file), input: text }).catch((error: unknown) => {
    if (error instanceof GitError && UNTRACKED.test(error.message)) return '';
    throw error;
  });
  const entries = output.split(/\n\t[^\n]*(?:\n|$)/);
  return Array.from({ length: last - first + 1 }, (_, at) => {
    const entry = entries[at] ?? '';
    const field = (name: string): string => new RegExp(`\n${name} ([^\n]*)`).exec(entry)?.[1] ?? '';
    const [commit = '', line] = entry.split(' ', 2);
    if (!/[^0]/.test(commit)) return null;
    return {
      commit,
      parent: field('previous').split(' ')[0] || null,
      path: unquoted(field('filename')),
      line: Number(line),
      authoredAt: 1000 * Number(field('author-time')),
      committedAt: 1000 * Number(field('committer-time')),
    };
  });
}

/** Whether a commit since that time, up to `tip`, has added this text to the file or taken it out. */
export async function hasComeOrGone(
  git: Git,
  cwd: string,
  tip: string,
  name: string,
  text: string,
  since: number,
): Promise<boolean> {
  const options = [
    '-1',
    '--format=%H',
    '--no-show-signature',
    '--no-textconv',
    '--follow',
    `--max-age=${Math.floor(since / 1000)}`,
  ];
  return (await git.text(['--literal-pathspecs', 'log', ...options, `-S${text}`, tip, '--', name], { cwd })) !== '';
}
