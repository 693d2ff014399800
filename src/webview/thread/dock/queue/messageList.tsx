// biome-ignore-all lint/a11y/useSemanticElements: the roles are for the arrow keys, and nothing here is laid out as a table
import type { TargetedKeyboardEvent, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Message, ShownMessage } from '../../../../model/messages/message';
import { run } from '../../state/commands';
import { beginEdit, messageEdit } from '../../state/messageEdit';
import { arranged, askedOrder, isInQueue, isStranded, moveMessage, placeInQueue } from '../../state/queue';
import { MessageEditor } from './messageEditor';
import { MessageRow } from './messageRow';
import { focusTarget, useFocusHeld } from './rowFocus';

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** One tab stop, as a list in the workbench is. */
export function MessageList(props: { messages: ShownMessage[]; busy: boolean; hidden: boolean }): VNode {
  const messages = arranged(props.messages, askedOrder.value);
  const edit = messageEdit.value;
  const list = useRef<HTMLDivElement>(null);
  const [lastFocused, setLastFocused] = useState<string | null>(null);
  const [drag, setDrag] = useState<{ id: string; over: string } | null>(null);
  const tabStop = messages.find(({ id }) => id === lastFocused) ?? messages[0];
  const order = messages.filter(isInQueue).map(({ id }) => id);
  useFocusHeld(list);

  const dropClass = (id: string): string => {
    if (drag?.over !== id || drag.id === id) return '';
    return order.indexOf(drag.id) < order.indexOf(id) ? 'drop-after' : 'drop-before';
  };

  return (
    <div ref={list} role="grid" aria-label="Messages" hidden={props.hidden}>
      {messages.map((message) => {
        const { id } = message;
        const editing = edit?.messageId === id;
        const movable = order.length > 1 && isInQueue(message);
        return (
          <div
            key={id}
            role="row"
            class={`message ${message.state} ${dropClass(id)}`}
            tabIndex={message === tabStop ? 0 : -1}
            onFocusIn={() => setLastFocused(id)}
            onKeyDown={(event) => editing || onRowKey(event, message)}
            draggable={movable && !editing}
            onDragStart={(event) => event.target === event.currentTarget && setDrag({ id, over: id })}
            onDragEnd={() => setDrag(null)}
            onDragOver={(event) => {
              if (!drag || !movable) return;
              event.preventDefault();
              if (drag.over !== id) setDrag({ ...drag, over: id });
            }}
            onDrop={() => drag && moveMessage(drag.id, placeInQueue(id))}
          >
            {/* biome-ignore lint/a11y/useFocusableInteractive: its row takes the focus */}
            <div role="gridcell">
              {editing ? (
                <MessageEditor edit={edit} />
              ) : (
                <MessageRow message={message} busy={props.busy} movable={movable} />
              )}
            </div>
          </div>
        );
      })}
    </div>
  );
}

function onRowKey(event: TargetedKeyboardEvent<HTMLElement>, message: Message): void {
  const { key, altKey, currentTarget: row } = event;
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const { id } = message;
  const step = STEPS[key];
  const target = altKey ? undefined : focusTarget(row, key);
  const edits = key === 'F2' || (key === 'Enter' && event.target === row);

  if (step && (altKey || row.querySelector('.grip:focus'))) void moveMessage(id, placeInQueue(id) + step);
  else if (target) target.focus();
  else if (edits && (isInQueue(message) || isStranded(message))) beginEdit(message);
  // Delete never discards, because the focus can pass to a row just as the key goes down.
  else if (key === 'Delete' && isInQueue(message)) void run({ name: 'cancelMessage', args: { messageId: id } });
  else return;
  event.preventDefault();
  // VS Code replays in the workbench every key that reaches the window.
  event.stopPropagation();
}
