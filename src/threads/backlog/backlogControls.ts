// What the user can do with the tasks that wait. `BacklogRunner` does the rest.
import { setTimeout as sleep } from 'node:timers/promises';
import { checkPath } from '../../base/disk/userPath';
import { branchOf } from '../../git/branch/target';
import { type Checkout, findCheckout, findCommit } from '../../git/checkout';
import { type Entry, newEntry, type Order, titleOfEntry, waits } from '../../model/backlog/entry';
import { nextSteps } from '../../model/backlog/steps';
import type { ListedPrompt } from '../../model/backlog/taskList';
import type { Offer } from '../../model/forks/job';
import { checkText } from '../../model/messages/message';
import type { Launched } from '../actions/starting/launch';
import { NoThreadError } from '../status/catalog';
import { asCheck, type Project } from '../tasks/scripts/projectScripts';
import { newTaskId } from '../tasks/worktrees/origins';
import type { BacklogParts } from './backlogRun';
import { makeRun } from './runs';
import { isLaunching, startEntry } from './starts';
import { checkTerms, requireSound, type Terms } from './terms';

const POLL_MS = 50;

export type Handover = Omit<Order, 'text' | 'images'> & Terms & { images?: string[]; prompts: ListedPrompt[] };

/** The repository's scripts that would hold a task up, as nobody has agreed to them. `check` is null if there is none. */
export interface Unagreed {
  setUp: Offer | null;
  check: { script: string; chosen: boolean } | null;
}

type Parts = BacklogParts & { own: { hasKeeper(): Promise<boolean> }; trusted(): boolean };

export class BacklogControls {
  constructor(
    private readonly parts: Parts,
    private readonly wake: () => void,
  ) {}

  find(taskId: string): Entry | null {
    return this.parts.backlogs.find(taskId.trim().toLowerCase())?.entry ?? null;
  }

  async repositoryOf(cwd: string): Promise<string> {
    return (await this.checkoutAt(cwd)).repository;
  }

  async scriptsOf(cwd: string): Promise<Unagreed> {
    const project = await this.projectAt(cwd);
    return { setUp: this.parts.setUp.offerFor(project), check: this.parts.scripts.checkCommand(project) };
  }

  async agreeTo(cwd: string, { setUp, check }: Unagreed): Promise<void> {
    const scripts = [setUp?.setup ?? '', setUp?.cleanup ?? '', check && !check.chosen ? asCheck(check.script) : ''];
    if (scripts.some(Boolean)) await this.parts.scripts.answer(await this.projectAt(cwd), scripts, true);
  }

  /** All are stored, or none. With `isPaused`, they are left for the caller to start. Resolves to their ids. */
  async add({ prompts, cwd: typed, images: given = [], ...request }: Handover, isPaused = false): Promise<string[]> {
    const { backlogs, git, registry } = this.parts;
    const { name, model, effort, access, mode, agentTools, currentFiles, fix } = request;
    const folder = await checkPath(typed, 'folder');
    const { repository, root, head } = await findCheckout(git, folder);
    const images = await Promise.all(given.map((image) => checkPath(image, 'file')));
    const terms = checkTerms(this.parts, repository, request);
    const [first = ''] = terms.after ?? [];
    const theirs = registry.byId(first)?.target ?? backlogs.find(first)?.entry.order.base;
    // The checkout may be on another branch by the time that it starts.
    const base = request.base?.trim() || theirs || (await branchOf(git, root)) || head;
    if (!base || !(await findCommit(git, folder, base)))
      throw new Error(
        `There is no ${request.base ? `branch or commit ${base}` : 'commit to start from'}, so no task was made.`,
      );
    const choices = {
      cwd: registry.homeOf(folder),
      images,
      name,
      model,
      effort,
      access,
      mode,
      agentTools,
      base,
      currentFiles,
      fix,
    };
    const ids = prompts.map(newTaskId);
    const added = prompts.map(({ text, after }, at) => {
      const order: Order = JSON.parse(JSON.stringify({ ...choices, text: checkText(text, images.length > 0) }));
      const all = [...(terms.after ?? []), ...after.flatMap((other) => ids[other] ?? [])];
      return newEntry(ids[at] ?? '', order, { ...terms, after: all, isPaused });
    });
    await this.change(repository, (entries) => requireSound([...entries, ...added]));
    return ids;
  }

