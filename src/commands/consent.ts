import { CommandError } from './errors';

/** A `user` is at the editor and acts by hand. A `program` is a keybinding, a task or an extension in the editor. */
export type CallerKind = 'user' | 'program' | 'shell' | 'agent';

/** What a call would do that takes somebody's consent. Making it changes nothing. */
export interface Plan {
  question: string;
  detail: string;
  button: string;
  /** A second button, for a no that goes on without it. */
  otherwise?: string;
  /** What a caller who says no is told, where ending quietly could be taken for success. */
  declined?: string;
}

/** Who in the editor is asked about a command's plan. For the others there, the call itself is their consent. */
export type Asks = 'user' | 'anyone';

export interface Consenter<Planned extends Plan = Plan> {
  kind: CallerKind;
  /** In the editor this is a dialog or a preview, and in a shell a question or `--yes`. */
  confirm(plan: Planned): Promise<boolean>;
}

export function isInEditor(kind: CallerKind): boolean {
  return kind === 'user' || kind === 'program';
}

/** Whether this caller has to confirm the plan, or has consented by making the call. */
export function isAsked(kind: CallerKind, asks: Asks | undefined): boolean {
  return !isInEditor(kind) || asks === 'anyone' || asks === kind;
}

/** Resolves when the plan may be carried out. An agent can never agree. */
export async function obtainConsent(caller: Consenter, plan: Plan): Promise<void> {
  if (caller.kind === 'agent')
    throw new CommandError('needsConsent', `Only the user can agree to this, so nothing was done: ${plan.question}`);
  if (!(await caller.confirm(plan)))
    throw new CommandError('declined', plan.declined ?? 'That was not confirmed, so nothing was done.');
}
