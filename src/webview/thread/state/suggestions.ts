// What the composer offers for `/`, `@` and `$`. Only a row that is in view and active is ever acted on.
import { computed, effect, signal } from '@preact/signals';
import { type SlashCommand, slashCommands } from '../../../model/messages/slashCommand';
import { isNew } from '../../../model/thread/newThread';
import { mentionOf, type Skill } from '../../../model/thread/skill';
import { host } from '../../protocol/host';
import { draft, typeDraft } from './draft';
import { shown } from './shown';

export interface Suggestion {
  label: string;
  icon?: string;
  detail?: string;
  /** What takes the place of the word that is being typed. */
  completion: string;
  command?: SlashCommand;
}

/** The `@` or `$` word before the caret. */
const word = signal<string | null>(null);
const files = signal<string[]>([]);
const skills = signal<Skill[]>([]);
/** The user has closed the list of commands, so the draft is a message for as long as it starts with a slash. */
const isMessage = signal(false);
const moved = signal<number | null>(null);

effect(() => {
  if (!draft.value.startsWith('/')) isMessage.value = false;
});

const commands = computed(() => (isMessage.value ? [] : slashCommands(draft.value)));
const NOTHING = { title: '', rows: [] };

export const suggestions = computed((): { title: string; rows: Suggestion[] } => {
  const typed = word.value;
  if (typed?.startsWith('@') && files.value.length > 0) {
    const quoted = (path: string): string => (/\s/.test(path) ? `"${path}"` : path);
    return { title: 'Files', rows: files.value.map((label) => ({ label, icon: 'file', completion: quoted(label) })) };
  }
  const named = typed?.startsWith('$') ? skills.value.filter(({ name }) => name.startsWith(typed.slice(1))) : [];
  if (named.length > 0) {
    const rows = named.map((skill) => {
      const { name, description, path } = skill;
      const hasTwin = named.some((other) => other !== skill && other.name === name);
      const detail = hasTwin ? `${path}: ${description}` : description;
      return { label: `$${name}`, detail, completion: mentionOf(skill, skills.value) };
    });
    return { title: 'Skills', rows };
  }
  return commands.value.length > 0 ? { title: 'Commands', rows: commands.value.map(rowOf) } : NOTHING;
});

function rowOf(command: SlashCommand): Suggestion {
  const { name, about, early, text } = command;
  const detail =
    isNew(shown.threadId.value) && !early
      ? `${about}, once the thread has started`
      : text
        ? `${about}. Escape makes it a message.`
        : about;
  return { label: `/${name}`, detail, completion: `/${name}`, command };
}

/** A `$` by itself may be just a dollar, so no skill is active until one is moved to. */
export const activeRow = computed(() => moved.value ?? (word.value === '$' ? -1 : 0));

/** The command that Enter would run in place of sending the draft. */
export const activeCommand = computed(() => suggestions.value.rows[activeRow.value]?.command ?? commands.value[0]);

/** Call it whenever the text has changed. */
export function trackWord(box: HTMLTextAreaElement): void {
  const before = box.value.slice(Math.max(0, box.selectionStart - 200), box.selectionStart);
  const typed = /(?:^|\s)([@$]\S*)$/.exec(before)?.[1] ?? null;
  const last = word.value;
  word.value = typed;
  moved.value = null;
  if (!typed?.startsWith('@')) files.value = [];
  else if (typed !== last) host.postMessage({ type: 'findFiles', query: typed.slice(1) });
  if (typed?.startsWith('$') && !last?.startsWith('$')) host.postMessage({ type: 'findSkills' });
}

export function offerFiles(query: string, paths: string[]): void {
  if (word.value !== `@${query}`) return;
  files.value = paths;
  moved.value = null;
}

export function offerSkills(found: Skill[]): void {
  skills.value = found;
}

export function forgetWord(): void {
  word.value = null;
  moved.value = null;
}

export function dismissCommands(): void {
  isMessage.value = draft.value.startsWith('/');
}

export function complete(box: HTMLTextAreaElement, { completion, command }: Suggestion): void {
  const end = command ? box.value.length : box.selectionStart;
  const start = command ? 0 : box.value.lastIndexOf(word.value ?? '', end);
  box.setRangeText(`${completion} `, start, command ? end : start + (word.value?.length ?? 0), 'end');
  typeDraft(box.value);
  forgetWord();
}

/** True when the key was the list's. Enter on a command is left to the composer, which runs it. */
export function suggestionKey(box: HTMLTextAreaElement, key: string): boolean {
  const { rows } = suggestions.value;
  const active = activeRow.value;
  const row = rows[key === 'Tab' ? Math.max(active, 0) : active];
  const step = key === 'ArrowDown' ? 1 : key === 'ArrowUp' ? -1 : 0;
  if (rows.length === 0) return false;
  if (key === 'Escape') (rows[0]?.command ? dismissCommands : forgetWord)();
  else if (row?.command && (key === 'Enter' || /\s/.test(box.value))) return false;
  else if (row && (key === 'Enter' || key === 'Tab')) complete(box, row);
  else if (step !== 0) moved.value = ((active < 0 && step < 0 ? 0 : active) + step + rows.length) % rows.length;
  else {
    if (/^(Arrow|Home|End|Page)/.test(key)) forgetWord();
    return false;
  }
  return true;
}
