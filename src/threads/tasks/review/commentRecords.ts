import fs from 'node:fs/promises';
import { findCheckout } from '../../../git/checkout';
import { type Git, NoRepositoryError } from '../../../git/git';
import type { Delivery, Remark, RemarkState, ReviewComment } from '../../../model/forks/reviewComment';
import type { OutboxMessage } from '../../../model/messages/outboxMessage';
import type { Outbox } from '../../messages/outbox';
import type { Catalog } from '../../status/catalog';
import { COMMENTS, type ThreadComments } from '../../storage/commentFormat';
import { RecordStore } from '../../storage/recordStore';
import type { Registry } from '../registry';

export interface RecordParts {
  catalog: Catalog;
  git: Git;
  outbox: Outbox;
  registry: Registry;
}

type Contents = Pick<ThreadComments, 'comments' | 'awaited'>;

/** Each thread's comments on disk, and what the outbox says of their messages. */
export class CommentRecords {
  readonly store: RecordStore<ThreadComments>;

  constructor(
    private readonly parts: RecordParts,
    storage: string,
    warn: (text: string) => void,
  ) {
    this.store = new RecordStore(storage, COMMENTS, warn);
  }

  /** The comments on a removed worktree are put aside, and come back if it is restored. */
  of(threadId: string): ThreadComments | null {
    const record = this.store.get(threadId);
    const task = record && this.parts.registry.taskOf(threadId);
    return record && !task?.last ? { ...record, root: task?.worktree.folder ?? record.root } : null;
  }

  async rootOf(threadId: string): Promise<string> {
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

  /** A record that is left with nothing is removed. */
  async change(threadId: string, change: (now: Contents) => Partial<Contents>): Promise<void> {
    const root = await this.rootOf(threadId);
    await this.store.update(threadId, (stored) => {
      const now = stored ?? { threadId, comments: [], awaited: [] };
      const next = { ...now, root, ...change(now) };
      const comments = next.comments.filter(({ remarks }) => remarks.length > 0);
      return comments.length + next.awaited.length > 0 ? { ...next, comments } : null;
    });
  }

  changeComment(threadId: string, id: string, change: (comment: ReviewComment) => ReviewComment): Promise<void> {
    return this.change(threadId, ({ comments }) => ({
      comments: comments.map((comment) => (comment.id === id ? change(comment) : comment)),
    }));
  }

  changeRemarks(threadId: string, change: (remark: Remark) => Remark | []): Promise<void> {
    return this.change(threadId, ({ comments }) => ({
      comments: comments.map((comment) => ({ ...comment, remarks: comment.remarks.flatMap(change) })),
    }));
  }

  /**
   * Only a receipt makes a remark sent. One whose message was discarded, or never saved, waits again. So does one whose
   * message came back, unless the user has edited that message, whose words would then be lost.
   */
  standingOf(threadId: string, { delivery }: Remark): Standing {
    const settled = (state: RemarkState, now = delivery): Standing => ({
      state,
      delivery: now,
      isDue: state === 'waiting',
    });
    if (delivery.type !== 'message')
      return settled(({ none: 'finding', waiting: 'waiting', delivered: 'sent' } as const)[delivery.type]);
    // The receipt is written before the message is removed, so they are read the other way round.
    const message = this.parts.outbox.get(delivery.id);
    const mark = this.parts.outbox.marks(threadId).get(delivery.id);
    if (mark) return settled('sent', { type: 'delivered', edited: mark.edited });
    if (!message) return settled('waiting');
    const { state } = message.stage;
    if (state === 'notSent' && !message.edited) return { ...settled(state), isDue: true, returned: message };
    return settled(state === 'notSent' || state === 'unconfirmed' ? state : 'queued');
  }

  /** Discards the messages that came back with these remarks, so that they cannot also be submitted from the outbox. */
  async reclaim(threadId: string, remarks: Remark[]): Promise<void> {
    for (const remark of remarks) {
      const { returned } = this.standingOf(threadId, remark);
      if (returned) await this.parts.outbox.discard(returned);
    }
  }

  /** The outbox keeps only its latest receipts, so a delivery is copied to the remark. */
  async noteDeliveries(threadId: string): Promise<void> {
    const noted = (remark: Remark): Remark => ({ ...remark, delivery: this.standingOf(threadId, remark).delivery });
    const remarks = this.of(threadId)?.comments.flatMap((comment) => comment.remarks) ?? [];
    if (remarks.some((remark) => noted(remark).delivery !== remark.delivery)) await this.changeRemarks(threadId, noted);
  }
}

interface Standing {
  state: RemarkState;
  delivery: Delivery;
  isDue: boolean;
  returned?: OutboxMessage;
}
