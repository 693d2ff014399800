// What `new` and `newTasks` share: the fields of a task that waits, and the question that comes before it is stored.
import * as z from 'zod/mini';
import { plural } from '../base/words/plural';
import { LAND_WHEN_GREEN_WARNING } from '../model/backlog/view';
import type { Access } from '../model/thread/thread';
import { withUnseenShown } from '../model/transcript/unseen';
import type { Threads, Unagreed } from '../threads/threads';
import type { Plan } from './consent';
import { access, fix, flag, fullAccessPlan, internal, mode, text, textOrNull, texts } from './fields';
import type { Caller } from './row';

export const TASK_CHOICES = {
  images: texts,
  model: text,
  effort: text,
  access,
  mode,
  agentTools: flag,
  base: text,
  currentFiles: flag,
  fix,
};
export const TERMS = { after: texts, at: text, repeat: text, landWhenGreen: flag, zone: internal(z.string()) };

export const NewResult = z.object({ threadId: textOrNull, taskId: text, cwd: z.optional(textOrNull), notice: text });
export type NewResult = z.infer<typeof NewResult>;

/** A yes agrees to the `scripts` of the project in `cwd`. */
export type HandoverPlan = Plan & { cwd: string; scripts: Unagreed | null };

/** Nobody may be there when the tasks start, so a user is asked now about the scripts that would hold them up. */
export async function planHandover(
  { backlog }: Threads,
  { cwd, access, landWhenGreen }: { cwd: string; access?: Access; landWhenGreen?: boolean },
  { kind }: Caller,
  count: number,
): Promise<HandoverPlan | null> {
  const which = count === 1 ? 'this task' : plural(count, 'task');
  const full = fullAccessPlan(access, which);
  const scripts = kind === 'user' || landWhenGreen ? await backlog.scriptsOf(cwd) : null;
  const { setUp, check } = scripts ?? {};
  const lines = [
    landWhenGreen && `${LAND_WHEN_GREEN_WARNING} Nothing is pushed.`,
    landWhenGreen && !check && 'The project has no check command, so nothing will land until it has one.',
    full?.detail,
    check && (landWhenGreen || !check.chosen) && `The check runs in the sandbox: ${withUnseenShown(check.script)}`,
    setUp && `The set-up runs outside the sandbox, on your own files: ${withUnseenShown(setUp.setup)}`,
    setUp?.cleanup && `So does the clean-up: ${withUnseenShown(setUp.cleanup)}`,
  ].filter(Boolean);
  if (lines.length === 0) return null;
  const { question, button } = landWhenGreen
    ? { question: `Land ${which} with no review?`, button: 'Land When Green' }
    : (full ?? { question: `Run the repository's scripts for ${which}?`, button: 'Run Them' });
  return { question, detail: lines.join('\n\n'), button, cwd, scripts };
}

export async function handOver(
  { backlog }: Threads,
  request: Parameters<Threads['backlog']['add']>[0],
  plan: Partial<HandoverPlan> | null,
  isPaused = false,
): Promise<NewResult[]> {
  const { cwd, landWhenGreen } = request;
  // As with Land, a program's call agrees to the check, which runs in the sandbox.
  const scripts = plan?.scripts ?? (landWhenGreen ? { ...(await backlog.scriptsOf(cwd)), setUp: null } : null);
  if (scripts) await backlog.agreeTo(cwd, scripts);
  return (await backlog.add(request, isPaused)).map((taskId) => ({ taskId, threadId: null, cwd: null }));
}

/** Starts a task at once that is to land when green. If that fails, its prompt is still with the caller. */
export async function startToLand(
  threads: Threads,
  request: Parameters<typeof handOver>[1],
  plan: Partial<HandoverPlan> | null,
): Promise<NewResult> {
  const [{ taskId = '' } = {}] = await handOver(threads, request, plan, true);
  const { sourceThreadId: _, ...started } = await threads.backlog.start(taskId).catch(async (error: unknown) => {
    await threads.backlog.cancel(taskId).catch(() => {});
    throw error;
  });
  return started;
}

type Listed = Awaited<ReturnType<Threads['tasks']['list']>>[0];
type Waiting = Pick<Listed, 'taskId' | 'title' | 'state' | 'reason' | 'target' | 'behind' | 'files'> &
  Record<'threadId' | 'cwd' | 'branch' | 'port' | 'pull', null> &
  Record<'stand' | 'group', string>;

/** Adds the repository's waiting tasks to those that have started, and says why one of those was not landed. */
export async function withWaiting<T extends Listed>(
  { backlog, views }: Threads,
  cwd: string,
  started: T[],
): Promise<(T | Waiting)[]> {
  const wanted = await backlog.repositoryOf(cwd);
  const { waiting, notes } = await views.backlog.read((_cwd, repository) => repository === wanted);
  const none = {
    threadId: null,
    cwd: null,
    branch: null,
    port: null,
    pull: null,
    behind: 0,
    files: [],
    stand: 'waiting',
  };
  return [
    ...started.map((task) => ({ ...task, reason: task.reason ?? notes[task.threadId]?.held ?? null })),
    ...waiting
      .filter(({ taskId }) => !started.some((task) => task.taskId === taskId))
      .map(({ taskId, title, reason, needsYou, base: target }): Waiting => {
        const state = needsYou ? 'needsYou' : 'waiting';
        return { ...none, taskId, title, state, reason, target, group: state };
      }),
  ];
}
