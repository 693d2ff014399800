import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { takeLock } from '../../../base/disk/lock';
import { Disposables } from '../../../base/disposables';
import { Signal } from '../../../base/signal';
import { linesOf } from '../../../model/forks/lineMap';
import {
  byPlace,
  commentsMessage,
  type PlacedComment,
  placeOf,
  type Remark,
  type ReviewComment,
} from '../../../model/forks/reviewComment';
import { checkText, type Message } from '../../../model/messages/message';
import type { Sender } from '../../messages/sender';
import type { FileRecords } from '../../snapshots/fileRecords';
import { COMMENTS, type ThreadComments } from '../../storage/commentFormat';
import { fileName } from '../../storage/recordStore';
import type { Changes } from '../changes';
import { anchored, fileOf, nameWithin, type ShownText, seenNow, textOf } from './commentFiles';
import { CommentRecords, type RecordParts } from './commentRecords';
import { commentsOnLines, placeReviewers } from './reviewersComments';
import { type FindingParts, ReviewFindings } from './reviewFindings';

export interface NewComment {
  /** From the checkout's root, or absolute. */
  path: string;
  line: number;
  endLine?: number;
  text: string;
  /** The lines count in this earlier text of the file. With `true`, that is the text before the thread's changes. */
  old?: ReviewComment['old'] | boolean;
  /** The text that the lines count in, if the user sees another than is on disk. */
  shown?: string;
}

type Parts = RecordParts & FindingParts & { files: Changes; records: FileRecords; sender: Pick<Sender, 'submit'> };

function remarkOf(text: string): Remark {
  if (text.trim() === '') throw new Error('The comment is empty.');
  checkText(text);
  return { id: randomUUID(), author: { type: 'user' }, text, delivery: { type: 'waiting' } };
}

/** Each thread's review comments, from when they are made until the user resolves them. */
export class Comments {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly owned = new Disposables();
  private readonly records: CommentRecords;
  private readonly findings: ReviewFindings;

  constructor(
    private readonly parts: Parts,
    private readonly options: { storage: string; warn(text: string): void },
  ) {
    this.records = new CommentRecords(parts, options.storage, options.warn);
    this.findings = new ReviewFindings(parts, this.records);
    const { store } = this.records;
    const { catalog, outbox, records } = parts;
    const isKnown = (id: string): boolean => store.values().some(({ threadId }) => threadId === id);
    store.onDidChange.on(({ threadId }) => this.onDidChange.fireSoon(threadId));
    this.owned.add(outbox.onDidChange.on((id) => isKnown(id) && this.onDidChange.fireSoon(id)));
    this.owned.add(catalog.onDidChange.on((ids) => ids.filter(isKnown).map((id) => this.findings.collect(id))));
    this.owned.add(
      records.pulls.onDidChange.on(({ taskId }) => {
        for (const { id, threadId } of parts.registry.known()) if (id === taskId) this.onDidChange.fireSoon(threadId);
      }),
    );
    this.owned.add(
      records.tasks.onDidChange.on(({ threadId, last }) => {
        if (last) this.onDidChange.fireSoon(threadId);
        if (!store.get(threadId)) return;
        if (last && !records.tasks.get(threadId)) store.update(threadId, () => null).catch(() => {});
        else this.onDidChange.fireSoon(threadId);
      }),
    );
  }

  /** The threads that have comments, or await findings. From now on, other windows' comments are followed too. */
  all(): ThreadComments[] {
    const { store } = this.records;
    store.watch();
    return store.values().flatMap(({ threadId }) => this.records.of(threadId) ?? []);
  }

  /** The threads that `withReviewers` has comments for, each with the folder of its files. */
  commented(): Pick<ThreadComments, 'threadId' | 'root'>[] {
    const { records, registry } = this.parts;
    const reviewed = records.pulls.values().length > 0 ? registry.known() : [];
    return [
      ...this.all(),
      ...reviewed.flatMap((task) =>
        commentsOnLines(records, task).length > 0 ? { threadId: task.threadId, root: task.worktree.folder } : [],
      ),
    ];
  }

