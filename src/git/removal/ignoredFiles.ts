// The ignored files that a worktree is given. No snapshot has them, so a list of them is kept in the worktree's Git folder.
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../../base/json';
import { obstacleTo, parentsOf, statOf, unlessMissing } from '../disk';
import { fieldList, fields, type Git } from '../git';

const INCLUDE = '.worktreeinclude';
const INSTRUCTIONS = 'AGENTS.override.md';
const GIVEN_LIST = 'codex-threads-given.1.json';

/** Each file's name, and its `stampOf` when it was copied. */
const Given = z.array(z.tuple([z.string(), z.string()]));

/** Those of these names that Git ignores. `check-ignore` would fail at one that is behind a link or in a submodule. */
export async function ignoredAmong(git: Git, cwd: string, names: string[]): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const ignored = new Set(fields(await git.bytes(args, { cwd })).map((name) => name.replace(/\/$/, '')));
  if (ignored.size === 0) return [];
  return names.filter((name) => [name, ...parentsOf(name)].some((each) => ignored.has(each)));
}

/** The ignored files that match these globs. */
export async function matchingFiles(git: Git, cwd: string, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];
  return fields(await git.bytes([...args, ...globs.map((glob) => `:(glob)${glob}`)], { cwd }));
}

/**
 * The ignored files in `from` that the checkout's `.worktreeinclude` names, and Codex's local instructions, but for those
 * that the worktree `to` would commit.
 */
export async function includedFiles(git: Git, checkout: string, to: string, from = checkout): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[]> =>
    fields(await git.bytes(['ls-files', '-z', '--others', '--ignored', ...args], { cwd: from }));
  const [named, ignored] = await Promise.all([
    (await statOf(checkout, INCLUDE)) ? list(`--exclude-from=${path.join(checkout, INCLUDE)}`) : [],
    // A folder that is ignored whole, such as node_modules, is not searched.
    list('--exclude-standard', '--directory'),
  ]);
  let names = [...new Set([...named, ...ignored.filter((name) => path.basename(name) === INSTRUCTIONS)])];
  if (names.length === 0) return [];
  for (const cwd of [from, to]) {
    const reachable: string[] = [];
    for (const name of names) if (!(await obstacleTo(cwd, name))) reachable.push(`./${name}`);
    const ignored = await git.ask(['check-ignore', '-z', '--stdin'], { cwd, input: fieldList(reachable) });
    names = fields(Buffer.from(ignored ?? '')).map((name) => name.slice(2));
  }
  return names;
}

/** Changes when the file is written. A copy that keeps its times has them only to the millisecond. */
export async function stampOf(root: string, name: string): Promise<string> {
  const stats = await statOf(root, name);
  return stats ? `${stats.size}:${Math.round(stats.mtimeMs)}` : '';
}

/** Copies files from each checkout, as they are today, into a worktree whose Git folder is `own`. */
export async function giveFiles(to: string, own: string, sources: [from: string, names: string[]][]): Promise<void> {
  const given: z.infer<typeof Given> = [];
  for (const [from, names] of sources)
    for (const name of names) {
      if ((await obstacleTo(to, name)) || (await statOf(to, name))) continue;
      const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
      await fs.cp(path.join(from, name), path.join(to, name), options);
      given.push([name, await stampOf(to, name)]);
    }
  await recordGiven(own, [...((await givenFiles(own)) ?? []), ...given]);
}

export async function recordGiven(own: string, given: z.infer<typeof Given>): Promise<void> {
  await fs.mkdir(own, { recursive: true, mode: 0o700 });
  await fs.writeFile(path.join(own, GIVEN_LIST), JSON.stringify(given));
}

/** Null for a worktree that an earlier release made. */
export async function givenFiles(own: string): Promise<Map<string, string> | null> {
  const text = await unlessMissing(fs.readFile(path.join(own, GIVEN_LIST), 'utf8'));
  const given = Given.safeParse(parseJson(text ?? '')).data;
  return given ? new Map(given) : null;
}
