import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import untildify from 'untildify';
import { nameIn } from '../../base/disk/nameIn';
import { Signal } from '../../base/signal';
import { findCheckout } from '../../git/checkout';
import { readFile } from '../../git/disk';
import { type Git, NoRepositoryError } from '../../git/git';
import { commentsMessage, linesOf, type ReviewComment } from '../../model/forks/reviewComment';
import { checkText, type Message } from '../../model/messages/message';
import type { Sender } from '../messages/sender';
import type { FileRecords } from '../snapshots/fileRecords';
import type { Catalog } from '../status/catalog';
import { REVIEW, type Review } from '../storage/fileFormats';
import { RecordStore } from '../storage/recordStore';
import type { Registry } from './registry';
import type { TaskOptions } from './tasks';

/** `path` is from the checkout's root, or absolute. `shown` is the file's text, if the user sees another than is on disk. */
export type NewComment = Pick<ReviewComment, 'path' | 'line' | 'text'> &
  Partial<Pick<ReviewComment, 'endLine' | 'old'>> & { shown?: string };

/** Each thread's review comments, until they go to it as one message. */
export class Reviews {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly store: RecordStore<Review>;

  constructor(
    private readonly parts: { catalog: Catalog; registry: Registry; records: FileRecords; git: Git },
    private readonly submit: Sender['submit'],
    { storage, warn }: TaskOptions,
  ) {
    this.store = new RecordStore(storage, REVIEW, warn);
    this.store.onDidChange.on(({ threadId }) => this.onDidChange.fireSoon(threadId));
    parts.records.tasks.onDidChange.on(
      ({ threadId }) => this.store.get(threadId) && this.onDidChange.fireSoon(threadId),
    );
  }

  /** The comments on a removed worktree are put aside, and come back if it is restored. */
  of(threadId: string): Review | null {
    const review = this.store.get(threadId);
    return review && !this.parts.registry.taskOf(threadId)?.last ? review : null;
  }

  /** From now on, other windows' comments are followed too. */
  all(): Review[] {
    this.store.watch();
    return this.store.values().filter(({ threadId }) => this.of(threadId));
  }

  async add(threadId: string, { line, endLine = line, text, old = null, shown, ...given }: NewComment): Promise<void> {
    if (text.trim() === '') throw new Error('The comment is empty.');
    checkText(text);
    const root = await this.rootOf(threadId);
    const full = path.resolve(root, untildify(given.path.trim()));
    const real = path.join(await fs.realpath(path.dirname(full)).catch(() => path.dirname(full)), path.basename(full));
    const name = nameIn(root, real);
    if (name.split('/')[0] === '..' || path.isAbsolute(name))
      throw new Error(`${given.path} is outside the thread's checkout, ${root}.`);
    const content = shown ?? (await textOf(root, name));
    if (content === null) throw new Error(`There is no text file ${name} in ${root}.`);
    const lines = linesOf(content);
    if (![line, endLine].every(Number.isInteger) || line < 1 || endLine < line || endLine > lines.length)
      throw new Error(
        `${name} has lines 1 to ${lines.length}, so a comment cannot be on ${line}${endLine === line ? '' : ` to ${endLine}`}.`,
      );
    const comment = {
      id: randomUUID(),
      path: name,
      line,
      endLine,
      quote: lines.slice(line - 1, endLine).join('\n'),
      text,
      old,
    };
    await this.store.update(threadId, (now) => ({ threadId, root, comments: [...(now?.comments ?? []), comment] }));
  }

  /** An empty text removes the comment. */
  edit(threadId: string, id: string, text: string): Promise<void> {
    return this.change(threadId, (comment) =>
      comment.id !== id ? comment : text.trim() === '' ? [] : { ...comment, text },
    );
  }

  /** The comments go once the outbox has the message. Its id comes from them, so they cannot be sent twice. */
  async send(threadId: string): Promise<Message> {
    const { catalog } = this.parts;
    const { root, comments } = this.of(threadId) ?? {};
    if (!root || !comments) throw new Error(`“${catalog.title(threadId)}” has no comments to send.`);
    const files = new Map<string, string | null>();
    for (const { path: name } of comments) files.set(name, await textOf(root, name));
    const cwd = await fs.realpath((await catalog.settings(threadId)).cwd ?? root).catch(() => root);
    const text = commentsMessage(comments, files, (name) => path.relative(cwd, path.join(root, name)));
    const messageId = `comments-${createHash('sha256').update(JSON.stringify(comments)).digest('hex').slice(0, 32)}`;
    const isSent = (comment: ReviewComment): boolean =>
      comments.some((each) => each.id === comment.id && each.text === comment.text);
    let removing: Promise<void> | undefined;
    const onSaved = (): Promise<void> => {
      removing = this.change(threadId, (comment) => (isSent(comment) ? [] : comment));
      return removing;
    };
    return this.submit('send', { threadId, text, messageId, onSaved }).finally(() => removing);
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  private async change(threadId: string, change: (comment: ReviewComment) => ReviewComment | []): Promise<void> {
    await this.store.update(threadId, (now) => {
      const comments = now?.comments.flatMap(change) ?? [];
      return now && comments.length > 0 ? { ...now, comments } : null;
    });
  }

  private async rootOf(threadId: string): Promise<string> {
    const { catalog, registry, git } = this.parts;
    const known = registry.taskOf(threadId)?.worktree.folder ?? this.of(threadId)?.root;
    if (known) return known;
    const { cwd } = await catalog.settings(threadId);
    if (!cwd) throw new Error('The thread has no folder on record.');
    return findCheckout(git, cwd).then(
      ({ root }) => root,
      (error: unknown) => (error instanceof NoRepositoryError ? fs.realpath(cwd) : Promise.reject(error)),
    );
  }
}

async function textOf(root: string, name: string): Promise<string | null> {
  const file = await readFile(root, name);
  return file && typeof file !== 'string' ? new TextDecoder().decode(file.content) : null;
}
