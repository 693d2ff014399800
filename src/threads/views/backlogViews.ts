import { setTimeout as sleep } from 'node:timers/promises';
import { Signal } from '../../base/signal';
import { type Backlog, type Entry, titleOfEntry, waits } from '../../model/backlog/entry';
import { goesOn } from '../../model/backlog/progress';
import { nextSteps, type Seen, type Step } from '../../model/backlog/steps';
import { type BacklogView, noteOf, type Summary, type WaitingRow, waitWords } from '../../model/backlog/view';
import type { Catalog } from '../status/catalog';
import type { Backlogs } from '../tasks/backlogs';
import type { Registry } from '../tasks/registry';
import type { BacklogFactFinder } from './backlogFacts';

const POLL_MS = 25;
const PATIENCE_MS = 5000;

interface Parts {
  backlogFacts: BacklogFactFinder;
  backlogs: Backlogs;
  catalog: Catalog;
  registry: Registry;
}

/** Says whether a screen shows the tasks of this folder of this repository. */
export type Scope = (cwd: string, repository: string) => boolean;

/** What screens and programs are told of the backlogs. */
export class BacklogViews {
  readonly onDidChange = new Signal();

  constructor(private readonly parts: Parts) {
    for (const { onDidChange } of [parts.backlogs, parts.backlogFacts]) onDidChange.on(() => this.onDidChange.fire());
  }

  get hasWaiting(): boolean {
    return this.parts.backlogs.known().some(({ entries }) => entries.some(waits));
  }

  /** The tasks that have started and that no summary has been dismissed for, each with its stage. It reads no files. */
  get untold(): string[] {
    const entries = this.parts.backlogs.known().flatMap((backlog) => backlog.entries);
    return entries.flatMap(({ id, stage, isTold }) =>
      isTold || stage.type === 'waiting' ? [] : `${id} ${stage.type}`,
    );
  }

  /** The repository's tasks that another could come after. */
  async candidates(repository: string): Promise<{ taskId: string; title: string }[]> {
    const { backlogs, catalog, registry } = this.parts;
    await catalog.refresh();
    const started = registry.all().filter(({ last, worktree }) => !last && worktree.repository === repository);
    return [
      ...started
        .sort((a, b) => a.base.at - b.base.at)
        .map(({ id, threadId }) => ({ taskId: id, title: catalog.title(threadId) })),
      ...backlogs
        .read(repository)
        .flatMap((entry) => (waits(entry) && !entry.repeat ? { taskId: entry.id, title: titleOfEntry(entry) } : [])),
    ];
  }

  /** As last seen. Beyond the `most` first, it has rows only for the tasks that need the user, and as many again. */
  of(isShown: Scope, most = Number.POSITIVE_INFINITY): BacklogView {
    const summary = { landed: [], ready: [], unchanged: [], needsYou: [], working: 0, waiting: 0 };
    const view: BacklogView = { waiting: [], count: 0, stuck: 0, isPaused: false, summary, notes: {} };
    const backlogs = new Map(this.parts.backlogs.known().map(({ repository, entries }) => [repository, entries]));
    for (const { last, stack, worktree } of this.parts.registry.known())
      if (!last && stack?.after.length && !backlogs.has(worktree.repository)) backlogs.set(worktree.repository, []);
    for (const [repository, entries] of backlogs)
      if (entries.length === 0 || entries.some(({ order }) => isShown(order.cwd, repository)))
        this.add(view, { repository, entries }, most);
    return view;
  }

  /** For a caller that gets one answer: it waits a little for the tasks' files to be read. */
  async read(isShown: Scope): Promise<BacklogView> {
    const { backlogFacts, backlogs, catalog, registry } = this.parts;
    const shown = backlogs
      .all()
      .filter(({ repository, entries }) => entries.some(({ order }) => isShown(order.cwd, repository)));
    registry.all();
    if (shown.length > 0) await catalog.refresh();
    const isReading = ({ repository, entries }: Backlog): boolean =>
      [...backlogFacts.of(repository, entries, true).tasks.values()].some(
        ({ progress }) => progress.type === 'reading',
      );
    for (const end = performance.now() + PATIENCE_MS; shown.some(isReading) && performance.now() < end; )
      await sleep(POLL_MS);
    return this.of(isShown);
  }

