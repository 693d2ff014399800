// Hands a few files, as they are on disk, to Git's merge. No filter runs, so nothing that one would strip is lost.
import fs from 'node:fs/promises';
import type { Entry } from '../../model/forks/snapshot';
import { quotedPath } from '../attributes';
import { mergeCommits } from '../branch/treeMerge';
import { blobId, type File, LINK } from '../disk';
import { fields, type Git, type GitCall } from '../git';
import { nameIn } from '../submodules';
import { BlobReader } from './blobReader';
import { convertedIn, hasCrlf, withEndsOf, withLf } from './lineEnds';
import type { Store } from './store';

export type Side = Map<string, File>;

export interface Rules {
  /** The checkout whose attributes and merge drivers apply. For a worktree, the user's own checkout does. */
  root?: string | undefined;
  /** No merge driver applies, so that a conflict shows even where `merge=union` would join the sides. */
  isStrict?: boolean | undefined;
}

export interface Clash {
  path: string;
  /** Its path in the base, if a side has renamed it. */
  origin: string | null;
  isText: boolean;
}

/** The trees hold only some of the files, so a folder could seem to have been renamed. */
const SETTINGS = ['merge.directoryRenames=false', 'merge.renormalize=false'];
const REF = 'refs/codex-threads/draft';

/** Commits of the base, and of the two sides on top of it. The last reset keeps Git from writing the ref. */
async function commitsOf(git: Git, call: GitCall, sides: Side[]): Promise<string[]> {
  const stream = sides.flatMap((side, at) => [
    `commit ${REF}\nmark :${at + 1}\ncommitter <> 0 +0000\ndata 1\n${at}\n${at > 0 ? 'from :1\n' : ''}deleteall\n`,
    ...[...side].flatMap(([name, { mode, content }]) => [
      `M ${mode} inline ${quotedPath(name)}\ndata ${content.length}\n`,
      content,
      '\n',
    ]),
    '\n',
  ]);
  stream.push(`reset ${REF}\n\nget-mark :2\nget-mark :3\ndone\n`);
  const input = Buffer.concat(stream.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  const settings = ['fastimport.unpackLimit=0', 'pack.compression=0', 'core.ignoreCase=false'];
  const args = [...settings.flatMap((each) => ['-c', each]), 'fast-import', '--quiet', '--done', '--depth=0'];
  return (await git.text(args, { ...call, input })).split('\n');
}

/** `files` has all that merged cleanly, with our side's line ends. The store has those of them that are new. */
export async function mergeFiles(
  store: Store,
  { root, isStrict }: Rules,
  raw: [base: Side, ours: Side, theirs: Side],
): Promise<{ files: Map<string, Entry>; clashes: Clash[] }> {
  const { git } = store;
  const checkout = root && ((await git.checkoutBehind(root)) ?? root);
  const mayDiffer = checkout && raw.some((side) => [...side.values()].some(({ content }) => hasCrlf(content)));
  const names = [...new Set(raw.flatMap((side) => [...side.keys()]))];
  const converted = mayDiffer ? await convertedIn(git, checkout, names) : new Set();
  const normal = (name: string, file: File): File =>
    converted.has(name) && file.mode !== LINK ? { ...file, content: withLf(file.content) } : file;
  const [base, ours, theirs] = raw.map(
    (side): Side => new Map([...side].map(([name, file]) => [name, normal(name, file)])),
  ) as typeof raw;

  return store.withScratch(async (objects) => {
    await fs.mkdir(objects);
    const where: GitCall = checkout && !isStrict ? { cwd: checkout } : store.call;
    const call = { ...where, env: { ...where.env, GIT_OBJECT_DIRECTORY: objects } };
    const [one = '', other = ''] = await commitsOf(git, call, [base, ours, theirs]);
    const { tree, conflicts } = await mergeCommits(git, call, one, other, SETTINGS);
    const merged = new Map(
      fields(await git.bytes(['ls-tree', '-r', '-z', '--full-tree', tree], call)).map((line) => {
        const [mode = '', , id = ''] = line.split(/[ \t]/, 3);
        return [nameIn(line), { mode, id }];
      }),
    );
    const has = (side: Side, name: string, entry?: Entry | null): boolean => {
      const file = side.get(name);
      return Boolean(file && entry && blobId(file.content, entry.id.length) === entry.id);
    };
    const moved = [...base.keys()].filter((name) => !ours.has(name) || !theirs.has(name));
    const clashes = conflicts.map(({ path: given, stages: [was, own, incoming] }): Clash => {
      // Git puts a file aside under its side's name when a folder or a link needs its place.
      const path = given.replace(`~${one}`, '').replace(`~${other}`, '');
      const origin = base.has(path) ? null : (moved.find((name) => has(base, name, was)) ?? null);
      const isText = own && incoming && ![own.id, incoming.id].includes(merged.get(given)?.id ?? own.id);
      return { path, origin, isText: Boolean(isText) };
    });

    const files = new Map<string, Entry>();
    const reader = new BlobReader(() => git.converse(['cat-file', '--batch'], call));
    await store
      .writing(async (write) => {
        for (const name of names) {
          const entry = merged.get(name);
          if (!entry || clashes.some(({ path }) => path === name)) continue;
          const [own, incoming] = [raw[1].get(name), raw[2].get(name)];
          const same = has(ours, name, entry) ? own : !own && has(theirs, name, entry) ? incoming : null;
          const model = converted.has(name) && entry.mode !== LINK && (own ?? incoming)?.content;
          let content = same?.content ?? (await reader.read(entry.id));
          if (!same && model) content = withEndsOf(model, content);
          if (!same || entry.mode !== same.mode) await write(content);
          files.set(name, { mode: entry.mode, id: same?.id ?? blobId(content) });
        }
      })
      .finally(() => reader.close());
    return { files, clashes };
  });
}
