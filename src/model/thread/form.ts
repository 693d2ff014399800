// An MCP server's form. Its answers are typed as text, and converted here to what the server asked for.
import { parseJson } from '../../base/json';

export interface Question {
  id: string;
  header: string;
  text: string;
  options: { label: string; description: string }[];
  secret: boolean;
}

export interface Field extends Question {
  kind: 'text' | 'number' | 'integer' | 'boolean' | 'choice' | 'choices';
  required: boolean;
  /** The server's default, as an answer. */
  initial: string;
  options: { label: string; description: string; value: string }[];
  /** Of a number, of a text's length, or of how many are chosen. */
  least?: number;
  most?: number;
  format?: string;
}

const FORMATS: Record<string, [test: (text: string) => boolean, words: string] | undefined> = {
  email: [(text) => /^[^\s@]+@[^\s@]+$/.test(text), 'an email address'],
  uri: [(text) => URL.canParse(text), 'an address such as https://example.com'],
  date: [(text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)), 'a date such as 2026-01-31'],
  'date-time': [
    (text) => /^\d{4}-\d\d-\d\dT.+(Z|[+-]\d\d:\d\d)$/i.test(text) && !Number.isNaN(Date.parse(text)),
    'a time such as 2026-01-31T14:00:00Z',
  ],
};

/** Throws for the first wrong answer, and names its field. One that is left out gets the default. */
export function formContent(fields: Field[], answers: Record<string, string>): Record<string, unknown> {
  const stray = Object.keys(answers).find((id) => !fields.some((field) => field.id === id));
  if (stray !== undefined) throw new Error(`The form has no field "${stray}".`);
  const entries = fields.flatMap((field): [string, unknown][] => {
    const given = (Object.hasOwn(answers, field.id) ? String(answers[field.id]) : field.initial).trim();
    if (given === '' && field.required) throw wrong(field, 'filled in');
    return given === '' ? [] : [[field.id, converted(field, given)]];
  });
  return Object.fromEntries(entries);
}

/** Several choices are a JSON array, or stand between commas. */
export function chosenIn(answer: string): string[] {
  const list = parseJson(answer);
  return (Array.isArray(list) ? list.map(String) : answer.split(',').map((each) => each.trim())).filter(Boolean);
}

function wrong({ id, header }: Field, expected: string): Error {
  return new Error(
    `${header.toLowerCase() === id.toLowerCase() ? `"${header}"` : `“${header}” (${id})`} must be ${expected}. Nothing was sent.`,
  );
}

function converted(field: Field, given: string): unknown {
  const within = (count: number, unit: string): void => {
    const { least = Number.NEGATIVE_INFINITY, most = Number.POSITIVE_INFINITY } = field;
    if (count < least || count > most)
      throw wrong(field, `${count < least ? `at least ${least}` : `at most ${most}`}${unit}`);
  };
  switch (field.kind) {
    case 'text': {
      const [test, words = ''] = FORMATS[field.format ?? ''] ?? [];
      if (test && !test(given)) throw wrong(field, words);
      within([...given].length, ' characters long');
      return given;
    }
    case 'number':
    case 'integer': {
      const isWhole = field.kind === 'integer';
      if (!(isWhole ? Number.isSafeInteger : Number.isFinite)(Number(given)))
        throw wrong(field, isWhole ? 'a whole number' : 'a number');
      within(Number(given), '');
      return Number(given);
    }
    case 'boolean':
      return optionOf(field, given) === 'true';
    case 'choice':
      return optionOf(field, given);
    case 'choices': {
      const values = [...new Set(chosenIn(given).map((each) => optionOf(field, each)))];
      within(values.length, ' of its choices');
      return values;
    }
  }
}

function optionOf(field: Field, given: string): string {
  const isLike = (name: string): boolean => name.toLowerCase() === given.toLowerCase();
  const { options } = field;
  const option =
    options.find(({ value }) => value === given) ?? options.find(({ value, label }) => isLike(value) || isLike(label));
  if (!option) throw wrong(field, `one of ${options.map(({ value }) => value).join(', ')}`);
  return option.value;
}