  private add(view: BacklogView, { repository, entries }: Omit<Backlog, 'workspace'>, most: number): void {
    const { backlogFacts, catalog, registry } = this.parts;
    const facts = backlogFacts.of(repository, entries, true);
    const steps = nextSteps(entries, facts);
    const byId = new Map(entries.map((entry) => [entry.id, entry]));
    const threads = new Map(registry.known().map(({ id, threadId }) => [id, threadId]));
    const titleOf = (id: string): string | null => {
      const [entry, threadId = ''] = [byId.get(id), threads.get(id)];
      return entry && !catalog.threads.has(threadId) ? titleOfEntry(entry) : threadId ? catalog.title(threadId) : null;
    };
    for (const [id, seen] of facts.tasks) {
      const [entry, threadId] = [byId.get(id), threads.get(id)];
      if (!threadId) continue;
      const below = seen.standsOn.flatMap((each) =>
        facts.tasks.get(each.id)?.progress.type === 'landed' ? [] : (titleOf(each.id) ?? []),
      );
      const note = noteOf(entry, seen, below, facts.now);
      view.notes[threadId] = note;
      if (entry && !entry.isTold && (entry.stage.type === 'started' || entry.stage.type === 'done'))
        count(view.summary, { threadId, title: titleOf(id) ?? '' }, seen, note.held, steps.get(id));
    }
    for (const entry of entries) {
      const [step, { type }] = [steps.get(entry.id), entry.stage];
      view.isPaused ||= entry.isPaused && (type === 'waiting' || (type === 'started' && entry.landWhenGreen));
      if (type === 'started' || type === 'done') continue;
      // Its thread has a row of its own by now.
      if (type === 'starting' && catalog.threads.has(threads.get(entry.id) ?? '')) {
        view.summary.working++;
        continue;
      }
      const needsYou = step?.type === 'wait' && (step.for === 'user' || step.for === 'review');
      const reason = (): string => waitWords(entry, step, titleOf, facts.now);
      if (needsYou && view.stuck++ < most)
        view.summary.needsYou.push({ threadId: null, title: titleOfEntry(entry), reason: reason() });
      else if (!entry.repeat) view.summary.waiting++;
      if (view.count++ < most || (needsYou && view.stuck <= most)) view.waiting.push(rowOf(entry, reason(), needsYou));
    }
  }
}

function rowOf(entry: Entry, reason: string, needsYou: boolean): WaitingRow {
  const { id: taskId, order, stage, repeat, isPaused, landWhenGreen, after, at } = entry;
  const [title, isStarting] = [titleOfEntry(entry), stage.type === 'starting'];
  const schedule = { repeat: repeat?.cron ?? null, history: repeat?.history ?? [] };
  return {
    taskId,
    title,
    text: order.text,
    cwd: order.cwd,
    base: order.base ?? null,
    reason,
    needsYou,
    isPaused,
    isStarting,
    landWhenGreen,
    after,
    at,
    ...schedule,
  };
}

function count(
  summary: Summary,
  named: Summary['landed'][0],
  { progress }: Seen,
  held: string | null,
  step: Step | undefined,
): void {
  const needs = (reason: string): unknown => summary.needsYou.push({ ...named, reason });
  if (progress.type === 'landed') summary.landed.push(named);
  else if (progress.type === 'empty') summary.unchanged.push(named);
  else if (progress.type === 'trouble') needs(progress.reason);
  else if (progress.type === 'asking') needs('Codex is waiting for an answer');
  else if (progress.type === 'cutOff') needs('Its set-up did not finish');
  else if (progress.type === 'landing' && progress.isHeldUp) needs('Its landing waits for your checkout');
  else if (held) needs(held);
  else if (goesOn(progress) || step?.type === 'land' || step?.type === 'follow') summary.working++;
  else if (progress.type === 'green') summary.ready.push(named);
}
