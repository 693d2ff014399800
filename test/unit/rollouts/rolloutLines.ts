// Rollout lines for the cases that the corpus lacks, with their keys in the order that Codex writes them.

export const START = Date.UTC(2026, 0, 1);

/** A UUIDv7 of `serial` seconds after START. */
export function uuid(serial: number) {
  const clock = (START + serial * 1000).toString(16).padStart(12, '0');
  return `${clock.slice(0, 8)}-${clock.slice(8)}-7000-8000-000000000000`;
}

export const fileOf = (id: string, folder = 'sessions/2026/01/01') =>
  `${folder}/rollout-2026-01-01T00-00-00-${id}.jsonl`;

export const line = (type: string, payload: object, at = START) =>
  `${JSON.stringify({ timestamp: new Date(at).toISOString(), type, payload })}\n`;

export const event = (type: string, fields: object = {}, at = START) => line('event_msg', { type, ...fields }, at);

export function header(id: string, fields: object = {}) {
  const timestamp = new Date(Number.parseInt(id.replace('-', '').slice(0, 12), 16)).toISOString();
  const usual = { cwd: '/shop', originator: 'codex_cli_rs', cli_version: '0.177.3', source: 'cli' };
  return line('session_meta', { id, timestamp, ...usual, ...fields });
}

export const forkHeader = (id: string, source: string, size: number) =>
  header(id, { forked_from_id: source, history_base: { thread_id: source, end_byte_offset: size } });

export const started = (turnId: string, at = START) => event('task_started', { turn_id: turnId }, at);
export const completed = (turnId: string, fields: object = {}, at = START) =>
  event('task_complete', { turn_id: turnId, ...fields }, at);
export const item = (turnId: string, fields: object, at = START) =>
  event('item_completed', { thread_id: uuid(0), turn_id: turnId, item: fields }, at);

let serial = 0;
export const prompt = (turnId: string, text: string, fields: object = {}) =>
  item(turnId, { type: 'UserMessage', id: `user-${++serial}`, content: [{ type: 'text', text }], ...fields });
export const answer = (turnId: string, text: string) =>
  item(turnId, { type: 'AgentMessage', id: `agent-${++serial}`, content: [{ type: 'Text', text }] });
export const command = (turnId: string, id: string, output: string) =>
  item(turnId, {
    type: 'CommandExecution',
    id,
    command: ['/bin/bash', '-lc', 'make'],
    aggregated_output: output,
    exit_code: 0,
  });

export const call = (callId: string, name: string, given: object) =>
  line('response_item', { type: 'function_call', name, arguments: JSON.stringify(given), call_id: callId });
export const result = (callId: string, output: string) =>
  line('response_item', { type: 'function_call_output', call_id: callId, output });

/** A finished paginated turn. */
export const turn = (turnId: string, text: string, ...more: string[]) =>
  started(turnId) + prompt(turnId, text) + more.join('') + completed(turnId);

/** Turns "turn-1" to "turn-N", whose prompts are "Prompt 1" to "Prompt N". */
export const turns = (count: number) =>
  Array.from({ length: count }, (_, index) => turn(`turn-${index + 1}`, `Prompt ${index + 1}`)).join('');

/** A finished turn as 0.118 to 0.149 write it. */
export const legacyTurn = (turnId: string, message: string, ...more: string[]) =>
  started(turnId) + event('user_message', { message }) + more.join('') + completed(turnId);

/** A turn as versions up to 0.98 write it. */
export const unmarkedTurn = (message: string, reply = 'Done.') =>
  event('user_message', { message }) +
  line('turn_context', { cwd: '/shop' }) +
  event('agent_message', { message: reply });

export const naming = (id: string, name: string) => `${JSON.stringify({ id, thread_name: name })}\n`;
