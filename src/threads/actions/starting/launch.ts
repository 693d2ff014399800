// Gets threads going in worktrees of their own. A fork and a task differ only in how Codex makes the thread.

import { randomUUID } from 'node:crypto';
import { Lane } from '../../../base/lanes';
import { messageOf } from '../../../base/log';
import type { AppServer, LoadedThread } from '../../../codex/appServer/appServer';
import type { Worktree } from '../../../git/worktree';
import { MAX_FORKS, MIN_FORKS } from '../../../model/forks/comparison';
import { newFixing } from '../../../model/forks/fixing';
import { attemptNames } from '../../../model/forks/task';
import { checkText } from '../../../model/messages/message';
import type { Choices } from '../../../model/thread/newThread';
import { titleOf } from '../../../model/thread/prompt';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { SnapshotRecorder } from '../../snapshots/snapshotRecorder';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import type { Ports } from '../../tasks/app/ports';
import type { Jobs } from '../../tasks/jobs/jobs';
import type { Asking, SetUp } from '../../tasks/jobs/setUp';
import type { Spares } from '../../tasks/spares';
import { newRecord, type Origin } from '../../tasks/worktrees/origins';
import type { Worktrees } from '../../tasks/worktrees/worktrees';
import { begin, type Opening, type StartParts } from './start';
import type { UnfinishedLaunches } from './unfinishedLaunches';

export type LaunchParts = {
  catalog: Catalog;
  jobs: Jobs;
  ports: Ports;
  recorder: SnapshotRecorder;
  records: FileRecords;
  setUp: SetUp;
  spares: Spares;
  workspace: string;
  worktrees: Worktrees;
} & StartParts & { launches: UnfinishedLaunches };

export type Variant = Pick<Opening, 'name' | 'images' | 'onSaved'> &
  Pick<Choices, 'model' | 'effort'> & { text: string };

export interface Made {
  server: AppServer;
  thread: LoadedThread;
}

/** All that is settled before anything is made. */
export interface Plan<Source extends string | null> {
  sourceThreadId: Source;
  origin: Origin | null;
  notices: string[];
  asking: Asking;
  /** How many times a failed check or a conflict goes to the thread by itself. */
  fix?: number;
  /** Is given a task before that is on record. */
  onNew?(task: Task): Promise<void>;
  /** Set for a task of the backlog, whose entry is the record of its launch. */
  entryId?: string;
  /** The key under which a worktree may have been made ahead for it. */
  spare?: string;
  /** Has Codex make the thread, in this folder of its worktree if it has one. */
  open(choices: Pick<Choices, 'model' | 'effort'>, cwd?: string): Promise<Made>;
}

export interface Launched<Source extends string | null = string> {
  threadId: string;
  sourceThreadId: Source;
  cwd: string;
  /** Set when it is not quite what was asked for. */
  notice?: string;
}

/** Stands in a fan-out's results for a variant that did not start. */
export interface Failure<Source extends string | null = string> {
  sourceThreadId: Source;
  error: string;
}

export function checkOpening<T extends Opening>(opening: T): T {
  const { text, images } = opening;
  return text === undefined ? opening : { ...opening, text: checkText(text, Boolean(images?.length)) };
}

/** Checks the variants, and gives names to those that would otherwise share a title. */
export function checkVariants(variants: Variant[]): Variant[] {
  if (variants.length < MIN_FORKS || variants.length > MAX_FORKS)
    throw new Error(`Fan Out takes ${MIN_FORKS} to ${MAX_FORKS} variants, not ${variants.length}.`);
  const names = attemptNames(variants);
  return variants.map((variant, at) => checkOpening({ ...variant, name: variant.name?.trim() || names[at] }));
}

export interface Launcher {
  one<Source extends string | null>(plan: Plan<Source>, opening: Opening): Promise<Launched<Source>>;
  /** They run at once. It rejects only if none could start. */
  several<Source extends string | null>(
    plan: Plan<Source>,
    variants: Variant[],
  ): Promise<(Launched<Source> | Failure<Source>)[]>;
}

type AnyPlan = Plan<string | null>;
type Ready = Made & { notices: string[]; messageId?: string };

