// Completion. A shell's script passes the words that have been typed, and gets the candidates, one on each line.
import type { Command } from 'commander';

export const SCRIPTS = {
  bash: `_codex_threads() {
  local IFS=$'\\n'
  COMPREPLY=($(codex-threads complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _codex_threads codex-threads`,
  zsh: `_codex_threads() {
  local -a found=(\${(f)"$(codex-threads complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
compdef _codex_threads codex-threads`,
  fish: `complete -c codex-threads -f -a '(codex-threads complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

/** The last of the `words` is the one that is being typed. */
export async function candidates(
  program: Command,
  words: string[],
  threadIds: () => Promise<string[]>,
): Promise<string[]> {
  const [typed = '', before] = words.toReversed();
  const help = program.createHelp();
  const command = program.commands.find((each) => each.name() === words[0]);
  async function all(): Promise<readonly string[]> {
    if (words.length < 2) return help.visibleCommands(program).map((each) => each.name());
    if (!command) return [];
    const flag = command.options.find(({ long, required }) => required && long === before);
    if (flag) return flag.argChoices ?? (flag.long?.startsWith('--thread-id') ? threadIds() : []);
    if (typed.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
    const takesThread = words.length === 2 ? /[<[]thread/ : /[<[]thread\.\.\./;
    return takesThread.test(command.usage()) ? threadIds() : (command.registeredArguments[0]?.argChoices ?? []);
  }
  return (await all()).filter((candidate) => candidate.startsWith(typed));
}
