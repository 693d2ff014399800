// The commands of `codex-threads`: every row that needs no screen, and the few that only a shell has.
import { Argument, Command, Option } from 'commander';
import { threadId } from '../commands/fields';
import { COMMAND_NAMES, type CommandName, GROUPS, rowOf } from '../commands/table';
import { threadNamed } from '../commands/threadName';
import type { Host } from '../commands/window';
import { placesOf, usageOf } from './argument';
import { callRow } from './call';
import { candidates, SCRIPTS } from './completion';
import { statusOfRest } from './exitStatus';
import { kebab, optionsOf, publicFields } from './flags';
import { examplesOf, OVERVIEW, purposeOf, summaryOf } from './help';
import { EXIT } from './outcome';
import { print, tell } from './terminal';
import { visit } from './visit';

const JSON_FLAG = 'print the result as JSON, and nothing else';
const WATCHES = { acts: false, onlyWaits: true };
const COMPLETED_THREADS = 30;

type End = (status: number) => void;

export const rowNamed = (word: string | undefined): CommandName | undefined =>
  COMMAND_NAMES.find((name) => kebab(name) === word);

function addRow(program: Command, host: Host, name: CommandName, end: End): void {
  const { input, effect, plan } = rowOf(name);
  const summary = summaryOf(name);
  const [group] = Object.entries(GROUPS).find(([, rows]) => name in rows) ?? [];
  const command = program
    .command(kebab(name))
    .helpGroup(`${group}:`)
    .summary(summary.replace(/(?<=\.) .*/, ''))
    .description(summary)
    .usage(`${usageOf(input)} [options]`.trim())
    .argument('[words...]')
    .addHelpText('after', () => examplesOf(name))
    .action(async (words: string[], flags) => end(await callRow(host, name, words, flags)));
  const fields = publicFields(input.threadId ? { taskId: threadId, ...input } : input);
  for (const [field, schema] of fields)
    for (const option of optionsOf(field, schema, purposeOf(name, field))) command.addOption(option);
  if (placesOf(input).takesText) command.option('--stdin', 'read the text from stdin');
  const mayAsk = plan !== undefined || effect === 'destroys' || effect === 'needsConsent';
  command
    .addOption(new Option('-y, --yes', 'agree to the plan without being asked').hideHelp(!mayAsk))
    .addOption(new Option('--dry-run', 'show the plan, and do nothing').hideHelp(!mayAsk))
    .option('--json', JSON_FLAG);
}

function addOwn(program: Command, host: Host, end: End): void {
  program.commandsGroup('In the shell:');
  program
    .command('board')
    .description("Shows the day's work in this repository, the most pressing first.")
    .option('--everywhere', 'in every project')
    .option('--json', JSON_FLAG)
    .addHelpText('after', '\nExamples:\n  codex-threads board --everywhere')
    .action(async ({ everywhere = false, json = false }) => {
      const { showBoard } = await import('./board');
      await visit(host, { name: 'board', ...WATCHES }, (window) =>
        showBoard(window, everywhere, json).then(() => EXIT.success),
      ).then(end);
    });
  program
    .command('follow')
    .description('Streams a thread from its last turn, and ends as wait does.')
    .argument('<thread>')
    .option('--json', 'print an event on each line')
    .addHelpText('after', '\nExamples:\n  codex-threads follow 01a2bfc5')
    .action(async (thread: string, { json = false }) => {
      const { follow } = await import('./follow');
      await visit(host, { name: 'follow', ...WATCHES }, async ({ threads }, signal) => {
        const id = await threads.catalog.require(await threadNamed(threads, thread));
        return statusOfRest(await follow(threads, id, json, signal));
      }).then(end);
    });
  program
    .command('mcp')
    .description('Serves the tools for agents on stdio.')
    .action(async () => (await import('../mcp/main')).serve(host));
  program
    .command('completion')
    .description("Prints a shell's script for completion.")
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addHelpText('after', '\nExamples:\n  eval "$(codex-threads completion bash)"')
    .action((shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell], '\n'));
  program
    .command('complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      let ids: string[] = [];
      const threadIds = (): Promise<string[]> =>
        visit(host, { name: 'list', ...WATCHES }, async ({ threads }) => {
          const open = (await threads.catalog.list()).filter(({ archived }) => !archived);
          // A name is offered only if no shell would need it quoted.
          const names = open.flatMap(({ name, title }) => (name === title && /^\w[\w.-]*$/.test(title) ? title : []));
          ids = [...new Set(names), ...open.map(({ id }) => id)];
          return EXIT.success;
        }).then(() => ids.filter((id) => id.startsWith(words.at(-1) ?? '')).slice(0, COMPLETED_THREADS));
      for (const candidate of await candidates(program, words, threadIds)) print(candidate, '\n');
    });
}

/** `first` is the call's first word. When that names a row, no other command is built, which starts sooner. */
export function programFor(host: Host, first: string | undefined, end: End): Command {
  const program = new Command('codex-threads')
    .description(
      'Start, steer, queue, fork and land Codex threads. It shares its work with the editor, and needs none.',
    )
    .version(host.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text) => tell(text.trimEnd()) })
    .addHelpText('after', OVERVIEW);
  const named = rowNamed(first);
  const only = named && rowOf(named).run ? named : undefined;
  if (!only) addOwn(program, host, end);
  for (const name of only ? [only] : COMMAND_NAMES) if (rowOf(name).run) addRow(program, host, name, end);
  if (named && !program.commands.some((command) => command.name() === first))
    program.error(`error: '${first}' needs a screen, so only the editor has it`);
  return program;
}
