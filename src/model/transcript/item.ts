import { isAgentMessage } from '../messages/agentMessage';
import type { DropNews } from '../messages/dropNote';

/**
 * `unanswered`: its turn ended while it waited for the user. `stopped`: it was ended from outside, as by Stop.
 * `cutShort`: Codex never completed it, as after a steer, a retry, Stop or a crash.
 * `unknown`: it ran, but nothing records how it ended, as when a script prints only a command's output.
 */
export type ItemStatus =
  'running' | 'completed' | 'failed' | 'declined' | 'unanswered' | 'stopped' | 'cutShort' | 'unknown';

export interface FileChange {
  path: string;
  kind: 'add' | 'delete' | 'update';
  movedTo: string | null;
  /** The whole file for `add` and `delete`; hunks, with or without line numbers, for `update`. */
  diff: string;
}

export interface PlanStep {
  text: string;
  status: 'pending' | 'inProgress' | 'completed';
}

/** A question that the model asks without waiting. It expects an ordinary user message back. */
export interface OpenQuestion {
  title: string;
  options: string[];
}

export type ItemContent =
  | {
      type: 'user';
      text: string;
      clientId: string | null;
      /** A file path for each attached image, or null for one stored inline. */
      images: (string | null)[];
      /** What the note that went with it told of dropped changes. */
      drops?: DropNews[];
    }
  | { type: 'agent'; text: string; questions: OpenQuestion[] }
  | { type: 'reasoning'; text: string }
  | { type: 'command'; command: string; output: string; exitCode: number | null; durationMs: number | null }
  | { type: 'edit'; changes: FileChange[] }
  | { type: 'plan'; text: string; steps: PlanStep[] }
  /** `images` are its results, given as a prompt's are. */
  | { type: 'tool'; name: string; input: string; output: string; images?: (string | null)[] }
  /** What a hook, the automatic reviewer or Codex itself has said. `blocksPrompt`: it kept a message from the model. */
  | { type: 'notice'; text: string; blocksPrompt?: true }
  | { type: 'compaction' }
  | { type: 'retry'; text: string }
  | { type: 'unknown'; name: string; text: string };

export type Item = ItemContent & {
  /** Unique within its turn. */
  id: string;
  status: ItemStatus;
  /** Some of its text was left out for size; the rollout has the whole. */
  truncated?: true;
};

/** Plan mode's result, and not the checklist that the model keeps as it works. */
export function isProposedPlan(item: Item): boolean {
  return item.type === 'plan' && item.steps.length === 0 && item.status === 'completed';
}

/** It can change files without saying which, as an edit does. */
export function mayWriteAnything({ type }: Item): boolean {
  return type === 'command' || type === 'tool' || type === 'unknown';
}

/** Characters of command or tool output kept in a transcript. */
export const OUTPUT_LIMIT = 32_000;

/** Keeps the end of an oversized output, where the result of a command usually is. */
export function boundOutput(item: Item): Item {
  if (item.type === 'unknown' && item.text.length > OUTPUT_LIMIT) {
    return { ...item, text: item.text.slice(0, OUTPUT_LIMIT), truncated: true };
  }
  if ((item.type !== 'command' && item.type !== 'tool') || item.output.length <= OUTPUT_LIMIT) return item;
  return { ...item, output: item.output.slice(-OUTPUT_LIMIT), truncated: true };
}

/** The item as plain text, for the `read` command and search. */
export function itemText(item: Item): string {
  switch (item.type) {
    case 'command':
      return `${item.command}\n${item.output}`;
    case 'edit':
      return item.changes.map((change) => `${change.path}\n${change.diff}`).join('\n');
    case 'plan':
      return [item.text, ...item.steps.map((step) => step.text)].join('\n').trim();
    case 'tool':
      return [item.name, item.input, item.output].join('\n');
    case 'compaction':
      return '';
    default:
      return item.text;
  }
}

/** Undefined, which JSON leaves out, for any item but an agent's message. */
export const byAgent = (item: Item): true | undefined =>
  (item.type === 'user' && isAgentMessage(item.clientId)) || undefined;
