// What a result or an error means to a script.
import { coded } from '../commands/errors';
import { Message } from '../commands/fields';
import { type CommandName, type Result, rowOf } from '../commands/table';
import { EXIT, statusOfMessage } from './outcome';

export function statusOfRest({ status, reason }: Result<'wait'>): number {
  if (status === 'needsYou') return EXIT.needsUser;
  return reason === undefined ? EXIT.success : EXIT.failure;
}

const failsIf = (isSo: boolean): number => (isSo ? EXIT.failure : EXIT.success);

const OWN: { [Name in CommandName]?: (result: Result<Name>) => number } = {
  wait: statusOfRest,
  check: ({ ok }) => failsIf(!ok),
  checkSetup: (subjects) => failsIf(subjects.some(({ ok }) => !ok)),
  forkHeadless: ({ exitCode }) => failsIf(exitCode !== 0),
  // These send nothing, so the message's state is not their outcome.
  cancelMessage: () => EXIT.success,
  editMessage: () => EXIT.success,
};

export function statusOfResult(name: CommandName, result: unknown): number {
  const own = OWN[name] as ((result: unknown) => number) | undefined;
  const { effect, output } = rowOf(name);
  if (own) return own(result);
  if (effect === 'reads' || typeof result !== 'object' || result === null) return EXIT.success;
  if (output === Message) return statusOfMessage(result as Result<'send'>);
  // A command for several threads goes on past one that fails, whose entry says why.
  if (Array.isArray(result)) return failsIf(result.some((each) => each.error ?? (!each.commit && each.reason)));
  const hasConflicts = 'conflicts' in result && Array.isArray(result.conflicts) && result.conflicts.length > 0;
  return hasConflicts ? EXIT.needsUser : EXIT.success;
}

export function statusOfError(error: unknown): number {
  const { code } = coded(error) as Error & { code: string };
  return code === 'wrongCall' || code === 'noThread' ? EXIT.wrongCall : EXIT.failure;
}
