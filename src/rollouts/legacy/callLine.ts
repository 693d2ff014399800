// A tool call or its result as the model saw it: one `response_item` line.
import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { parseJson } from '../../base/json';
import { joinText, tool } from '../../model/transcript/codexItem';
import type { ItemContent, PlanStep } from '../../model/transcript/item';
import { scriptOf } from '../format/shellCommand';
import { parsePatch } from './patch';
import { storedResult } from './results';

const text = z.nullish(z.string());
const argv = z.array(z.string());

const line = compiled(
  z.object({
    type: z.string(),
    id: text,
    call_id: text,
    name: text,
    arguments: z.optional(z.unknown()),
    input: text,
    action: z.nullish(z.object({ command: z.optional(argv), query: text, url: text })),
    output: storedResult,
    tools: z.nullish(z.array(z.object({ name: text, tools: z.nullish(z.array(z.object({ name: text }))) }))),
    author: text,
    content: z.nullish(z.array(z.object({ text }))),
  }),
);

/** `given` is what the model passed to the tool: its parsed arguments, or the text that a freeform tool takes. */
export type CallLine = z.infer<typeof line> & { given: unknown };

const shellArguments = z.object({
  command: z.optional(z.union([z.string(), argv])),
  cmd: z.optional(z.union([z.string(), argv])),
});
const patchArguments = z.object({ input: z.string() });
const stdinArguments = z.object({ session_id: z.number() });
const waitArguments = z.object({ cell_id: z.union([z.string(), z.number()]) });
const planArguments = z.object({
  explanation: text,
  plan: z.array(z.object({ step: z.string(), status: z.string() })),
});

const SHELL_TOOLS = ['shell', 'container.exec', 'shell_command', 'exec_command'];

export function parseCall(payload: unknown): CallLine | undefined {
  const call = line.safeParse(payload).data;
  const given = call?.input ?? (typeof call?.arguments === 'string' ? parseJson(call.arguments) : call?.arguments);
  // The result of a tool search is the tools that it found, some of them in namespaces.
  const found = call?.tools?.flatMap((each) => each.tools ?? each).map(({ name }) => name);
  return call && { ...call, given, output: call.output ?? found?.join('\n') };
}

/** The session that these arguments of `write_stdin` name. */
export function polledSession(given: unknown): number | null {
  return stdinArguments.safeParse(given).data?.session_id ?? null;
}

/** The cell of the script that a call of `wait` waits for. */
export function awaitedCell({ name, given }: CallLine): string | undefined {
  return name === 'wait' ? waitArguments.safeParse(given).data?.cell_id.toString() : undefined;
}

/** What a call shows before it has a result. */
export function callContent(call: CallLine): ItemContent {
  const { given } = call;
  const name = call.name ?? call.type.replace(/_call$/, '').replaceAll('_', ' ');
  if (call.type === 'agent_message') return tool(`message from ${call.author}`, '', joinText(call.content ?? [], ''));
  if (name === 'apply_patch') {
    const patch = typeof given === 'string' ? given : patchArguments.safeParse(given).data?.input;
    return { type: 'edit', changes: parsePatch(patch ?? '') };
  }
  const shell = SHELL_TOOLS.includes(name) ? shellArguments.safeParse(given).data : undefined;
  const command = shell?.cmd ?? shell?.command ?? call.action?.command;
  if (command !== undefined) return commandContent(command);
  const plan = name === 'update_plan' ? planArguments.safeParse(given).data : undefined;
  if (plan) return { type: 'plan', text: plan.explanation ?? '', steps: plan.plan.map(planStep) };
  return tool(name, call.action?.query ?? call.action?.url ?? given);
}

/** Before it had a tool of its own, `apply_patch` was a shell command. Unknown models still use it so. */
function commandContent(command: string | string[]): ItemContent {
  const script = typeof command === 'string' ? command : scriptOf(command);
  const changes = /^apply_patch\b/.test(script) ? parsePatch([command].flat().at(-1) ?? '') : [];
  if (changes.length > 0) return { type: 'edit', changes };
  return { type: 'command', command: script, output: '', exitCode: null, durationMs: null };
}

function planStep({ step, status }: { step: string; status: string }): PlanStep {
  return { text: step, status: status === 'in_progress' ? 'inProgress' : status === 'completed' ? status : 'pending' };
}
