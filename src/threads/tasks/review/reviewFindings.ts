import { randomUUID } from 'node:crypto';
import { Lanes } from '../../../base/lanes';
import { type Log, messageOf } from '../../../base/log';
import type { Git } from '../../../git/git';
import { linesOf } from '../../../model/forks/lineMap';
import type { Remark, ReviewComment } from '../../../model/forks/reviewComment';
import { findingsIn } from '../../../model/transcript/findings';
import type { SnapshotRecorder } from '../../snapshots/snapshotRecorder';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Transcripts } from '../../status/transcripts';
import { anchored, nameWithin, textOf } from './commentFiles';
import type { CommentRecords } from './commentRecords';

/** A review that was stopped early or rewound leaves no turn, which at first looks like one that is not yet recorded. */
const GIVE_UP_MS = 3_600_000;

export interface FindingParts {
  catalog: Catalog;
  git: Git;
  log: Log;
  recorder: SnapshotRecorder;
  snapshots: Snapshots;
  transcripts: Transcripts;
}

/** Turns the findings of Codex's reviews into comments. A review is on record until then, so any window can, and one does. */
export class ReviewFindings {
  readonly lanes = new Lanes();

  constructor(
    private readonly parts: FindingParts,
    private readonly records: CommentRecords,
  ) {}

  async expect(threadId: string, turnId: string): Promise<void> {
    await this.records.change(threadId, ({ awaited }) => ({ awaited: [...awaited, { turnId, at: Date.now() }] }));
    void this.collect(threadId);
  }

  /** Never rejects. */
  async collect(threadId: string): Promise<void> {
    if (!this.records.of(threadId)?.awaited.length) return;
    // One look that has yet to begin sees all that a further one would.
    if (this.lanes.length(threadId) > 1) return this.lanes.passed(threadId);
    await this.lanes
      .run(threadId, () => this.look(threadId))
      .catch((error: unknown) => this.parts.log.warn(`[${threadId}] Its findings were not read: ${messageOf(error)}`));
  }

  private async look(threadId: string): Promise<void> {
    const { catalog, transcripts } = this.parts;
    for (const { turnId, at } of this.records.of(threadId)?.awaited ?? []) {
      const last = await catalog.lastTurn(threadId);
      if (last?.id === turnId && last.status === 'running') continue;
      const turn = (await transcripts.read(threadId, last?.id === turnId ? 1 : undefined)).find(
        ({ id }) => id === turnId,
      );
      const answer = turn?.status === 'completed' ? turn.items.findLast((item) => item.type === 'agent') : undefined;
      const hasEnded = answer || turn?.status === 'interrupted' || turn?.status === 'failed';
      if (!hasEnded && (turn?.status === 'running' || Date.now() - at < GIVE_UP_MS)) continue;
      const found = await this.commentsOf(threadId, turnId, answer?.text ?? '');
      await this.records.change(threadId, ({ comments, awaited }) => {
        const others = awaited.filter((review) => review.turnId !== turnId);
        return others.length < awaited.length ? { awaited: others, comments: [...comments, ...found] } : {};
      });
    }
  }

  /** Later turns may have moved the lines, so they count in the review's own snapshot where there is one. */
  private async commentsOf(threadId: string, turnId: string, answer: string): Promise<ReviewComment[]> {
    const { git, recorder, snapshots } = this.parts;
    const root = await this.records.rootOf(threadId);
    const { start, end } = (await recorder.filesOf(threadId, turnId)) ?? {};
    const then = [start, end].find((snapshot) => snapshot?.root === root);
    const store = then && snapshots.store(then.store);
    const entries = then && (await store?.entriesIn(then.tree).catch(() => null));
    const comments: ReviewComment[] = [];
    for (const finding of findingsIn(answer)) {
      const path = await nameWithin(root, finding.file);
      if (!path) continue;
      const entry = entries?.get(path);
      const bytes = entry && (await store?.read(entry.id).catch(() => undefined));
      const text = bytes ? new TextDecoder().decode(bytes) : ((await textOf(root, path)) ?? '');
      // The model's numbers can be anything.
      const within = (at: number, least: number): number => Math.max(least, Math.min(at, linesOf(text).length));
      const [id, line] = [randomUUID(), within(finding.line, 1)];
      const remark: Remark = { id, author: { type: 'codex' }, text: finding.text, delivery: { type: 'none' } };
      const fresh = { id, path, line, endLine: within(finding.endLine, line), old: null, remarks: [remark] };
      comments.push(await anchored(git, root, fresh, text, then?.head));
    }
    return comments;
  }
}
