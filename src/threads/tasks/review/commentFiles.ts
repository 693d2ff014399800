// The files that comments are on: naming one, anchoring a comment in it, and finding it again.
import fs from 'node:fs/promises';
import path from 'node:path';
import untildify from 'untildify';
import { nameIn } from '../../../base/disk/nameIn';
import { findCheckout } from '../../../git/checkout';
import { readFile } from '../../../git/disk';
import { fields, type Git } from '../../../git/git';
import { hashesIn, hashOf, likeness, linesOf, printOf } from '../../../model/forks/lineMap';
import { placeOf, type ReviewComment, seenOf } from '../../../model/forks/reviewComment';

/** As for Git, a new file that has half of a missing one's lines is that file, renamed. */
const RENAMED = 0.5;
/** A folder of dependencies that is not ignored must not make each look at a comment slow. */
const MAX_NEW_FILES = 2000;

/** The text that an editor shows for a file, given its absolute path. */
export type ShownText = (file: string) => string | undefined;

/** From the checkout's root. Null for a path outside it. */
export async function nameWithin(root: string, given: string): Promise<string | null> {
  const full = path.resolve(root, untildify(given.trim()));
  const real = path.join(await fs.realpath(path.dirname(full)).catch(() => path.dirname(full)), path.basename(full));
  const name = nameIn(root, real);
  return name.split('/')[0] === '..' || path.isAbsolute(name) ? null : name;
}

export async function textOf(root: string, name: string): Promise<string | null> {
  const file = await readFile(root, name).catch(() => null);
  return file && typeof file !== 'string' ? new TextDecoder().decode(file.content) : null;
}

/** The files that a commit lacks and Git does not ignore. There are none outside a repository. */
async function addedSince(git: Git, cwd: string, head: string | null): Promise<string[]> {
  const tracked = head
    ? ['diff-index', '-z', '--cached', '--name-only', '--no-renames', '--diff-filter=A', head, '--']
    : ['ls-files', '-z'];
  const listings = [tracked, ['ls-files', '-z', '--others', '--exclude-standard']];
  return (await Promise.all(listings.map((args) => git.bytes(args, { cwd }).then(fields, () => [])))).flat();
}

/** The comment's file as it is now, under whichever name. */
export async function fileOf(
  git: Git,
  root: string,
  { path: first, renamed, anchor }: ReviewComment,
  shown?: ShownText,
): Promise<{ path: string; text: string } | null> {
  const found = (name: string, text: string): { path: string; text: string } => ({
    path: name,
    text: shown?.(path.join(root, name)) ?? text,
  });
  for (const name of renamed ? [first, renamed] : [first]) {
    const text = await textOf(root, name);
    if (text !== null) return found(name, text);
  }
  if (!anchor) return null;
  const older = new Set(hashesIn(anchor.added));
  const isNamesake = (name: string): number => Number(path.basename(name) === path.basename(first));
  const newer = (await addedSince(git, root, anchor.head)).filter((name) => !older.has(hashOf(name)));
  let best: { name: string; text: string; share: number } | undefined;
  for (const name of newer.sort((a, b) => isNamesake(b) - isNamesake(a)).slice(0, MAX_NEW_FILES)) {
    const text = (await textOf(root, name)) ?? '';
    const share = likeness(anchor.print, printOf(linesOf(text)));
    if (share >= RENAMED && share > (best?.share ?? 0)) best = { name, text, share };
  }
  return best ? found(best.name, best.text) : null;
}

/** Ties a new comment to `text`, which is what its lines count in. `since` is the commit of that time, if it is past. */
export async function anchored(
  git: Git,
  root: string,
  fresh: Omit<ReviewComment, 'anchor' | 'quote' | 'renamed'>,
  text: string,
  since?: string | null,
): Promise<ReviewComment> {
  const lines = linesOf(text);
  const quote = lines.slice(fresh.line - 1, fresh.endLine).join('\n');
  const head = since ?? (await findCheckout(git, root).catch(() => null))?.head ?? null;
  // A file that is already missing may have been renamed to any of them.
  const added = (await textOf(root, fresh.path)) === null ? [] : await addedSince(git, root, head);
  const anchor = { print: printOf(lines), seen: seenOf(quote), head, added: added.map(hashOf).join('') };
  const comment = { ...fresh, quote, renamed: null, anchor };
  return fresh.old ? seenNow(git, root, comment) : comment;
}

/** The comment, with changes to its lines counted from now. */
export async function seenNow(git: Git, root: string, comment: ReviewComment): Promise<ReviewComment> {
  const { current } = placeOf(comment, await fileOf(git, root, comment));
  return { ...comment, anchor: comment.anchor && { ...comment.anchor, seen: seenOf(current) } };
}