  /** Of a task that has started, only `landWhenGreen` can be changed. */
  async edit(taskId: string, { text, ...terms }: Terms & { text?: string }): Promise<void> {
    const { after, at, repeat } = terms;
    const isOfStart = [text, after, at, repeat].some((each) => each !== undefined);
    const { repository, entry } = this.require(taskId, isOfStart);
    const changes = checkTerms(this.parts, repository, terms, entry);
    const edited = (now: Entry): Entry => {
      if (!waits(now) && isOfStart) throw hasStarted(now);
      if (!waits(now))
        return {
          ...now,
          ...changes,
          stage: now.stage.type === 'done' && changes.landWhenGreen ? { type: 'started' } : now.stage,
          landings: { count: 0, files: null },
        };
      const order = {
        ...now.order,
        text: text === undefined ? now.order.text : checkText(text, now.order.images.length > 0),
      };
      return { ...now, ...changes, order, stage: { type: 'waiting' }, faults: 0 };
    };
    await this.change(repository, (entries) =>
      requireSound(entries.map((each) => (each.id === entry.id ? edited(each) : each))),
    );
    const threadId = this.parts.registry.byId(entry.id)?.threadId;
    if (threadId && terms.landWhenGreen === false && this.parts.landings.of(threadId)?.isUnattended)
      await this.parts.landings.cancel(threadId);
  }

  /** `to` is its place among the repository's waiting tasks, from 0. */
  async move(taskId: string, to: number | 'up' | 'down'): Promise<void> {
    const { repository, entry } = this.require(taskId);
    await this.change(repository, (entries) => {
      const [waiting, others] = [entries.filter(waits), entries.filter((each) => !waits(each))];
      const from = waiting.findIndex(({ id }) => id === entry.id);
      if (from < 0) throw hasStarted(entry);
      const place = to === 'up' ? from - 1 : to === 'down' ? from + 1 : to;
      waiting.splice(Math.max(0, place), 0, ...waiting.splice(from, 1));
      return [...others, ...waiting];
    });
  }

  /** Resolves to its prompt. A schedule's runs that have started stay. */
  async cancel(taskId: string): Promise<string> {
    const { repository, entry } = this.require(taskId);
    await this.parts.backlogs.change(repository, (entries) => {
      if (entries.some((each) => each.id === entry.id && !waits(each))) throw hasStarted(entry);
      return entries.filter((each) => each.id !== entry.id && !(each.runOf === entry.id && waits(each)));
    });
    return entry.order.text;
  }

  /** It waits for nothing any more, and starts on the work that the tasks before it have now. A schedule makes a run. */
  async start(taskId: string): Promise<Launched<null> & { taskId: string }> {
    const { repository, entry } = this.require(taskId);
    this.wake();
    const run = entry.repeat ? await this.runNow(repository, entry) : entry;
    const launched = run && (await startEntry(this.parts, repository, run, true));
    if (launched) return { ...launched, taskId: run.id };
    // The keeper has come first.
    while (run && (await isLaunching(this.parts, run.id))) await sleep(POLL_MS);
    const task = run && this.parts.registry.byId(run.id);
    if (!task) throw new Error(`“${titleOfEntry(entry)}” changed meanwhile, so it was not started. Try again.`);
    const cwd = (await this.parts.catalog.settings(task.threadId)).cwd ?? task.worktree.folder;
    return { taskId: task.id, threadId: task.threadId, sourceThreadId: null, cwd };
  }

  /** How many tasks would start or land by themselves, in any repository. */
  get active(): number {
    const isActive = ({ stage, isPaused, landWhenGreen }: Entry): boolean =>
      !isPaused &&
      (stage.type === 'waiting' || stage.type === 'starting' || (stage.type === 'started' && landWhenGreen));
    return this.parts.backlogs.all().flatMap(({ entries }) => entries.filter(isActive)).length;
  }

  /** Resolves once no task is being started any more, to the threads of those that were. */
  async pause(repositories = this.parts.backlogs.all().map(({ repository }) => repository)): Promise<string[]> {
    const { backlogs, registry } = this.parts;
    for (const repository of repositories)
      await backlogs.change(repository, (entries) => entries.map((each) => paused(each)));
    const starting = repositories.flatMap((repository) =>
      backlogs.read(repository).filter(({ stage }) => stage.type === 'starting'),
    );
    for (const { id } of starting) while (await isLaunching(this.parts, id)) await sleep(POLL_MS);
    return starting.flatMap(({ id }) => registry.byId(id)?.threadId ?? []);
  }

