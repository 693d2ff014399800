import type { FileChange, ItemContent } from '../transcript/item';
import type { Field, Question } from './form';

export type { Question };

/** One answer that Codex offers for an approval. */
export interface Choice {
  id: string;
  label: string;
  allows: boolean;
}

/** Something that Codex will not go on without. `from` is set where a thread shows the request of its sub-agent. */
export type UserRequest = { id: string; from?: { id: string; title: string } } & (OwnRequest | McpRequest);

/** An MCP server can ask outside any turn. */
type McpRequest = { turnId: string | null; server: string; reason: string; choices: Choice[] } & (
  | { type: 'tool'; tool: string | null; input: string }
  | { type: 'form'; questions: Field[] }
  | { type: 'link'; url: string }
);

type OwnRequest = { turnId: string } & (
  | {
      type: 'command';
      itemId: string;
      command: string;
      cwd: string | null;
      reason: string | null;
      /** Access that approving grants besides running the command, a sentence each. */
      grants: string[];
      choices: Choice[];
    }
  | { type: 'edit'; itemId: string; changes: FileChange[]; reason: string | null; grants: string[]; choices: Choice[] }
  | { type: 'permissions'; reason: string | null; grants: string[]; choices: Choice[] }
  | { type: 'questions'; questions: Question[] }
);

/** A choice's id for an approval; the text for each question's id otherwise. */
export type Answer = { choice: string } | { answers: Record<string, string> };

/** Codex makes no item of a question, so this is what a transcript shows of one. `answers` is null until there are any. */
export function questionItem(
  questions: Omit<Question, 'options'>[],
  answers: Record<string, string | undefined> | null,
): ItemContent {
  return {
    type: 'tool',
    name: `${answers ? 'Answered' : 'Asked'}: ${questions.map(({ header }) => header).join(', ')}`,
    input: questions.map(({ text }) => text).join('\n'),
    output: answers ? questions.map(({ id, secret }) => (secret ? '(hidden)' : answers[id])).join('\n') : '',
  };
}
