// The demo's thread that hands out two tasks with the tools for agents, and reports on them.
import type { ScriptedModel } from '../../support/scriptedModel';
import { TASKS } from './taskScript';

export const HAND_OUT = 'Hand out loyalty points and gift wrapping';
export const TOOLS = { namespace: 'mcp__codex_threads' };

const PARTS = [
  { name: 'Loyalty points', text: TASKS.points },
  { name: 'Gift wrapping', text: TASKS.wrapping },
];

/** Codex puts its own words and quotes round a tool's result. */
const fieldIn = (output: string, field: string) => new RegExp(`"${field}\\\\*":\\\\*"([^"\\\\]*)`).exec(output)?.[1];

export function scriptAgents(model: ScriptedModel) {
  model.on(HAND_OUT, ({ raw, toolOutputs }, reply) => {
    if (!raw.includes(TOOLS.namespace)) return reply.say('Turn on **Agent tools** under the composer, and ask again.');
    const ids = toolOutputs.slice(0, PARTS.length).map((output) => fieldIn(output, 'threadId'));
    if (ids.includes(undefined)) return reply.say(`I could not start a task: ${toolOutputs.at(-1)}`);
    if (ids.length < PARTS.length) return reply.call('new', { ...PARTS[ids.length], worktree: true }, TOOLS);
    const ends = toolOutputs.slice(PARTS.length);
    if (ends.length < PARTS.length) return reply.call('wait', { threadId: ids[ends.length] }, TOOLS);
    const lines = PARTS.map(
      ({ name }, at) => `- **${name}**: ${fieldIn(ends[at], 'reason') ?? fieldIn(ends[at], 'answer')}`,
    );
    return reply.say(`I handed out two tasks, which are on the board.\n\n${lines.join('\n')}`);
  });
}