  /** As `list`, with those of the reviewers of its pull request, which can only be read. */
  async withReviewers(threadId: string, shown?: ShownText): Promise<PlacedComment[]> {
    const task = this.parts.registry.taskOf(threadId);
    const theirs = task ? await placeReviewers(this.parts, task, shown) : [];
    return [...(await this.list(threadId, shown)), ...theirs].sort(byPlace);
  }

  /** How many of the thread's comments would go with the next Send. */
  due(threadId: string): number {
    const isDue = (remark: Remark): boolean => this.records.standingOf(threadId, remark).isDue;
    return this.records.of(threadId)?.comments.filter(({ remarks }) => remarks.some(isDue)).length ?? 0;
  }

  /** The thread's comments where they are now, in file order, with the findings of any review that has ended. */
  async list(threadId: string, shown?: ShownText): Promise<PlacedComment[]> {
    const { records } = this;
    await this.findings.collect(threadId);
    await records.noteDeliveries(threadId);
    const { root = '', comments = [] } = records.of(threadId) ?? {};
    const placed: PlacedComment[] = [];
    for (const comment of comments) {
      const { id, quote, old, path: first, line, endLine } = comment;
      const place = placeOf(comment, await fileOf(this.parts.git, root, comment, shown));
      // The file may go on to change until it is no longer like the one that it was.
      if (place.path !== first && place.path !== comment.renamed)
        await records.changeComment(threadId, id, (now) => ({ ...now, renamed: place.path }));
      const remarks = comment.remarks.map((remark) => {
        const { state, delivery, isDue } = records.standingOf(threadId, remark);
        return { ...remark, state, delivery, isDue };
      });
      placed.push({ ...place, id, quote, old, made: { path: first, line, endLine }, remarks });
    }
    return placed.sort(byPlace);
  }

  async add(threadId: string, { line, endLine = line, text, shown, ...given }: NewComment): Promise<void> {
    const remark = remarkOf(text);
    const root = await this.records.rootOf(threadId);
    const name = await nameWithin(root, given.path);
    if (name === null) throw new Error(`${given.path} is outside the thread's checkout, ${root}.`);
    const old = given.old === true ? await this.oldSideOf(threadId, name) : given.old || null;
    const content =
      shown ??
      (old ? new TextDecoder().decode(await this.parts.files.read(old.store, old.id)) : await textOf(root, name));
    if (content === null) throw new Error(`There is no text file ${name} in ${root}.`);
    const count = linesOf(content).length;
    if (![line, endLine].every(Number.isInteger) || line < 1 || endLine < line || endLine > count)
      throw new Error(
        `${name} has lines 1 to ${count}, so a comment cannot be on ${line}${endLine === line ? '' : ` to ${endLine}`}.`,
      );
    const fresh = { id: remark.id, path: name, line, endLine, old, remarks: [remark] };
    const comment = await anchored(this.parts.git, root, fresh, content);
    await this.records.change(threadId, ({ comments }) => ({ comments: [...comments, comment] }));
  }

  /** The file as it was before the thread's changes. */
  async oldSideOf(threadId: string, file: string): Promise<NonNullable<ReviewComment['old']>> {
    const name = await nameWithin(await this.records.rootOf(threadId), file);
    const { store, changes } = await this.parts.files.liveChanges(threadId);
    const before = changes.find((change) => change.path === name)?.before;
    if (!before) throw new Error(`The thread has deleted nothing from ${name ?? file}.`);
    return { store, id: before.id };
  }

  /** Adds to a comment, and a finding then waits to be sent too. With no text it does only the latter. */
  async followUp(threadId: string, id: string, text = ''): Promise<void> {
    const { root, comment } = this.require(threadId, id);
    const isHeld = ({ delivery }: Remark): boolean => delivery.type === 'none';
    const added = text.trim() === '' && comment.remarks.some(isHeld) ? [] : [remarkOf(text)];
    const { anchor } = added.length > 0 ? await seenNow(this.parts.git, root, comment) : comment;
    await this.records.change(threadId, ({ comments }) => {
      // If another window has just resolved it, it comes back, so that the text is not lost.
      const now = comments.find((each) => each.id === id) ?? comment;
      const earlier = now.remarks.map(
        (each): Remark => (isHeld(each) ? { ...each, delivery: { type: 'waiting' } } : each),
      );
      return {
        comments: [...comments.filter((each) => each !== now), { ...now, anchor, remarks: [...earlier, ...added] }],
      };
    });
  }

