import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ThreadView } from '../../model/threadView';
import { Button, IconButton } from '../controls/button';
import { FoldButton, useFold } from '../controls/fold';
import { Icon } from '../controls/icon';
import { useCell } from '../state/cell';
import { run } from '../state/commands';
import { isInQueue, isStranded, messageEdit } from '../state/messageEdit';
import { MessageEditor, MessageRow } from './messageRow';

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** Every message that Codex has not read yet. */
export function Queue({ view }: { view: ThreadView }): VNode {
  const edit = useCell(messageEdit);
  const [open, toggle] = useFold(true);
  const [drag, setDrag] = useState<{ id: string; over: string } | null>(null);
  const order = view.messages.filter(isInQueue).map(({ id }) => id);
  const stranded = view.messages.filter(isStranded).length;
  const waiting = view.messages.length - stranded;
  const counts = [waiting > 0 && `${waiting} waiting`, stranded > 0 && `${stranded} for you to decide`];
  useFocusKeptOnReorder(order.join());

  const move = (messageId: string, index: number): void => {
    if (index < 0 || index >= order.length || order[index] === messageId) return;
    void run({ name: 'moveMessage', args: { messageId, index } });
  };
  const onGripKey = (event: KeyboardEvent, id: string): void => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    move(id, order.indexOf(id) + step);
  };
  const dropClass = (id: string): string => {
    if (drag?.over !== id || drag.id === id) return '';
    return order.indexOf(drag.id) < order.indexOf(id) ? 'drop-after' : 'drop-before';
  };

  return (
    <section class="queue" aria-label="Outbox">
      <div class="queue-head">
        <FoldButton open={open} onClick={toggle}>
          {counts.filter(Boolean).join(' · ')}
        </FoldButton>
        {order.length > 0 && view.queue.type === 'flowing' && (
          <Button look="quiet" onClick={() => run({ name: 'pauseQueue', args: {} })}>
            <Icon name="debug-pause" />
            Pause
          </Button>
        )}
      </div>
      <ol hidden={!open}>
        {view.messages.map((message) => {
          const { id } = message;
          const editing = edit?.message.id === id;
          const movable = order.length > 1 && isInQueue(message);
          const grip = (
            <IconButton
              icon="gripper"
              label="Reorder"
              title="Drag to reorder, or press Up or Down"
              onKeyDown={(event) => onGripKey(event, id)}
            />
          );
          return (
            <li
              key={id}
              class={`message ${message.state} ${dropClass(id)}`}
              draggable={movable && !editing}
              onDragStart={(event) => event.target === event.currentTarget && setDrag({ id, over: id })}
              onDragEnd={() => setDrag(null)}
              onDragOver={(event) => {
                if (!drag || !movable) return;
                event.preventDefault();
                if (drag.over !== id) setDrag({ ...drag, over: id });
              }}
              onDrop={() => drag && move(drag.id, order.indexOf(id))}
            >
              {editing ? (
                <MessageEditor edit={edit} />
              ) : (
                <MessageRow message={message} busy={view.busy} grip={movable ? grip : null} />
              )}
            </li>
          );
        })}
      </ol>
    </section>
  );
}

/** Moving a row in the document takes the focus from it, which would end a move by keyboard after one step. */
function useFocusKeptOnReorder(order: string): void {
  const focused = useRef<Element>(null);
  focused.current = document.activeElement;
  useLayoutEffect(() => {
    const element = focused.current;
    if (!(element instanceof HTMLElement) || !element.closest('.message') || !document.hasFocus()) return;
    element.focus();
    element.scrollIntoView({ block: 'nearest' });
  }, [order]);
}
