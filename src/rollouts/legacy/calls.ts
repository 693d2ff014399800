// Legacy and migrated files record a command only as a tool call and its result. Newer ones add an item when it ends.
import { questionItem } from '../../model/thread/request';
import type { Item, ItemStatus } from '../../model/transcript/item';
import { endedByStop } from '../../model/transcript/outcome';
import { itemIdAt } from '../format/items';
import { awaitedCell, type CallLine, callContent, parseCall, polledSession } from './callLine';
import { type AskedQuestion, parseAnswers, parseQuestions } from './questions';
import { type Result, resultOf, type StoredResult } from './results';
import { reportOf, type ScriptEnd, scriptCalls } from './script';

type Command = Extract<Item, { type: 'command' }>;

interface Script {
  item: Extract<Item, { type: 'tool' }>;
  /** The items that Codex wrote while it ran. Their ids differ from its own. */
  left: Pick<Item, 'id' | 'type'>[];
  /** What it has printed so far. */
  parts: string[];
  /** It has yielded, and `wait` will fetch the rest of what it prints under this id. */
  cell?: string;
}

/** Joins the calls of one turn with their results. Each method returns the items that its line adds or changes. */
export class Calls {
  /** The rows of scripts that had yielded, for which other items now stand. The caller takes them out. */
  readonly withdrawn: string[] = [];
  /** The calls that still wait for a result, or for the end of their command. */
  private readonly open = new Map<string, Item>();
  /** The calls about which no later line can say more. */
  private readonly closed = new Set<string>();
  private readonly sessions = new Map<number, string>();
  /** The id of the command that each `write_stdin` call polls. */
  private readonly polls = new Map<string, string>();
  private readonly scripts = new Map<string, Script>();
  /** The id of the script that each `wait` call waits for, or null if that is not of this turn. */
  private readonly waits = new Map<string, string | null>();
  /** The text of the commands from scripts that gave no exit code, by id. Codex may yet write items for them. */
  private readonly unended = new Map<string, string>();
  private readonly ends = new Map<string, Command>();
  private readonly questions = new Map<string, AskedQuestion[]>();
  private latest: Item | null = null;
  private stopping = false;

  /** Takes an item that Codex wrote itself, which says more than the call that it came from. */
  takeItem(written: Item): Item[] {
    const scripted = written.type === 'command' && !this.open.has(written.id);
    const [id = written.id] = (scripted && [...this.unended].find(([, text]) => text === written.command)) || [];
    this.unended.delete(id);
    this.open.delete(id);
    this.closed.add(id);
    if (written.type === 'command' || written.type === 'edit' || written.id.startsWith('exec-')) {
      for (const { left } of this.scripts.values()) left.push({ id, type: written.type });
    }
    const item = { ...written, id };
    this.latest = item;
    return [this.stopping ? endedByStop(item) : item];
  }

  /** Takes the item of an `exec_command_end` event. Its output can be cut shorter than what the model was given. */
  takeEnd(end: Item): Item[] {
    const call = this.open.get(end.id);
    if (!call) return this.closed.has(end.id) ? [] : this.takeItem(end);
    if (call.type !== 'command' || end.type !== 'command') return [];
    this.ends.set(end.id, end);
    return [this.withEnd(call)];
  }

  /** Takes a call or a result. */
  take(payload: unknown, offset: number): Item[] {
    const line = parseCall(payload);
    if (!line) return [];
    const id = line.call_id ?? line.id ?? itemIdAt(offset);
    if (!line.type.endsWith('_output')) return this.takeCall(id, line);
    const result = resultOf(line.output);
    const script = this.scripts.get(this.waits.get(id) ?? id);
    const items = script ? this.takeReport(script, line.output) : this.takeResult(id, result);
    if (result.instead !== 'stopped') return items;
    this.stopping = true;
    // Codex declines a command that is waiting for approval just before it notes that the call was stopped.
    const { latest } = this;
    const own = latest?.id === id || script?.left.some((each) => each.id === latest?.id);
    return own && latest?.status === 'declined' ? [...items, endedByStop(latest)] : items;
  }

  private takeCall(id: string, line: CallLine): Item[] {
    // A web search's item comes before its call.
    if (!line.call_id && this.closed.has(id)) return [];
    const session = line.name === 'write_stdin' ? polledSession(line.given) : null;
    if (session !== null) {
      // If the command is not of this turn, the turn that started it shows the result.
      const command = this.sessions.get(session);
      if (command) this.polls.set(id, command);
      return [];
    }
    const cell = awaitedCell(line);
    if (cell !== undefined) {
      const script = [...this.scripts.values()].find((each) => each.cell === cell);
      this.waits.set(id, script?.item.id ?? null);
      if (script) return [];
    }
    const questions = line.name === 'request_user_input' ? parseQuestions(line.given) : undefined;
    if (questions) this.questions.set(id, questions);
    const content = questions ? questionItem(questions, null) : callContent(line);
    // Only a call with a call id has a result to wait for.
    const item: Item = { ...content, id, status: line.call_id ? 'running' : 'completed' };
    if (line.type === 'custom_tool_call' && line.name === 'exec' && item.type === 'tool') {
      this.scripts.set(id, { item, left: [], parts: [] });
      return [];
    }
    this.open.set(id, item);
    return [item];
  }