export function launcher(parts: LaunchParts): Launcher {
  const { catalog, endings, home, jobs, launches, ports, recorder, records, setUp, worktrees } = parts;

  async function make(
    plan: AnyPlan,
    opening: Opening & Choices,
    group: string | null,
    isAttempt = false,
  ): Promise<Ready> {
    const { origin, sourceThreadId } = plan;
    if (!origin) return { ...(await plan.open(opening)), notices: [] };
    const label = opening.name || opening.text || (sourceThreadId ? catalog.title(sourceThreadId) : '');
    const record = async (worktree: Worktree, cwd: string, port: number): Promise<Ready> => {
      const made = await plan.open(opening, cwd);
      const threadId = made.thread.id;
      const messageId = opening.messageId ?? randomUUID();
      if (opening.text !== undefined && !plan.entryId) await launches.begin({ threadId, messageId, isAttempt });
      const inheritedTokens = sourceThreadId ? ((await home.state(threadId)).usage?.total ?? 0) : 0;
      const task = {
        ...newRecord(threadId, worktree, origin),
        ...(plan.entryId && { id: plan.entryId }),
        group,
        port,
        inheritedTokens,
        fixing: plan.fix ? newFixing(plan.fix, parts.workspace) : undefined,
      };
      await plan.onNew?.(task);
      await records.tasks.update(threadId, () => task);
      try {
        const notices = await setUp.begin(threadId, cwd, plan.asking);
        // The thread may be unloaded while it waits, and would come back without its settings.
        if (!sourceThreadId && jobs.of('setup', threadId))
          await made.server.inform(
            threadId,
            `You work in a Git worktree of your own, on the branch ${worktree.branch}.`,
          );
        return { ...made, notices, messageId };
      } catch (error) {
        await launches.forget(threadId);
        throw error;
      }
    };
    const adopted = plan.spare === undefined ? null : await parts.spares.adopt(plan.spare, origin, label, record);
    return (
      adopted ??
      worktrees.create(origin, label, (worktree, cwd) =>
        ports.forNew(worktree.folder, (port) => record(worktree, cwd, port)),
      )
    );
  }

  async function start<Source extends string | null>(
    plan: Plan<Source>,
    made: Ready,
    opening: Opening,
    isAttempt = false,
  ): Promise<Launched<Source>> {
    const { sourceThreadId } = plan;
    const { server, thread, messageId = opening.messageId } = made;
    const waits = jobs.of('setup', thread.id) !== null;
    const worktree = records.tasks.get(thread.id)?.worktree;
    if (plan.origin && !plan.origin.stack?.isDue && worktree && !waits && opening.text !== undefined) {
      // It only saves time, so its failure must not cost the prompt.
      const files = await worktrees.untouchedFiles(plan.origin, worktree).catch(() => null);
      if (files) recorder.filled(thread.id, files);
    }
    // Until its first turn, only a name tells what a thread is for.
    const name = opening.name?.trim() || (waits ? titleOf(opening.text ?? '') : '');
    let isSaved = false;
    const onSaved: Opening['onSaved'] = (...saved) => {
      isSaved = true;
      return opening.onSaved?.(...saved);
    };
    const beginning = begin(parts, server, thread, { ...opening, name, messageId, onSaved });
    await beginning
      .finally(() => launches.end(thread.id))
      .catch(async (error: unknown) => {
        // The prompt is in the outbox, and the comparison leads to it. Reporting a failure would leave it in the
        // composer too, so it could run twice.
        if (isSaved && isAttempt && plan.asking === 'all') return;
        if (sourceThreadId) throw new Error(`The fork was made (${thread.id}). ${messageOf(error)}`, { cause: error });
        if (!isSaved) await launches.abandon(thread.id).catch((second: unknown) => parts.warn(messageOf(second)));
        throw error;
      });
    const notice = [...plan.notices, ...made.notices].join(' ');
    return { threadId: thread.id, sourceThreadId, cwd: thread.settings.cwd ?? '', ...(notice && { notice }) };
  }

  return {
    one: (plan, opening) => endings.deferDuring(async () => start(plan, await make(plan, opening, null), opening)),

    async several(plan, variants) {
      const { sourceThreadId } = plan;
      const group = randomUUID();
      // They are made in order, so that every list numbers them alike. The turns wait for the last, which they would slow.
      const line = new Lane();
      const results = await endings.deferDuring(() =>
        Promise.all(
          variants.map((variant) =>
            line
              .run(() => make(plan, variant, group, true))
              .then((made) => line.passed.then(() => start(plan, made, variant, true)))
              .catch((error: unknown) => ({ sourceThreadId, error: messageOf(error) })),
          ),
        ),
      );
      const errors = results.flatMap((result) => ('error' in result ? result.error : []));
      if (errors.length === results.length)
        throw new Error(`No ${sourceThreadId ? 'fork' : 'attempt'} started. ${[...new Set(errors)].join(' ')}`);
      return results;
    },
  };
}
