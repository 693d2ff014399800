import type * as z from 'zod/mini';
import type { Need } from '../model/thread/applies';
import type { ThreadSettings } from '../model/thread/thread';
import type { Projects, Threads } from '../threads/threads';
import type { Asks, Consenter, Plan } from './consent';

export type Shape = z.core.$ZodShape;
export type ArgsOf<Fields extends Shape> = keyof Fields extends never ? object : z.infer<z.ZodMiniObject<Fields>>;

/** The worst that a command can do. A call that `destroys` or `needsConsent` has a plan, which `consent.ts` judges. */
export type Effect = 'reads' | 'acts' | 'destroys' | 'needsConsent';

/** Whoever makes a call. */
export interface Caller<Planned extends Plan = Plan, Outcome = unknown> extends Consenter<Planned> {
  /** The folders that it has open. */
  projects: Projects;
  /** A thread as a question names it to this caller. */
  describe(threadId: string): string;
  describePath(path: string): string;
  /** The files that it has open with unsaved changes. */
  unsaved(): string[];
  /** What a thread that this call starts is given, besides the argument. Only an agent has it. */
  starts?: { startedBy: string; messageId: string; settings?: ThreadSettings };
  /** Ends work that takes long. */
  signal?: AbortSignal;
  /** Told of a thread that the call has made, while the call goes on. */
  onStart?(threadId: string, notice?: string): void;
  /** Is given all that came of the call, of which the result has only the public part. */
  show?(outcome: Outcome): unknown;
}

/** How a command appears in the editor. One with no `title` is for programs. */
interface Look {
  title?: string;
  /** A codicon's name. */
  icon?: string;
  /** The palette offers it in a workspace that is not trusted, as it runs nothing. */
  untrusted?: true;
  /** A further `when` clause for the palette. */
  when?: string;
  /** A `when` clause without which its buttons are disabled. */
  enablement?: string;
  /** What a thread must have for the palette to offer it, or `never` for a command that only buttons run. */
  palette?: Need | 'never';
  /** The pages may run it. */
  inPages?: true;
}

type Async<T> = T | Promise<T>;

export interface Row<
  Input extends Shape = Shape,
  EditorInput extends Shape = Shape,
  Output = unknown,
  Planned extends Plan = Plan,
  Outcome = Output,
> extends Look {
  /** Markdown, in full sentences. */
  summary: string;
  effect: Effect;
  asks?: Asks;
  /** It changes a task's branch or files, so it is refused while the task is in the queue of landings. */
  notWhileLanding?: true;
  /** The editor asks for a field that is missing, or takes it from the screen. */
  input: Input;
  /** Further fields, which mean something only with a screen. */
  editorInput?: EditorInput;
  output?: z.ZodMiniType<Output>;
  /**
   * Null when this call needs no consent. A row with no `plan` needs consent for every call if its effect is `destroys`
   * or `needsConsent`.
   */
  plan?(threads: Threads, args: ArgsOf<Input>, caller: Caller): Async<Planned | null>;
  /** `plan` is the one that was agreed to, if the caller was asked. A command with no `run` needs a screen. */
  run?(threads: Threads, args: ArgsOf<Input>, caller: Caller, plan: NoInfer<Planned> | null): Async<Outcome>;
  /** The public part of what `run` returns, where that is not all of it. */
  result?(outcome: NoInfer<Outcome>, args: ArgsOf<Input>): NoInfer<Output>;
  /**
   * What the command did, such as "Paused the queue of". The thread's title follows, and the words are shown when the
   * caller named no thread.
   */
  done?: string | { of(args: ArgsOf<Input>): string };
}

type None = Record<never, never>;

export function row<
  Input extends Shape,
  Outcome,
  EditorInput extends Shape = None,
  Output = void,
  Planned extends Plan = Plan,
>(
  fields: Row<Input, EditorInput, Output, Planned, Outcome> & { result: unknown },
): Row<Input, EditorInput, Output, Planned, Outcome>;
export function row<Input extends Shape, EditorInput extends Shape = None, Output = void, Planned extends Plan = Plan>(
  fields: Row<Input, EditorInput, Output, Planned, NoInfer<Output>>,
): Row<Input, EditorInput, Output, Planned>;
export function row(fields: Row): Row {
  return fields;
}
