// The branch that a task's work is meant for.
import fs from 'node:fs/promises';
import path from 'node:path';
import { findCommit } from '../checkout';
import { unlessMissing } from '../disk';
import type { Git } from '../git';

export interface Tip {
  name: string;
  commit: string;
}

export interface Target extends Tip {
  ref: string;
  /** The remote from which it, or its upstream, is fetched. */
  remote: string | null;
  /** Its upstream, if that has commits which it lacks. */
  upstream: Tip | null;
  /** What a task is updated from: its upstream if that is simply ahead, and otherwise the branch itself. */
  onto: Tip;
}

const listing = (atoms: string[]): string[] => [
  'for-each-ref',
  `--format=${atoms.map((atom) => `%(${atom})`).join('%00')}`,
];
const rowsIn = (text: string): string[][] => (text ? text.split('\n').map((line) => line.split('\0')) : []);

async function rowsOf(git: Git, cwd: string, atoms: string[], ...more: string[]): Promise<string[][]> {
  return rowsIn(await git.text([...listing(atoms), ...more], { cwd }));
}

/** A local branch of this name, or else a remote one. */
async function named(git: Git, cwd: string, name: string): Promise<Target | null> {
  const atoms = ['refname', 'objectname', 'upstream', 'upstream:short', 'upstream:trackshort', 'upstream:remotename'];
  const refs = [`refs/heads/${name}`, `refs/remotes/${name}`];
  const withUpstreams = (text: string): string[] => [...refs, ...rowsIn(text).flatMap(([, , of]) => of || [])];
  const rows = rowsIn(await git.ofRefs([...listing(atoms), ...refs], cwd, withUpstreams));
  const row = rows.find(([ref = '']) => refs.includes(ref));
  if (!row) return null;
  const [ref = '', commit = '', upstreamRef = '', upstreamName = '', track = '', remote = ''] = row;
  const upstream = track.startsWith('<')
    ? { name: upstreamName, commit: await git.text(['rev-parse', upstreamRef], { cwd }) }
    : null;
  const from = ref === refs[1] ? name.split('/')[0] : remote !== '.' && remote;
  const onto = upstream && track === '<' ? upstream : { name, commit };
  return { name, commit, ref, remote: from || null, upstream, onto };
}

/** The branch that a checkout is on, or is rebasing. */
export async function branchOf(git: Git, cwd: string): Promise<string | null> {
  let ref = await git.ask(['symbolic-ref', '--quiet', 'HEAD'], { cwd });
  for (const folder of ref ? [] : ['rebase-merge', 'rebase-apply']) {
    const file = path.join(await git.text(['rev-parse', '--absolute-git-dir'], { cwd }), folder, 'head-name');
    ref ??= await unlessMissing(fs.readFile(file, 'utf8'));
  }
  return /^refs\/heads\/(.*)/.exec(ref ?? '')?.[1] ?? null;
}

