// A row's fields as flags. They follow from its schema, so a new row needs no code here.
import { InvalidArgumentError, Option } from 'commander';
import type * as z from 'zod/mini';
import { reference } from '../commands/fields';
import type { Shape } from '../commands/row';

type Schema = z.core.$ZodType;
type Definition = z.core.$ZodTypes['_zod']['def'];
type Reader = (typed: string, before: unknown) => unknown;

export const kebab = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
export const flagOf = (field: string): string => `--${kebab(field)}`;

/** What a value may be, without the wrappers that say whether there has to be one. */
function formsOf(schema: Schema): Definition[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'union') return def.options.flatMap(formsOf);
  if (def.type === 'pipe') return formsOf(def.in);
  return 'innerType' in def ? formsOf(def.innerType) : [def];
}

export const isRequired = (schema: Schema): boolean => schema._zod.optin !== 'optional';
export const isList = (schema: Schema): boolean => formsOf(schema).some(({ type }) => type === 'array');

export function publicFields(shape: Shape): [string, Schema][] {
  return Object.entries(shape).filter(([, schema]) => !reference.get(schema)?.hidden);
}

function refuse(reason: string): never {
  throw new InvalidArgumentError(reason);
}

function json(typed: string): unknown {
  try {
    return JSON.parse(typed);
  } catch {
    return refuse('It must be JSON.');
  }
}

function number(typed: string): number {
  return typed.trim() !== '' && Number.isFinite(Number(typed)) ? Number(typed) : refuse('It must be a number.');
}

function pairs(typed: string, before: unknown): unknown {
  if (typed.trimStart().startsWith('{')) return Object.assign({}, before, json(typed));
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(typed) ?? refuse('It must be KEY=VALUE, or a JSON object.');
  return Object.assign({}, before, { [String(key)]: value });
}

interface Form {
  value: string;
  read: Reader;
  choices?: string[];
  repeats?: true;
}

function formOf(def: Definition | undefined): Form {
  switch (def?.type) {
    case 'string':
    case 'unknown':
      return { value: 'text', read: (typed) => typed };
    case 'number':
      return { value: 'number', read: number };
    case 'enum':
    case 'literal': {
      const values = def.type === 'enum' ? Object.values(def.entries) : def.values;
      const choices = values.map(String);
      const read = (typed: string): unknown =>
        values.find((value) => String(value).toLowerCase() === typed.trim().toLowerCase()) ??
        refuse(`It must be one of ${choices.join(', ')}.`);
      return { value: 'choice', read, choices };
    }
    case 'record':
      return { value: 'key=value', read: pairs, repeats: true };
    case 'array': {
      const each = formOf(formsOf(def.element)[0]);
      const read: Reader = (typed, before) => [Array.isArray(before) ? before : [], each.read(typed, undefined)].flat();
      return { ...each, read, repeats: true };
    }
    default:
      return { value: 'json', read: json };
  }
}

/** `about` says what the field is for, where that is known. */
export function optionsOf(field: string, schema: Schema, about = ''): Option[] {
  const forms = formsOf(schema);
  const valued = forms.find(({ type }) => type !== 'boolean');
  if (!valued) return [new Option(flagOf(field), about), new Option(`--no-${kebab(field)}`).hideHelp()];
  const { value, read, choices, repeats } = formOf(valued);
  const placeholder = forms.some(({ type }) => type === 'boolean') ? `[${value}]` : `<${value}>`;
  const option = new Option(`${flagOf(field)} ${placeholder}`, `${about}${repeats ? ' (can be repeated)' : ''}`.trim());
  option.argChoices = choices;
  return [
    option.argParser((typed, before: unknown) =>
      repeats || before === undefined ? read(typed, before) : refuse('The flag was given twice.'),
    ),
  ];
}

/** The table's words name fields in quotes or backticks, and here they are flags. */
export function inFlags(text: string, shape: Shape): string {
  return text
    .replace(/^codexThreads\.\w+ cannot use its argument: /, '')
    .replace(/(["`])(\w+)\1(: true)?/g, (all, _mark, name: string) =>
      Object.hasOwn(shape, name) ? flagOf(name) : all,
    );
}
