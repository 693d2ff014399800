// The files that follow from the table of commands.
import * as z from 'zod/mini';
import { ERRORS } from '../../src/commands/errors';
import { Fork, Message, reference, Thread } from '../../src/commands/fields';
import { COMMAND_NAMES, GROUPS, rowOf } from '../../src/commands/table';
import { fieldWords, typeOf, valueWords } from './schemaWords';

const ROWS = COMMAND_NAMES.map((name) => ({ name, id: `codexThreads.${name}`, ...rowOf(name) }));
const all = (...clauses: (string | false | undefined)[]) => clauses.filter(Boolean).join(' && ') || undefined;

function manifest(text: string) {
  const json = JSON.parse(text);
  const titled = ROWS.filter(({ title }) => title);
  json.contributes.commands = titled.map((row) => ({
    command: row.id,
    title: row.title,
    category: 'Codex Threads',
    icon: row.icon && `$(${row.icon})`,
    enablement: row.enablement,
  }));
  json.contributes.menus.commandPalette = titled.flatMap((row) => {
    const applies = row.palette && `!(codexThreads.lacks =~ /\\b${row.palette}\\b/)`;
    const when = row.palette === 'never' ? 'false' : all(!row.untrusted && 'isWorkspaceTrusted', row.when, applies);
    return when ? { command: row.id, when } : [];
  });
  // VS Code activates the extension by itself only for the commands that the manifest lists.
  json.activationEvents = [
    ...json.activationEvents.filter((event: string) => !event.startsWith('onCommand:')),
    ...ROWS.flatMap(({ id, title }) => (title ? [] : `onCommand:${id}`)),
  ];
  return `${JSON.stringify(json, null, 2)}\n`;
}

function pageCommands() {
  const rows = ROWS.filter(({ inPages }) => inPages);
  const types = rows.map(({ name, input, editorInput }) => {
    const { threadId: _, ...fields } = { ...input, ...editorInput };
    const type = Object.keys(fields).length > 0 ? typeOf(z.partial(z.object(fields))) : 'Record<string, never>';
    return `  ${name}: ${type};`;
  });
  return `// biome-ignore-all format: \`npm run generate\` writes this file from the table of commands.

/** The only commands that a page can run, without \`codexThreads.\`. */
export const PAGE_COMMANDS = [${rows.map(({ name }) => `'${name}'`).join(', ')}] as const;

/** The host adds the \`threadId\`, and asks for whatever else is missing. */
export interface PageArguments {
${types.join('\n')}
}
`;
}

const table = (heads: string[], rows: string[][]) =>
  [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
const code = (text: string) => `\`${text}\``;

function commandsPage(text: string) {
  const groups = Object.entries(GROUPS).map(([heading, rows]) => {
    const lines = ROWS.filter(({ name }) => name in rows).map(({ name, input, editorInput, output, summary }) => [
      code(name),
      code(fieldWords({ ...input, ...editorInput })),
      output ? code(valueWords(output)) : '',
      summary,
    ]);
    return `## ${heading}\n\n${table(['Command', 'Argument', 'Result', 'What it does'], lines)}`;
  });
  const values = [Thread, Message, Fork].map((schema) => [
    code(String(reference.get(schema)?.name)),
    code(valueWords(schema, false, true)),
  ]);
  const errors = Object.entries(ERRORS).map(([name, { meaning }]) => [code(name), meaning]);
  const sections = [
    ...groups,
    `## Errors\n\n${table(['`code`', 'Cause'], errors)}`,
    `## Values\n\n${table(['Value', 'Fields'], values)}`,
  ];
  return text.replace(/(<!-- Generated.*?-->).*(<!-- End)/s, (_, start, end) => [start, ...sections, end].join('\n\n'));
}

/** Each file, and how its text follows from the text that it has now. */
export const GENERATED: Record<string, (text: string) => string> = {
  'package.json': manifest,
  'docs/commands.md': commandsPage,
  'src/webview/protocol/pageCommands.ts': pageCommands,
};
