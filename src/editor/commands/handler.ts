import type { Caller } from '../../commands/row';
import type { Args, CommandName, EditorArgs, Outcome, PlanOf, Result } from '../../commands/table';

/** The table of commands, as one caller in the editor reaches it. */
export interface Table {
  /** One of our own rows, buttons or palette entries ran the command, so its user may be asked and shown things. */
  byHand: boolean;
  call<Name extends CommandName>(
    name: Name,
    args: Args<Name>,
    caller?: Partial<Caller<PlanOf<Name>, Outcome<Name>>>,
  ): Promise<Result<Name>>;
  plan<Name extends CommandName>(name: Name, args: Args<Name>): Promise<PlanOf<Name> | null>;
  /** Asks now what the call would ask, so that it can be made later with `CONFIRMED`. */
  consent<Name extends CommandName>(name: Name, args: Args<Name>): Promise<void>;
}

/** For a call whose plan the user has already agreed to. */
export const CONFIRMED = async (): Promise<boolean> => true;

export type Run = (args: Record<string, unknown>, table: Table) => unknown;

export type Handler = { name: CommandName } & ({ run: Run } | { press(control: unknown): unknown });

/** What the editor asks before a command and shows after it. A row needs none if it only has to be given its thread. */
export function handler<Name extends CommandName>(
  name: Name,
  run: (args: EditorArgs<Name>, table: Table) => unknown,
): Handler {
  return { name, run: run as Run };
}

/** A button of one of VS Code's own controls, which is handed that control and not an argument of ours. */
export function button<Control>(name: CommandName, press: (control: Control) => unknown): Handler {
  return { name, press: press as (control: unknown) => unknown };
}