/** Git moves a branch's log along with it, and notes there what it was called. */
async function renamed(git: Git, cwd: string, name: string): Promise<string | null> {
  const search = ['--fixed-strings', `--grep-reflog=renamed refs/heads/${name} to`, '--no-show-signature', '-1'];
  const found = await git.text(['log', '--walk-reflogs', '--branches', ...search, '--format=%gD'], { cwd });
  return found.replace(/^refs\/heads\/|@\{.*/g, '') || null;
}

/** The local branch that has this name, or had it before a rename. Null if it has been deleted. */
export async function findBranch(git: Git, cwd: string, name: string): Promise<Tip | null> {
  const tipOf = async (name: string | null): Promise<Tip | null> => {
    const commit = name && (await findCommit(git, cwd, `refs/heads/${name}`));
    return name && commit ? { name, commit } : null;
  };
  return (await tipOf(name)) ?? tipOf(await renamed(git, cwd, name));
}

/** It follows a rename. For a branch that has been deleted, the one that the checkout `cwd` is on takes its place. */
export async function findTarget(git: Git, cwd: string, name: string | null): Promise<Target | null> {
  const found = name && (await named(git, cwd, name));
  if (found) return found;
  const next = (name && (await renamed(git, cwd, name))) || (await branchOf(git, cwd));
  return next && next !== name ? named(git, cwd, next) : null;
}

/** The target of a task that starts from `base`. For a remote branch, that is the local one which tracks it, if any does. */
export async function targetFor(git: Git, cwd: string, base: string): Promise<string | null> {
  const ref = base === 'HEAD' ? '' : await git.text(['rev-parse', '--symbolic-full-name', '--verify', base], { cwd });
  const [, kind, name = ''] = /^refs\/(heads|remotes)\/(.*)/.exec(ref) ?? [];
  if (kind !== 'remotes') return name || branchOf(git, cwd);
  const tracking = (await rowsOf(git, cwd, ['refname:lstrip=2', 'upstream'], 'refs/heads')).filter(
    ([, of]) => of === ref,
  );
  return (tracking.find(([local]) => name.endsWith(`/${local}`)) ?? tracking[0])?.[0] ?? name;
}

/** For a task with no target on record: the checkout's branch if that has the task's first commit, or else one that has. */
export async function guessTarget(
  git: Git,
  cwd: string,
  start: string,
  isTask: (name: string) => boolean,
): Promise<string | null> {
  const rows = await rowsOf(git, cwd, ['refname:lstrip=2'], `--contains=${start}`, 'refs/heads').catch(() => []);
  const [names, current] = [rows.flat().filter((name) => !isTask(name)), await branchOf(git, cwd)];
  return current && names.includes(current) ? current : (names[0] ?? current);
}

/** The commit from which a branch's work counts. A merge that is under way counts as made. */
export function baseWith(
  git: Git,
  cwd: string,
  target: Target,
  head: string,
  merging: string | null = null,
): Promise<string | null> {
  // Git gives the base of the first commit and a merge of all the others.
  const commits = merging ? [target.onto.commit, head, merging] : [head, target.commit, target.upstream?.commit ?? []];
  return git.ask(['merge-base', ...commits.flat()], { cwd });
}

export async function isAncestor(git: Git, cwd: string, older: string, newer: string): Promise<boolean> {
  return older === newer || (await git.ask(['merge-base', '--is-ancestor', older, newer], { cwd })) !== null;
}

/** The last of these commits that `head` stands on, if that lies above `common`, its merge base with the target. */
export async function footingUnder(
  git: Git,
  cwd: string,
  head: string,
  common: string,
  footings: string[],
): Promise<string | null> {
  if (footings.length === 0) return null;
  const own = new Set((await git.text(['rev-list', head, `^${common}`, '--'], { cwd })).split('\n'));
  const footing = footings.findLast((commit) => own.has(commit));
  return footing && (await isAncestor(git, cwd, common, footing)) ? footing : null;
}

/** Whether a branch that is now at `tip` has made the move from one commit to the other, which can be backwards. */
export async function hasMoved(git: Git, cwd: string, tip: string, from: string, to: string): Promise<boolean> {
  if (tip === to || tip === from) return tip === to;
  return (await isAncestor(git, cwd, from, to))
    ? isAncestor(git, cwd, to, tip)
    : !(await isAncestor(git, cwd, from, tip));
}

/** The checkout that has this branch checked out, or is rebasing it. */
export async function checkoutWith(git: Git, cwd: string, branch: string): Promise<string | null> {
  for (const block of (await git.text(['worktree', 'list', '--porcelain'], { cwd })).split('\n\n')) {
    const [first = '', ...facts] = block.split('\n');
    const root = path.resolve(first.replace(/^worktree /, ''));
    if (!(await unlessMissing(fs.stat(path.join(root, '.git'))))) continue;
    if (facts.includes(`branch refs/heads/${branch}`)) return root;
    if (facts.includes('detached') && (await branchOf(git, root)) === branch) return root;
  }
  return null;
}