  /** A schedule does not make up for the runs that it was paused for. Tasks that could not be started are tried again. */
  async resume(repository: string): Promise<void> {
    const resumed = (each: Entry): Entry => {
      if (each.stage.type === 'failed') return { ...each, stage: { type: 'waiting' }, faults: 0, isPaused: false };
      if (!each.isPaused) return each;
      const repeat = each.repeat && { ...each.repeat, since: Date.now() };
      return { ...each, repeat, isPaused: false, landings: { ...each.landings, files: null } };
    };
    await this.change(repository, (entries) => entries.map(resumed));
  }

  dismissSummary(repository: string): Promise<void> {
    return this.parts.backlogs.change(repository, (entries) =>
      entries.flatMap((each) =>
        each.stage.type === 'done' ? [] : each.stage.type === 'started' ? { ...each, isTold: true } : each,
      ),
    );
  }

  /** Those with a backlog that has a task of such a folder. */
  repositories(isMeant: (cwd: string) => boolean): string[] {
    return this.parts.backlogs
      .all()
      .flatMap(({ repository, entries }) => (entries.some(({ order }) => isMeant(order.cwd)) ? repository : []));
  }

  private async runNow(repository: string, schedule: Entry): Promise<Entry | null> {
    const { backlogFacts, backlogs, catalog } = this.parts;
    await catalog.refresh();
    const entries = backlogs.read(repository);
    const waiting = entries.find((each) => each.runOf === schedule.id && waits(each));
    if (waiting || !schedule.repeat) return waiting ?? null;
    const due = { ...schedule, isPaused: false, at: null, repeat: { ...schedule.repeat, cron: '* * * * *', since: 0 } };
    const steps = nextSteps(
      entries.map((each) => (each.id === due.id ? due : each)),
      backlogFacts.of(repository, entries),
    );
    const step = steps.get(due.id);
    if (step?.type === 'wait' && step.for === 'lastRun')
      throw new Error(`The last run of “${titleOfEntry(schedule)}” has not ended yet.`);
    return makeRun(backlogs, repository, schedule, Date.now());
  }

  /** The keeper is made sure of afterwards, as the record is what must not be lost. */
  private async change(repository: string, change: (entries: Entry[]) => Entry[]): Promise<void> {
    const { backlogs, endings, own, trusted } = this.parts;
    if (!trusted()) throw new Error('Tasks do not run in an untrusted workspace. Trust this workspace first.');
    await endings.deferDuring(() => backlogs.change(repository, change, true));
    this.wake();
    await own.hasKeeper();
  }

  private require(typed: string, mustWait = true): { repository: string; entry: Entry } {
    const { backlogs, catalog, registry } = this.parts;
    const id = typed.trim().toLowerCase();
    const [found, task] = [backlogs.find(id), registry.byId(id)];
    if (found && mustWait && !waits(found.entry)) throw hasStarted(found.entry);
    if (found) return found;
    if (task) throw new Error(`“${catalog.title(task.threadId)}” is not waiting, so nothing was changed.`);
    throw new NoThreadError(`No task has the id ${JSON.stringify(typed)}.`);
  }

  private async checkoutAt(cwd: string): Promise<Checkout> {
    return findCheckout(this.parts.git, this.parts.registry.homeOf(await checkPath(cwd, 'folder')));
  }

  private async projectAt(cwd: string): Promise<Project> {
    const { repository, root, subfolder } = await this.checkoutAt(cwd);
    return { repository, checkout: root, folder: root, subfolder: subfolder.replace(/\/$/, ''), env: {} };
  }
}

/** Of what follows a start, only a landing and Resume at Reset would spend or change anything unasked. */
function paused(entry: Entry): Entry {
  if (entry.stage.type === 'started')
    return { ...entry, isPaused: entry.landWhenGreen, resumesAt: entry.resumesAt ?? 0 };
  return entry.stage.type === 'done' ? entry : { ...entry, isPaused: true };
}

const hasStarted = (entry: Entry): Error =>
  new Error(`“${titleOfEntry(entry)}” has started already, so nothing was changed.`);
