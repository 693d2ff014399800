import { CommanderError } from 'commander';
import { messageOf } from '../base/log';
import { rowOf } from '../commands/table';
import { statusOfError } from './exitStatus';
import { inFlags } from './flags';
import { EXIT } from './outcome';
import { programFor, rowNamed } from './program';
import { flushed, tell } from './terminal';

/**
 * What ties a process to one repository. A Git hook has these, and a keeper that it
 * starts would pass them on to every later turn.
 */
const OF_THE_CALLER =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|REFLOG_ACTION|CONFIG_PARAMETERS)$/;
/** Git gives a hook the author of the commit that is being made. */
const OF_THE_COMMIT = /^GIT_(AUTHOR_(NAME|EMAIL|DATE)|EDITOR)$/;

/** `folder` has the bundle. It resolves to the exit status. */
export async function main(folder: string, version: string, args: string[]): Promise<number> {
  const { env } = process;
  const isHook = 'GIT_INDEX_FILE' in env;
  for (const name of Object.keys(env))
    if (OF_THE_CALLER.test(name) || (isHook && OF_THE_COMMIT.test(name))) delete env[name];
  const host = { version, programs: folder, env, warn: tell };
  let status: number = EXIT.success;
  try {
    const program = programFor(host, args[0], (end) => {
      status = end;
    });
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) status = error.exitCode === 0 ? EXIT.success : EXIT.wrongCall;
    else {
      const name = rowNamed(args[0]);
      const isOfThread = error instanceof Error && 'code' in error && error.code === 'noThread';
      const words = name && !isOfThread ? inFlags(messageOf(error), rowOf(name).input) : messageOf(error);
      tell({ text: 'error: ', style: 'red' }, words);
      status = statusOfError(error);
    }
  }
  await flushed();
  return status;
}
