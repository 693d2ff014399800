import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Log, messageOf } from '../../../base/log';
import { processExists } from '../../../base/process/processExists';
import type { Signal } from '../../../base/signal';
import { FIX_PREFIX, type FixFacts, type Fixing, newFixing, nextFix } from '../../../model/forks/fixing';
import { hasPassed } from '../../../model/forks/job';
import { isUnexplained, type Landing } from '../../../model/forks/landing';
import type { Turn } from '../../../model/transcript/transcript';
import type { FolderGuard } from '../../changes/folderGuard';
import type { OwnServers } from '../../live/servers/ownServers';
import type { Gate } from '../../messages/gate';
import type { Outbox } from '../../messages/outbox';
import type { Sender } from '../../messages/sender';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import type { Update } from '../branch/update';
import type { Registry } from '../registry';
import { checkTrouble, conflictTrouble, type TroubleParts } from './troubles';

type Parts = TroubleParts & {
  files: Pick<Update, 'onDidUpdate'>;
  gate: Gate;
  guard: FolderGuard;
  landings: { onDidChange: Signal<string> };
  log: Log;
  outbox: Outbox;
  own: OwnServers;
  pulls: { ciTrouble(task: Task): Promise<(() => Promise<string>) | null> };
  records: FileRecords;
  registry: Registry;
  sender: Sender;
  workspace: string;
  trusted(): boolean;
};

/** The text about failed CI is made only when it is to be sent, as that fetches logs. */
type Text = string | (() => Promise<string>);
type Findings = Pick<FixFacts, 'files' | 'found'> & { text: Text };
type Step = ReturnType<typeof nextFix> & {
  text: Text;
  turn: Turn | null;
  landing: Landing | null | undefined;
  isChanging: boolean;
  isSending: boolean;
};
const NOT_LOOKED_AT: Findings = { files: '', found: 'nothing', text: '' };

/**
 * Sends a task's failed check, failed CI or conflict to its thread, as often as its `fix` allows. An event only causes a look at how
 * things stand, and a try is counted on the task's record before it is sent, so one process sends it, once.
 */
export class Fixes {
  private readonly due = new Set<string>();
  private readonly looking = new Map<string, Promise<void>>();
  /** The tasks that this process has updated since it last looked. */
  private readonly updated = new Set<string>();
  private state: 'asleep' | 'awake' | 'closed' = 'asleep';

  constructor(private readonly parts: Parts) {
    const { catalog, files, jobs, landings, outbox, records } = parts;
    for (const signal of [jobs.onDidMove, records.tasks.onDidChange])
      signal.on(({ threadId }) => this.notice([threadId]));
    for (const signal of [landings.onDidChange, outbox.onDidChange]) signal.on((threadId) => this.notice([threadId]));
    catalog.onDidChange.on((ids) => this.notice(ids));
    records.pulls.onDidChange.on(({ taskId }) =>
      this.notice(parts.registry.known().flatMap(({ id, threadId }) => (id === taskId ? threadId : []))),
    );
    files.onDidUpdate.on((threadId) => {
      if (records.tasks.get(threadId)?.fixing) this.updated.add(threadId);
      this.notice([threadId]);
    });
  }

  /** A try may be about to be sent. */
  get isPending(): boolean {
    return this.due.size + this.looking.size > 0;
  }

  /** Whether a try is due or on its way, in whichever process. */
  async isComing(threadId: string): Promise<boolean> {
    const task = this.parts.records.tasks.get(threadId);
    if (!task?.fixing || task.last) return false;
    const step = await this.nextStep(task, task.fixing);
    return !step || step.sends || step.isSending;
  }

  /** The count starts again. A failure or a conflict that is there already goes at once. */
  async choose(threadId: string, most: number): Promise<void> {
    const { catalog, landings, records, registry, workspace } = this.parts;
    const { fixing } = registry.require(threadId);
    const turn = await catalog.lastTurn(threadId);
    const known = {
      turnId: (turn?.status === 'running' ? fixing?.turnId : turn?.id) ?? null,
      landingId: landings.of(threadId)?.id ?? null,
    };
    await records.tasks.update(threadId, (task) =>
      task ? { ...task, fixing: most > 0 ? newFixing(most, workspace, known) : undefined } : undefined,
    );
  }

  /** For a Stop, which can come between two tries, with no turn to show it. */
  async stop(threadId: string): Promise<void> {
    if (this.parts.records.tasks.get(threadId)?.fixing)
      await this.change(threadId, (now) => ({ ...now, stopped: now.stopped ?? 'stop' }));
  }

  poll(): void {
    if (this.state === 'asleep') this.state = 'awake';
    for (const threadId of [...this.due]) this.start(threadId);
  }

  async dispose(): Promise<void> {
    this.state = 'closed';
    await Promise.all(this.looking.values());
  }

  private notice(threadIds: string[]): void {
    for (const { threadId, fixing } of this.parts.registry.known()) {
      if (!fixing || !threadIds.includes(threadId)) continue;
      this.due.add(threadId);
      queueMicrotask(() => this.start(threadId));
    }
  }

  private start(threadId: string): void {
    if (this.state !== 'awake' || this.looking.has(threadId) || !this.due.delete(threadId)) return;
    const looking = this.look(threadId)
      .catch((error: unknown) => this.parts.log.warn(`[${threadId}] Nothing was sent to be fixed: ${messageOf(error)}`))
      .then((outcome) => {
        this.looking.delete(threadId);
        if (this.due.has(threadId)) this.start(threadId);
        else if (outcome === 'later') this.due.add(threadId);
      });
    this.looking.set(threadId, looking);
  }

