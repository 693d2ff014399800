import type { LandSheet } from '../../model/forks/landSheet';
import { messageKey } from '../../model/forks/landSheet';
import type { Drafts } from '../../threads/threads';
import type { FromAnyPage, ToAnyPage } from '../../webview/protocol/messages';

/** The messages as they were shown, by the sheet's tasks. Null for a no. */
type Answer = (string | null)[] | null;

/** A page's confirmation of Land. What the user types in it is a draft until the task has landed. */
export class LandQuestion {
  private open: { id: number; sheet: LandSheet; drafting: Set<string>; end(answer: Answer): void } | null = null;
  private asked = 0;

  constructor(
    private readonly drafts: Drafts,
    private readonly post: (message: ToAnyPage) => void,
  ) {}

  /** It is shown at once. `draft` gives a better message for a task, which is asked for unless the user has typed one. */
  async ask(given: LandSheet, draft: (threadId: string) => Promise<string> | null): Promise<Answer> {
    const sheet = structuredClone(given);
    const drafting = new Set<string>();
    for (const task of sheet.tasks.filter(({ message }) => message !== null)) {
      const typed = (await this.drafts.latest(messageKey(task.threadId))).text;
      if (typed) task.message = typed;
      const better = typed ? null : draft(task.threadId);
      if (better) drafting.add(task.threadId);
      void better
        ?.catch(() => task.message)
        .then((message) => {
          task.message = message;
          drafting.delete(task.threadId);
          if (this.open?.sheet === sheet) this.show();
        });
    }
    this.end(null);
    return new Promise((end) => {
      this.open = { id: ++this.asked, sheet, drafting, end };
      this.show();
    });
  }

  /** Also for a page that has loaded since it was asked. */
  show(): void {
    if (!this.open) return;
    const { id, sheet, drafting } = this.open;
    this.post({ type: 'landSheet', id, sheet, drafting: [...drafting] });
  }

  async hear(message: Extract<FromAnyPage, { type: 'landAnswer' | 'landTyped' }>): Promise<void> {
    if (message.type === 'landAnswer') return message.id === this.open?.id ? this.end(message.messages) : undefined;
    const task = this.open?.sheet.tasks.find(({ threadId }) => threadId === message.threadId);
    if (!task) return;
    task.message = message.text;
    await this.drafts.set(messageKey(task.threadId), message.text);
  }

  dispose(): void {
    this.end(null);
  }

  private end(answer: Answer): void {
    this.open?.end(answer);
    this.open = null;
  }
}