  /** Takes what a script has printed, from its own result or from that of a `wait`. */
  private takeReport(script: Script, stored: StoredResult): Item[] {
    const { state, cell, parts } = reportOf(stored);
    const yielded = script.cell !== undefined;
    // A `wait` that Codex refused says nothing about its script.
    if (yielded && state === null) return [];
    script.parts.push(...parts);
    script.cell = cell;
    const items = state === 'running' ? asScript(script, state) : this.endScript(script, state ?? 'failed');
    if (yielded && !items.some(({ id }) => id === script.item.id)) this.withdrawn.push(script.item.id);
    return items;
  }

  /** A script is shown as the calls that it made, less those that have items. Failing that, it is shown as a script. */
  private endScript(script: Script, state: ScriptEnd): Item[] {
    const { item, left, parts } = script;
    this.scripts.delete(item.id);
    const calls = scriptCalls(item.input, state, parts);
    const lost = calls?.some(
      ({ name, given }) => name === 'write_stdin' && !this.sessions.has(polledSession(given) ?? -1),
    );
    // A script completes even if its commands fail.
    if (!calls || lost) return asScript(script, state === 'completed' ? 'unknown' : state);
    return calls.flatMap(({ name, given, result }, index) => {
      const id = index === 0 ? item.id : `${item.id}-${index}`;
      const line = { type: 'function_call', call_id: id, name, given };
      if (left.some(({ type }) => type === callContent(line).type)) return [];
      const [call] = this.takeCall(id, line);
      if (call?.type === 'command' && result.exitCode === null) this.unended.set(id, call.command);
      return this.takeResult(id, result);
    });
  }

  private takeResult(callId: string, result: Result): Item[] {
    const { output, exitCode, instead } = result;
    const id = this.polls.get(callId) ?? callId;
    if (result.session !== null && id === callId && (this.open.has(id) || this.closed.has(id))) {
      this.sessions.set(result.session, id);
    }
    const call = this.open.get(id);
    // A poll that was refused or stopped says nothing about its command.
    if (!call || (id !== callId && instead)) return [];
    if (call.type === 'command') return [this.commandWith(call, result, id !== callId)];
    this.open.delete(id);
    const questions = this.questions.get(id);
    // A patch takes a moment, so one that was stopped was all but certainly waiting for approval.
    if (instead === 'stopped') return [{ ...call, status: questions || call.type === 'edit' ? 'unanswered' : instead }];
    const status = exitCode ? 'failed' : 'completed';
    const answers = questions && parseAnswers(output);
    if (answers) return [{ ...questionItem(questions, answers), id, status }];
    if (call.type === 'tool') return [{ ...call, output, status: this.waits.has(id) ? 'unknown' : status }];
    const applied = call.type !== 'edit' || output.startsWith('Success') || exitCode === 0;
    return [{ ...call, status: applied ? status : 'failed' }];
  }

  private commandWith(
    call: Command,
    { output, exitCode, durationMs, session, instead }: Result,
    polled: boolean,
  ): Item {
    const goesOn = session !== null || (polled && exitCode === null);
    const ended = exitCode === null ? 'unknown' : exitCode ? 'failed' : 'completed';
    const status = session !== null ? 'running' : (instead ?? ended);
    const total = durationMs === null ? call.durationMs : (call.durationMs ?? 0) + durationMs;
    const item: Command = { ...call, output: call.output + output, exitCode, durationMs: total, status };
    if (goesOn) this.open.set(item.id, item);
    else this.open.delete(item.id);
    if (exitCode !== null) this.closed.add(item.id);
    return this.withEnd(item);
  }

  private withEnd(call: Command): Item {
    const end = this.ends.get(call.id);
    if (!end) return call;
    const item = { ...end, output: end.output.length < call.output.length ? call.output : end.output };
    return this.stopping || call.status === 'stopped' ? endedByStop(item) : item;
  }
}

/** The script's own row, unless Codex's items stand for it. A legacy rollout has items for its edits, but none for its commands. */
function asScript({ item, left, parts }: Script, status: ItemStatus): Item[] {
  const runs = /\b(exec_command|shell_command|write_stdin)\b/.test(item.input);
  return left.some(({ type }) => type !== 'edit' || !runs) ? [] : [{ ...item, output: parts.join('\n'), status }];
}