  /** `later`: what it waits for ends with no event. */
  private async look(threadId: string): Promise<'later' | undefined> {
    const { catalog, guard, landings, outbox, own, records, trusted, workspace } = this.parts;
    const task = records.tasks.get(threadId);
    const before = task?.fixing;
    const { holder, working } = catalog.state(threadId);
    const wasUpdatedHere = this.updated.delete(threadId);
    if (!task || !before || task.last || working || !trusted() || own.isRetired || holder === 'otherWindow') return;
    // The work has moved to this workspace, and the other may have no keeper any more.
    if (before.workspace !== workspace && holder !== 'thisWindow' && !wasUpdatedHere) return;

    const step = await this.nextStep(task, before);
    if (!step) return;
    const { fixing, sends, text, turn, landing, isChanging, isSending } = step;
    const replace = (next: Fixing): Promise<boolean> =>
      this.change(threadId, (now) => (isDeepStrictEqual(now, before) ? next : now));

    if (!sends) {
      if (!isDeepStrictEqual(fixing, before)) await replace(fixing);
      return isChanging || isSending ? 'later' : undefined;
    }
    // A window leaves it to its keeper, so that closing the window cannot cut the sending short.
    if (await own.hasKeeper()) return void (await replace({ ...before, workspace }));
    const prompt = typeof text === 'string' ? text : await text();
    // Reading the files took time, in which the user may have sent a message or chosen Land.
    outbox.refresh();
    const isOvertaken =
      outbox.of(threadId).length > 0 ||
      landings.of(threadId)?.id !== landing?.id ||
      guard.isChanging(task.worktree.folder) ||
      (await this.lastTurn(threadId))?.id !== turn?.id;
    if (isOvertaken || this.state === 'closed') return 'later';
    const id = FIX_PREFIX + randomUUID();
    if (await replace({ ...fixing, sent: { id, pid: process.pid } })) await this.send(threadId, id, prompt);
    return undefined;
  }

  /** Null while a turn runs. It changes nothing. */
  private async nextStep(task: Task, before: Fixing): Promise<Step | null> {
    const { catalog, gate, guard, jobs, landings, outbox, workspace } = this.parts;
    const { threadId } = task;
    const { holder } = catalog.state(threadId);
    // These are read in the order in which a message moves, so that none is missed on its way into a turn.
    outbox.refresh();
    // This process does not look at a task while it is sending for it.
    const pid = before.sent?.pid;
    const isSending = pid != null && pid !== process.pid && processExists(pid);
    const message = isSending ? 'onItsWay' : this.fateOf(threadId, before);
    const isAwaited = outbox.of(threadId).length > 0 || outbox.hasNewer(threadId) || outbox.options(threadId).paused;
    const turn = await this.lastTurn(threadId);
    if (turn?.status === 'running') return null;
    const landing = landings.of(threadId);
    const isChanging = guard.isChanging(task.worktree.folder);
    const isFree =
      !isAwaited &&
      !isChanging &&
      holder !== 'exec' &&
      holder !== 'otherProcess' &&
      !catalog.threads.get(threadId)?.archived &&
      !jobs.read('setup', threadId) &&
      (!landing || (landing.isSettled && !isUnexplained(landing)));
    const { text, ...findings } = isFree ? await this.examine(task) : NOT_LOOKED_AT;
    const isRewound = gate.isRewound(threadId, before.turnId);
    const facts = { ...findings, turn, isRewound, message, isFree, landingId: landing?.id ?? null };
    return { ...nextFix({ ...before, workspace }, facts), text, turn, landing, isChanging, isSending };
  }

  private async lastTurn(threadId: string): Promise<Turn | null> {
    return (await this.parts.transcripts.read(threadId, 1))[0] ?? null;
  }

  private async send(threadId: string, id: string, text: string): Promise<void> {
    await this.parts.sender
      .submit('send', { threadId, text, messageId: id })
      .finally(() => this.change(threadId, (now) => (now.sent?.id === id ? { ...now, sent: { id, pid: null } } : now)));
  }

  private fateOf(threadId: string, { sent }: Fixing): FixFacts['message'] {
    const { outbox } = this.parts;
    if (!sent) return 'onItsWay';
    const stage = outbox.get(sent.id)?.stage;
    if (stage) return stage.state === 'notSent' ? 'lost' : 'onItsWay';
    if (outbox.marks(threadId).has(sent.id)) return 'onItsWay';
    return sent.pid === null ? 'lost' : 'abandoned';
  }

  private async examine(task: Task): Promise<Findings> {
    const { jobs, standings } = this.parts;
    const { files, conflicts, place } = await standings.of(task);
    const check = jobs.read('check', task.threadId);
    if (conflicts.length === 0 && (place === 'landed' || place === 'empty'))
      return { files, found: 'passed', text: '' };
    const trouble = await (conflicts.length > 0 ? conflictTrouble : checkTrouble)(this.parts, task);
    if ('text' in trouble && !trouble.outdated) return { files, found: 'trouble', text: trouble.text };
    const ci = await this.parts.pulls.ciTrouble(task);
    if (ci) return { files, found: 'trouble', text: ci };
    return { files, found: check?.ranOn?.tree === files && hasPassed(check) ? 'passed' : 'nothing', text: '' };
  }

  /** False if that left the record as it was. */
  private async change(threadId: string, change: (now: Fixing) => Fixing): Promise<boolean> {
    const written = await this.parts.records.tasks.update(threadId, (task) => {
      const fixing = task?.fixing && change(task.fixing);
      return task && !isDeepStrictEqual(fixing, task.fixing) ? { ...task, fixing } : undefined;
    });
    return written !== undefined;
  }
}