  /** Changes a remark that has not gone out. An empty text removes it. */
  async edit(threadId: string, remarkId: string, text: string): Promise<void> {
    const { records } = this;
    const all = records.of(threadId)?.comments.flatMap(({ remarks }) => remarks) ?? [];
    await records.reclaim(
      threadId,
      all.filter(({ id }) => id === remarkId),
    );
    await records.changeRemarks(threadId, (remark) => {
      if (remark.id !== remarkId) return remark;
      if (records.standingOf(threadId, remark).state !== 'waiting')
        throw new Error('The comment has gone into a message, so it was not changed. Follow it up instead.');
      return text.trim() === '' ? [] : { ...remark, text, delivery: { type: 'waiting' } };
    });
  }

  async resolve(threadId: string, ids: string[]): Promise<void> {
    for (const id of ids) this.require(threadId, id);
    await this.records.change(threadId, ({ comments }) => ({
      comments: comments.filter(({ id }) => !ids.includes(id)),
    }));
  }

  /** Sends what is due as one message. A sender that another has overtaken gets the other's message. */
  async send(threadId: string): Promise<Message> {
    const { catalog, outbox, sender } = this.parts;
    const { records } = this;
    const remarksNow = (): Remark[] => records.of(threadId)?.comments.flatMap(({ remarks }) => remarks) ?? [];
    const listDue = async (): Promise<PlacedComment[]> =>
      (await this.list(threadId)).filter(({ remarks }) => remarks.some(({ isDue }) => isDue));
    const dueIn = (comments: PlacedComment[]): Remark[] =>
      comments.flatMap(({ remarks }) => remarks.filter(({ isDue }) => isDue));
    const none = (): Error => new Error(`“${catalog.title(threadId)}” has no comments to send.`);
    const asked = await listDue();
    if (asked.length === 0) throw none();
    const root = await records.rootOf(threadId);
    const cwd = await fs.realpath((await catalog.settings(threadId)).cwd ?? root).catch(() => root);
    // Until the outbox has the message, its remarks seem to be waiting, and a second sender would take them too.
    const lock = await takeLock(path.join(this.options.storage, COMMENTS.folder, `${fileName(threadId)}.send`));
    try {
      await records.reclaim(threadId, remarksNow());
      const comments = await listDue();
      const due = dueIn(comments);
      const messageId = messageIdOf(due.length > 0 ? due : dueIn(asked));
      if (due.length === 0 && !outbox.get(messageId) && !outbox.marks(threadId).has(messageId)) throw none();
      // A remark that has been edited meanwhile goes on waiting.
      await records.changeRemarks(threadId, (remark) =>
        due.some(({ id, text }) => id === remark.id && text === remark.text)
          ? { ...remark, delivery: { type: 'message', id: messageId } }
          : remark,
      );
      const text = commentsMessage(due.length > 0 ? comments : asked, (name) =>
        path.relative(cwd, path.join(root, name)),
      );
      lock.confirm();
      return await sender.submit('send', { threadId, text, messageId, onSaved: lock.release });
    } finally {
      await lock.release();
    }
  }

  /** Call it when Codex has begun a review as this turn. */
  expectFindings(threadId: string, turnId: string): Promise<void> {
    return this.findings.expect(threadId, turnId);
  }

  async dispose(): Promise<void> {
    this.owned.dispose();
    await this.findings.lanes.drained();
    await this.records.store.dispose();
  }

  private require(threadId: string, id: string): { root: string; comment: ReviewComment } {
    const record = this.records.of(threadId);
    const comment = record?.comments.find((each) => each.id === id);
    if (!record || !comment) throw new Error(`“${this.parts.catalog.title(threadId)}” has no comment ${id}.`);
    return { root: record.root, comment };
  }
}

/** The same remarks get the same id, which the outbox takes once, even if a discarded message is brought back. */
function messageIdOf(remarks: Remark[]): string {
  const content = JSON.stringify(remarks.map(({ id, text }) => [id, text]).sort());
  return `comments-${createHash('sha256').update(content).digest('hex').slice(0, 32)}`;
}
