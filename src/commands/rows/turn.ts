// Stopping turns, answering them, and the turns that are not started by a message.
import * as z from 'zod/mini';
import { messageOf } from '../../base/log';
import { plural } from '../../base/words/plural';
import { canStop } from '../../model/board/stand';
import type { UserRequest } from '../../model/thread/request';
import type { Threads } from '../../threads/threads';
import { answerPlan } from '../answerPlan';
import { flag, text, threadId } from '../fields';
import { row } from '../row';

/** A window that has just opened has yet to hear what a running thread is waiting for. */
async function requestsOf({ actions, messages }: Threads, id: string): Promise<UserRequest[]> {
  if (actions.requests(id).length === 0) await messages.status(id);
  return actions.requests(id);
}

export const TURN = {
  stop: row({
    title: 'Stop Turn',
    palette: 'unarchived',
    icon: 'debug-stop',
    inPages: true,
    summary:
      "Resolves when the turn, and each sub-agent's, is seen to end. It pauses a goal, and cancels a set-up, a check or a landing.",
    effect: 'acts',
    input: { threadId },
    output: z.object({ wasRunning: z.boolean() }),
    async run({ actions, catalog }, { threadId }) {
      const wasRunning = canStop(catalog.state(threadId));
      await actions.stop(threadId);
      return { wasRunning };
    },
  }),
  stopAll: row({
    title: 'Stop All',
    icon: 'stop-circle',
    summary:
      'Stops every thread that is at work, and returns their ids. It pauses the waiting tasks too. It asks first only when run by hand.',
    effect: 'acts',
    asks: 'user',
    input: {},
    output: z.array(z.string()),
    async plan({ actions, backlog }, _args, { describe }) {
      const [ids, waiting] = [await actions.atWork(), backlog.active];
      const paused = waiting > 0 ? `${plural(waiting, 'task')} that would start or land unasked will be paused.` : '';
      if (ids.length === 0) return paused ? { question: 'Stop all?', detail: paused, button: 'Stop All', ids } : null;
      const detail =
        `${ids.map(describe).join('\n')}\n\nTheir queues are kept, and Resume at Reset is turned off. Whatever their commands, scripts and hooks have left running is ended. ${paused}`.trim();
      return { question: `Stop ${plural(ids.length, 'thread')}?`, detail, button: 'Stop All', ids };
    },
    async run({ actions, backlog, files }, _args, _caller, plan) {
      // A full disk must not keep the turns from being stopped.
      const pausing = backlog.pause();
      const begun = await pausing.catch(() => []);
      // The backlog can have started or queued tasks while the question was open.
      const isOurs = (id: string): boolean => !plan || backlog.find(files.taskOf(id)?.id ?? '') !== null;
      const ids = [...new Set([...(plan?.ids ?? []), ...(await actions.atWork()).filter(isOurs), ...begun])];
      await actions.stopAll(ids);
      await pausing;
      return ids;
    },
  }),
  retry: row({
    title: 'Retry Failed Turn',
    icon: 'refresh',
    palette: 'failed',
    inPages: true,
    summary: 'Runs the failed turn again, and then the queue.',
    effect: 'acts',
    input: { threadId },
    run: ({ queues }, args) => queues.retry(args.threadId),
    done: 'Retrying',
  }),
  continue: row({
    title: 'Continue Interrupted Turn',
    icon: 'debug-continue',
    palette: 'cutOff',
    inPages: true,
    summary: 'Asks Codex to finish a turn that was cut off, and then runs the queue.',
    effect: 'acts',
    input: { threadId },
    run: ({ messages }, args) => messages.continueTurn(args.threadId),
    done: 'Continuing',
  }),
  continueAll: row({
    title: 'Continue All Interrupted Turns',
    summary: "Continues each of this workspace's turns that was cut off, and returns the ids of their threads.",
    effect: 'acts',
    input: {},
    output: z.array(z.string()),
    async run({ messages }, _args, { describe }) {
      const ids = await messages.cutOffHere();
      const faults: string[] = [];
      const note = (id: string) => (error: unknown) => faults.push(`${describe(id)}: ${messageOf(error)}`);
      await Promise.all(ids.map((id) => messages.continueTurn(id).catch(note(id))));
      if (faults.length > 0) throw new Error(`Not every thread was continued. ${faults.join(' ')}`);
      return ids;
    },
  }),
  dismissInterruption: row({
    title: 'Dismiss Interruption',
    palette: 'cutOff',
    inPages: true,
    summary: 'Leaves a turn that was cut off as it is.',
    effect: 'acts',
    input: { threadId },
    run: ({ messages }, args) => messages.dismissCutOff(args.threadId),
    done: 'Dismissed the interruption of',
  }),
  requests: row({
    summary:
      "Lists the pending approvals and questions, each with its `choices` or `questions`. A sub-agent's has `from`.",
    effect: 'reads',
    input: { threadId },
    output: z.array(z.object({ id: z.string(), type: z.string() })),
    run: (threads, args) => requestsOf(threads, args.threadId),
  }),
  answer: row({
    inPages: true,
    summary:
      "Answers an approval with a `choice`, or questions with `answers` by their ids. A form's answers are strings, and several choices are a JSON array or stand between commas.",
    effect: 'needsConsent',
    input: { threadId, requestId: z.string(), choice: text, answers: z.optional(z.record(z.string(), z.string())) },
    plan: async (threads, args, { describe }) =>
      answerPlan(describe(args.threadId), await requestsOf(threads, args.threadId), args),
    async run(threads, { threadId, requestId, choice = '', answers }) {
      await requestsOf(threads, threadId);
      threads.actions.answer(threadId, requestId, answers ? { answers } : { choice });
    },
  }),
  compact: row({
    title: 'Compact Thread',
    palette: 'idle',
    inPages: true,
    summary: 'Has Codex shorten the history that the model sees.',
    effect: 'acts',
    input: { threadId },
    run: ({ actions }, args) => actions.compact(args.threadId),
    done: 'Compacting',
  }),
  goal: row({
    title: 'Set or Change Goal…',
    palette: 'unarchived',
    inPages: true,
    summary: 'Sets, pauses, resumes or clears the goal. With none of the three fields, it only reads.',
    effect: 'acts',
    input: { threadId, objective: text, paused: flag, clear: flag },
    output: z.nullable(z.object({ objective: z.string(), status: z.string() })),
    run: ({ actions }, { threadId, ...change }) => actions.goal(threadId, change),
  }),
  review: row({
    title: 'Ask Codex to Review…',
    palette: 'idle',
    inPages: true,
    summary:
      'Has Codex review the uncommitted changes, or whichever of the three is given. It resolves when the review has started.',
    effect: 'acts',
    input: { threadId, base: text, commit: text, instructions: text },
    run: ({ actions }, { threadId, ...target }) => actions.codexReview(threadId, target),
  }),
  ask: row({
    title: 'Ask a Side Question…',
    palette: 'unarchived',
    inPages: true,
    summary: 'Answers a question about the thread, and leaves its turn and its history as they are.',
    effect: 'acts',
    input: { threadId, text: z.string() },
    output: z.object({ answer: z.string() }),
    run: async ({ actions }, args) => ({ answer: await actions.ask(args.threadId, args.text) }),
  }),
};
