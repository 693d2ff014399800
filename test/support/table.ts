// Calls the table of commands as the editor, a shell or an agent would.
import * as z from 'zod/mini';
import { callCommand, planCommand } from '../../src/commands/call';
import type { CallerKind, Plan } from '../../src/commands/consent';
import { type CommandName, rowOf } from '../../src/commands/table';
import { Projects, type Threads } from '../../src/threads/threads';

export function callerOf(
  threads: Threads,
  kind: CallerKind = 'program',
  { agrees = (): boolean => true, folders = [] as string[] } = {},
) {
  const asked: Plan[] = [];
  const caller = {
    kind,
    projects: new Projects(folders.map((path) => ({ path, name: path }))),
    describe: (threadId: string) => `“${threads.catalog.title(threadId)}”`,
    describePath: (path: string) => path,
    unsaved: () => [],
    confirm: async (plan: Plan) => asked.push(plan) > 0 && agrees(),
  };
  return {
    asked,
    plan: (name: CommandName, args: object = {}) => planCommand(threads, name, args, caller),
    /** Each result is also held to the output that its row declares. */
    async call(name: CommandName, args: object = {}) {
      const result = await callCommand(threads, name, args, caller);
      (rowOf(name).output ?? z.undefined()).parse(result);
      return result;
    },
  };
}
