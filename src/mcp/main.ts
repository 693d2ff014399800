// `codex-threads mcp`: one more window, whose caller is a model.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import path from 'node:path';
import * as z from 'zod/mini';
import { messageOf } from '../base/log';
import { AGENT_COMMANDS, type AgentCommand, agentInput, callAsAgent } from '../commands/agentCall';
import { rowOf } from '../commands/table';
import { type Host, openWindow, type Window } from '../commands/window';
import { STATUS_PATIENCE_MS } from '../threads/threads';
import { DESCRIPTIONS, INSTRUCTIONS } from './descriptions';
import type { serveTools, Tool } from './stdio';

/** Codex adds this to each call. The model has no say in it. */
const Meta = z.object({
  threadId: z.string(),
  'x-codex-turn-metadata': z.catch(z.optional(z.object({ sandbox_mode: z.optional(z.string()) })), undefined),
});

/** Serves MCP on stdio, and resolves when the client has gone. */
export async function serve(host: Host): Promise<void> {
  const folder = process.cwd();
  const calls = new Set<Promise<unknown>>();
  // Codex starts the server whenever it loads the thread, and most turns call no tool.
  let opening: Promise<Window> | undefined;
  let hasActed = false;

  async function run(name: AgentCommand, argument: unknown, meta: unknown, signal: AbortSignal): Promise<unknown> {
    opening ??= openWindow(folder, host);
    const { threads, caller } = await opening;
    const said = Meta.safeParse(meta).data;
    const claim = { threadId: said?.threadId, access: said?.['x-codex-turn-metadata']?.sandbox_mode, folder };
    hasActed ||= rowOf(name).effect !== 'reads';
    threads.wake();
    await threads.stands.list(STATUS_PATIENCE_MS);
    signal.throwIfAborted();
    return callAsAgent(threads, name, argument, claim, { ...caller, signal });
  }

  const tools = AGENT_COMMANDS.map(
    (name): Tool => ({
      name,
      description: DESCRIPTIONS[name],
      input: z.toJSONSchema(z.strictObject(agentInput(name)), { io: 'input' }),
      onlyReads: rowOf(name).effect === 'reads',
      call(argument, meta, signal) {
        const answer = run(name, argument, meta, signal).then(
          (result) => ({ text: JSON.stringify(result), isError: false }),
          (error: unknown) => ({ text: messageOf(error), isError: true }),
        );
        if (rowOf(name).effect !== 'reads' && name !== 'check') calls.add(answer);
        return answer.finally(() => calls.delete(answer));
      },
    }),
  );
  const sdk: { serveTools: typeof serveTools } = createRequire(path.join(host.programs, 'cli.js'))('./mcp.js');
  await Promise.race([sdk.serveTools(host.version, INSTRUCTIONS, tools), once(process, 'SIGTERM')]);
  // A start or a message that is under way is finished, so that none is left half made.
  await Promise.all(calls);
  await (await opening)?.close(hasActed);
}
