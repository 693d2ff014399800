import { expect, test } from 'vitest';
import { parseEvent } from '../../src/codex/exec/events';

const parseItem = (item: object) => parseEvent(JSON.stringify({ type: 'item.completed', item: { id: 'i', ...item } }));

test.each([
  [
    { type: 'reasoning', text: 'hm' },
    { type: 'reasoning', text: 'hm' },
  ],
  [
    {
      type: 'command_execution',
      command: "/bin/bash -c 'exit 3'",
      aggregated_output: '',
      exit_code: 3,
      status: 'failed',
    },
    { type: 'command', command: 'exit 3', exitCode: 3, status: 'failed' },
  ],
  [
    { type: 'todo_list', items: [{ text: 'a', completed: true }] },
    { type: 'plan', steps: [{ text: 'a', status: 'completed' }] },
  ],
  [
    { type: 'mcp_tool_call', server: 's', tool: 't', arguments: {}, result: null, error: { message: 'no' } },
    { type: 'tool', name: 's.t', output: expect.stringContaining('no') },
  ],
  [
    { type: 'web_search', query: 'q' },
    { type: 'tool', input: 'q' },
  ],
  [
    { type: 'hologram', colour: 'red' },
    { type: 'unknown', name: 'hologram', text: expect.stringContaining('red') },
  ],
])('an exec item of type $type is shown in the transcript', (wire, item) => {
  expect(parseItem(wire).event).toMatchObject({ type: 'item', item });
});

test('a warning is logged and kept out of the transcript', () => {
  expect(parseItem({ type: 'error', message: 'Odd.' })).toEqual({ summary: 'item.completed error Odd.', event: null });
});

test.each(['', 'hello', '{"type":', 'null', '{"type":"item.started","item":7}'])('the line %j is ignored', (line) => {
  expect(parseEvent(line)).toEqual({ summary: expect.stringContaining('Ignored'), event: null });
});
