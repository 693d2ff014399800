import type * as z from 'zod/mini';
import type { Need } from '../model/thread/applies';
import type { Projects, Threads } from '../threads/threads';
import type { Consenter, Plan } from './consent';

export type Shape = z.core.$ZodShape;
export type ArgsOf<Fields extends Shape> = keyof Fields extends never ? object : z.infer<z.ZodMiniObject<Fields>>;

/** The worst that a command can do. A call that `destroys` or `needsConsent` has a plan, which `consent.ts` judges. */
export type Effect = 'reads' | 'acts' | 'destroys' | 'needsConsent';

/** Whoever makes a call. */
export interface Caller extends Consenter {
  /** The folders that it has open. */
  projects: Projects;
  /** A thread as a question names it to this caller. */
  describe(threadId: string): string;
  /** Ends work that takes long. */
  signal?: AbortSignal;
  /** Told of a thread that the call has made, while the call goes on. */
  onStart?(threadId: string, notice?: string): void;
  offerUndo?(undo: () => Promise<void>): void;
}

/** How a command appears in the editor. One with no `title` is for programs. */
interface Look {
  title?: string;
  /** A codicon's name. */
  icon?: string;
  /** It works in a workspace that is not trusted, as it runs nothing. */
  untrusted?: true;
  /** A `when` clause without which it is disabled. */
  when?: string;
  /** What a thread must have for the palette to offer it, or `never` for a command that only buttons run. */
  palette?: Need | 'never';
  /** The pages may run it. */
  inPages?: true;
}

export interface Row<Input extends Shape = Shape, EditorInput extends Shape = Shape, Output = unknown> extends Look {
  /** Markdown, in full sentences. */
  summary: string;
  effect: Effect;
  /** The editor asks for a field that is missing, or takes it from the screen. */
  input: Input;
  /** Further fields, which mean something only with a screen. */
  editorInput?: EditorInput;
  output?: z.ZodMiniType<Output>;
  /** Null when this call takes no consent. Without it, every call that `destroys` or `needsConsent` does. */
  plan?(threads: Threads, args: ArgsOf<Input>, caller: Caller): Plan | null | Promise<Plan | null>;
  /** A command without it needs a screen, and only the editor has it. */
  run?(threads: Threads, args: ArgsOf<Input>, caller: Caller): NoInfer<Output> | Promise<NoInfer<Output>>;
  /** What it did, in words that the thread's title follows. They are shown when the thread was not named. */
  done?: string | { of(result: NoInfer<Output>, args: ArgsOf<Input>): string };
}

export function row<Input extends Shape, EditorInput extends Shape = Record<never, never>, Output = void>(
  fields: Row<Input, EditorInput, Output>,
): Row<Input, EditorInput, Output> {
  return fields;
}
