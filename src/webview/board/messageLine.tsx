import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { BoardRow } from '../../model/board/board';
import { slashCommands } from '../../model/messages/slashCommand';
import { enterKeys } from '../controls/forms/enterKeys';
import { TextBox } from '../controls/forms/textBox';
import { draftOf, flushDrafts, typeDraft } from './drafts';
import { act, board } from './state';

interface MessageLineProps {
  row: BoardRow;
  /** The user has just asked for it. */
  focuses: boolean;
  /** Whether it has the focus or some text, and so has to stay whatever the thread does. */
  onUse(inUse: boolean): void;
}

/** Steers, queues or sends by the same keys as the composer. */
export function MessageLine({
  row: { id, title, working, execRun, request },
  focuses,
  onUse,
}: MessageLineProps): VNode {
  const draft = draftOf(id);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (focuses) box.current?.focus({ preventScroll: true });
  }, [focuses]);
  const { onEnter, onAltEnter } = enterKeys({ working, execRun }, board.options.value.enterWhileBusy);
  const placeholder = (): string => {
    if (request?.type === 'questions') return 'A message here is not an answer';
    if (execRun) return 'Queue for when the run has finished';
    return working ? `${onEnter === 'steer' ? 'Steer' : 'Queue'}, or Alt+Enter to ${onAltEnter}` : 'Send a message';
  };
  const write = (text: string): void => {
    typeDraft(id, text);
    flushDrafts();
  };
  const submit = async ({ altKey }: KeyboardEvent): Promise<void> => {
    const text = draft.peek();
    if (text.trim() === '') return;
    // Only the thread's own page runs a command, and it has the same draft.
    if (slashCommands(text).length > 0) {
      flushDrafts();
      await act(id, { name: 'open', args: {} });
      return;
    }
    // Emptied before Codex answers, so that a second press finds nothing to send.
    write('');
    const name = altKey && working ? onAltEnter : onEnter;
    const error = await act(id, { name, args: { text, messageId: crypto.randomUUID() } });
    if (error && !error.inOutbox && !error.restored) write([text, draft.peek()].filter(Boolean).join('\n\n'));
  };
  return (
    <TextBox
      label={`Message to ${title}`}
      placeholder={placeholder()}
      value={draft.value}
      boxRef={box}
      onText={(text) => typeDraft(id, text)}
      onEnter={submit}
      onFocus={() => onUse(true)}
      onBlur={() => {
        flushDrafts();
        onUse(draft.peek() !== '' || !document.hasFocus());
      }}
    />
  );
}
