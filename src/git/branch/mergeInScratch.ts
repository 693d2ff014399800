// Before 2.38, Git merges only in a checkout. It writes just the files that differ, so an empty folder serves as one.
import fs from 'node:fs/promises';
import path from 'node:path';
import { attributesOf, quotedPath } from '../attributes';
import { fieldList, fields, type Git, type GitCall, NOWHERE } from '../git';
import { withUsersPrograms } from '../hooks';
import { withScratchIndex } from '../scratchIndex';
import { nameIn } from '../submodules';

/** As in `merge-tree`, no file is converted, and the commits' own attributes choose no driver. */
const UNCONVERTED = '* -text -filter -ident -working-tree-encoding !eol !merge\n';
const MERGE_WORDS: Record<string, string> = { set: 'merge', unset: '-merge' };

/** The `merge` attribute of each file that differs, as the checkout has it, in the form of an attributes file. */
async function attributesFor(git: Git, call: GitCall, ours: string, theirs: string): Promise<string> {
  const names = fields(await git.bytes(['diff-tree', '-r', '-z', '--name-only', '--no-renames', ours, theirs], call));
  const lines = [...(await attributesOf(git, call, ['merge'], names))].map(
    ([name, { merge = '' }]) =>
      `${quotedPath(`/${name.replace(/[\\*?[]/g, '\\$&')}`)} ${MERGE_WORDS[merge] ?? `merge=${merge}`}\n`,
  );
  return UNCONVERTED + lines.join('');
}

/** The user's merge settings. A driver runs their copy of a script, and not one that the merge has just written. */
async function mergeSettings(git: Git, call: GitCall): Promise<string[]> {
  const listing = await git.ask(['config', '-z', '--get-regexp', '^(merge\\.|diff\\.rename)'], call);
  return (listing?.split('\0').slice(0, -1) ?? []).map((entry) => {
    const [, key = '', value = 'true'] = /^([^\n]*)(?:\n(.*))?$/s.exec(entry) ?? [];
    return `${key}=${key.endsWith('.driver') ? withUsersPrograms(value, call.cwd.replaceAll('%', '%%')) : value}`;
  });
}

/** It runs in a repository of its own that shares the objects, as only there can our attributes outrank all others. */
export async function mergeInScratch(
  git: Git,
  call: GitCall,
  [ours, theirs]: [string, string],
  settings: string[],
): Promise<{ tree: string; unmerged: string[] }> {
  const [where, bases, attributes, own] = await Promise.all([
    git.text(['rev-parse', '--show-object-format', '--path-format=absolute', '--git-path', 'objects'], call),
    git.ask(['merge-base', '--all', ours, theirs], call),
    attributesFor(git, call, ours, theirs),
    mergeSettings(git, call),
  ]);
  const [format, objects = ''] = where.split('\n');
  // A partial clone fetches the files that it lacks when they are first read, and only its own settings say from where.
  await git.bytes(['diff-tree', '-r', '--shortstat', ours, theirs], call);
  return withScratchIndex(call, async ({ env }, folder) => {
    const cwd = path.join(folder, 'files');
    await Promise.all(['files', 'refs', 'info'].map((name) => fs.mkdir(path.join(folder, name))));
    const config = `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`;
    const files = { HEAD: 'ref: refs/heads/none\n', config, 'info/attributes': attributes };
    await Promise.all(Object.entries(files).map(([name, text]) => fs.writeFile(path.join(folder, name), text)));
    const alone = { GIT_CONFIG_GLOBAL: NOWHERE, GIT_CONFIG_NOSYSTEM: '1', GIT_OBJECT_DIRECTORY: objects };
    const there = { cwd, env: { ...env, ...alone, GIT_DIR: folder, GIT_WORK_TREE: cwd } };
    const options = [...own, ...settings].flatMap((each) => ['-c', each]);
    const run = (args: string[], more: Partial<GitCall> = {}): Promise<Buffer> =>
      git.bytes([...options, ...args], { ...there, ...more });
    await run(['read-tree', ours]);
    await run(['merge-recursive', ...(bases?.split('\n') ?? []), '--', ours, theirs], { allows: 1 });
    const unmerged = fields(await run(['ls-files', '-z', '--unmerged']));
    if (unmerged.length > 0) {
      // A conflicted file that Git had no need to write stays as our side has it.
      const kept = unmerged.filter((line) => / 2\t/.test(line.slice(0, line.indexOf('\t') + 1)));
      const written = new Set<string>();
      for (const name of new Set(unmerged.map(nameIn)))
        if ((await fs.lstat(path.join(cwd, name)).catch(() => null))?.isDirectory() === false) written.add(name);
      const gone = unmerged.map((line) => `0 ${'0'.repeat(format === 'sha1' ? 40 : 64)} 0\t${nameIn(line)}`);
      const entries = [...gone, ...kept.map((line) => line.replace(' 2\t', ' 0\t'))];
      await run(['update-index', '-z', '--index-info'], { input: fieldList(entries) });
      await run(['update-index', '--add', '--replace', '-z', '--stdin'], { input: fieldList(written) });
    }
    return { tree: String(await run(['write-tree', '--missing-ok'])).trim(), unmerged };
  });
}
