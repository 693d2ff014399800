import { CommandError } from './errors';

/** A `user` is at the editor and acts by hand. A `program` is a keybinding, a task or an extension in the editor. */
export type CallerKind = 'user' | 'program' | 'shell' | 'agent';

/** What a call would do that takes somebody's consent. Making it changes nothing. */
export interface Plan {
  question: string;
  detail: string;
  button: string;
  /** Who is asked in the editor. For the others there, the call itself is their consent. */
  asks: 'nobody' | 'user' | 'anyone';
  /** What a caller who says no is told, where ending quietly could be taken for success. */
  declined?: string;
}

export interface Consenter {
  kind: CallerKind;
  /** In the editor this is a dialog, and in a shell a question or `--yes`. */
  confirm(plan: Plan): Promise<boolean>;
}

/** The one rule for consent. It resolves when the plan may be carried out. */
export async function obtainConsent(caller: Consenter, plan: Plan): Promise<void> {
  const { kind } = caller;
  if (kind === 'agent')
    throw new CommandError('needsConsent', `Only the user can agree to this, so nothing was done: ${plan.question}`);
  const isAsked = kind === 'shell' || plan.asks === 'anyone' || plan.asks === kind;
  if (isAsked && !(await caller.confirm(plan)))
    throw new CommandError('declined', plan.declined ?? 'That was not confirmed, so nothing was done.');
}
