// The soak's waiting tasks: each is handed over from any window, and most come after the one before.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { newRepository } from '../support/repository';
import type { ScratchCodex } from '../support/scratchCodex';
import type { windowProcess } from './windowProcess';

type Window = ReturnType<typeof windowProcess>;

export function soakWaiting(scratch: ScratchCodex, windows: Window[]) {
  const { root } = newRepository(path.join(scratch.root, 'backlog'), { file: '' });
  const violations: string[] = [];
  /** By prompt. One has no id if its window was killed before it answered. */
  const handed = new Map<string, { after?: string; id?: string }>();
  const threads = new Map<string, string>();
  const answered = new Set<string>();

  return {
    async add(text: string, pick: number) {
      const [after, { id = undefined } = {}] = (pick % 3 && [...handed].findLast(([, each]) => each.id)) || [];
      handed.set(text, { after });
      const [taskId] = await windows[pick % windows.length].call('handOver', root, text, id ? [id] : []);
      handed.set(text, { after, id: taskId });
    },

    /** Is told of each request, by its thread's first prompt, and returns what to call when the model has answered it. */
    hear(threadId: string, text: string) {
      const { after } = handed.get(text) ?? {};
      if (after && !answered.has(after)) violations.push(`${text} started before ${after} had finished`);
      if (handed.has(text) && (threads.get(text) ?? threadId) !== threadId) violations.push(`${text} started twice`);
      threads.set(text, threadId);
      return () => answered.add(text);
    },

    /** `drain` finishes a thread that a kill has cut off, as its user would. */
    async finish(drain: (threadId: string) => Promise<unknown>) {
      const [window] = windows;
      const drained = new Set<string>();
      const left = () => [...handed].flatMap(([text, { id }]) => (id && !threads.has(text) ? text : []));
      for (const deadline = Date.now() + 240_000; left().length > 0 && Date.now() < deadline; await sleep(300)) {
        await window.call('resumeTasks', root);
        for (const { threadId, sourceRoot } of await window.call('tasks')) {
          const last = sourceRoot === root && !drained.has(threadId) && (await window.call('turns', threadId)).at(-1);
          if (last && !['running', 'completed'].includes(last.status))
            await drain(threadId).then(() => drained.add(threadId));
        }
      }
      const ids = (await window.call('tasks')).map(({ id }) => id);
      if (new Set(ids).size < ids.length) violations.push('A waiting task has two worktrees');
      return {
        violations: [...violations, ...left().map((text) => `${text} never started`)],
        count: handed.size,
        threads,
      };
    },
  };
}
