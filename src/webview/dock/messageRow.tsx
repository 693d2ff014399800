import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { MessageState, ShownMessage } from '../../model/message';
import { plural } from '../../model/plural';
import { Button, CopyButton, IconButton } from '../controls/button';
import { Icon } from '../controls/icon';
import { TextBox } from '../controls/textBox';
import { run } from '../state/commands';
import {
  beginEdit,
  cancelEdit,
  isInQueue,
  isStranded,
  type MessageEdit,
  messageEdit,
  saveEdit,
} from '../state/messageEdit';

const ICONS: Record<MessageState, string> = {
  sending: 'loading',
  accepted: 'watch',
  queued: 'list-ordered',
  held: 'debug-pause',
  delivered: 'check',
  notSent: 'error',
  unconfirmed: 'warning',
};

/** More than a row's two lines can show. A message can be a megabyte, and there can be a hundred. */
const PREVIEW_CHARACTERS = 1000;

export function MessageRow({
  message,
  busy,
  grip,
}: {
  message: ShownMessage;
  busy: boolean;
  grip: VNode | null;
}): VNode {
  const preview = message.text.slice(0, PREVIEW_CHARACTERS);
  const act = (name: 'steerMessage' | 'cancelMessage' | 'resubmitMessage' | 'discardMessage') => (): void =>
    void run({ name, args: { messageId: message.id } });
  const edit = <IconButton icon="edit" label="Edit" onClick={() => beginEdit(message)} />;
  return (
    <>
      {grip ?? <Icon name={ICONS[message.state]} />}
      <div class="message-body">
        <div class="message-text" dir="auto" title={preview}>
          {preview}
        </div>
        <div class="message-state">
          {message.label}
          {message.images.length > 0 && ` · ${plural(message.images.length, 'image')}`}
        </div>
        {message.note && <div class="message-note">{message.note}</div>}
      </div>
      {isInQueue(message) && (
        <div class="message-actions">
          {busy && <IconButton icon="debug-step-into" label="Steer now" onClick={act('steerMessage')} />}
          {edit}
          <IconButton icon="close" label="Cancel" onClick={act('cancelMessage')} />
        </div>
      )}
      {isStranded(message) && (
        <div class="message-actions">
          <Button look="link" onClick={act('resubmitMessage')}>
            Submit Again
          </Button>
          {edit}
          <CopyButton label="Copy" text={message.text} />
          <IconButton icon="trash" label="Discard" onClick={act('discardMessage')} />
        </div>
      )}
    </>
  );
}

export function MessageEditor({ edit }: { edit: MessageEdit }): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  return (
    <div class="message-editor">
      <TextBox
        label="Edited text"
        value={edit.text}
        boxRef={box}
        onText={(text) => messageEdit.set({ ...edit, text })}
        onEnter={() => saveEdit(edit)}
        onEscape={cancelEdit}
      />
      <div class="buttons">
        <Button look="primary" aria-disabled={edit.text.trim() === ''} onClick={() => saveEdit(edit)}>
          Save
        </Button>
        <Button onClick={cancelEdit}>Cancel Edit</Button>
      </div>
    </div>
  );
}
