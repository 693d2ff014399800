import { messageOf } from '../../base/log';
import type { Intent, Message } from '../../model/messages/message';
import { NotSentError, type Threads } from '../../threads/threads';
import type { Panels } from '../panel/panels';
import { mention } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { askInBox, type BoxDraft, draftIn } from '../ui/prompts';
import type { Table } from './handler';
import type { ThreadChoice } from './threadChoice';

const PROMPTS: Record<Intent, { verb: string; prompt: string }> = {
  send: { verb: 'Send to', prompt: 'Starts a turn, or waits in the queue if one is running.' },
  steer: { verb: 'Steer', prompt: 'Codex reads this during the running turn.' },
  queue: { verb: 'Queue for', prompt: 'Runs as its own turn, after those before it.' },
};

interface Request {
  threadId?: string;
  text?: string;
  images?: string[];
  messageId?: string;
  /** What the box starts with. */
  suggestion?: string;
}

/** What follows the typed text. It depends on the thread, as paths start from that thread's folder. */
type Context = (threadId: string) => string | undefined;

/** Sending a message from a command: it asks for what is missing, and says what became of the message. */
export class Submission {
  constructor(
    private readonly threads: Threads,
    private readonly choice: ThreadChoice,
    private readonly panels: Panels,
  ) {}

  async submit(table: Table, intent: Intent, request: Request, context: Context): Promise<Message> {
    const { choice, panels } = this;
    const withContext = (threadId: string, typed: string): string => {
      const added = context(threadId);
      return added ? `${typed}\n\n${added}` : typed;
    };
    // With nothing awaited first, calls made one after another keep their order.
    if (request.threadId !== undefined && request.text !== undefined) {
      const { threadId, text } = request;
      return table.call(intent, { ...request, threadId, text: withContext(threadId, text) });
    }
    let id = await choice.resolve(request.threadId);
    const draftOf = (threadId: string): BoxDraft =>
      draftIn(this.threads.messages.drafts, `message-${threadId}`, request.suggestion);
    const ask = (draft: BoxDraft): Promise<string> => {
      const { verb, prompt } = PROMPTS[intent];
      const cited = context(id)?.split(/:?\n/)[0];
      const changeThread = async (value: string): Promise<string> => {
        id = await choice.change(id);
        await draft.save('');
        const next = draftOf(id);
        return ask({ ...next, value: value || next.value });
      };
      const title = `${verb} ${choice.describe(id)}`;
      return askInBox({ title, prompt: cited ? `With ${plain(cited, 80)}` : prompt, changeThread }, draft);
    };
    const typed = request.text ?? (await ask(draftOf(id)));
    // From here the text goes to the outbox or the composer, and a disk that cannot clear the box must not stop that.
    if (request.text === undefined)
      draftOf(id)
        .save('')
        .catch(() => {});
    const text = withContext(id, typed);
    const message = await table.call(intent, { ...request, threadId: id, text }).catch((error: unknown) => {
      if (error instanceof NotSentError || request.text !== undefined) throw error;
      panels.open(id).compose(text);
      throw new Error(`${messageOf(error)} The text is in the thread's composer.`);
    });
    if (!panels.isVisible(id)) this.tell(id, message);
    return message;
  }

  /** Says where the message stands, in the words that the panel has for it. */
  tell(threadId: string, message: Message): void {
    const shown = this.threads.messages.shown(threadId).find(({ id }) => id === message.id);
    mention(`${this.choice.describe(threadId)}: ${shown?.label ?? 'Delivered'}. ${shown?.note ?? ''}`);
  }
}
