import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { plural } from '../../../../base/words/plural';
import type { MessageState, ShownMessage } from '../../../../model/messages/message';
import { isCancelled } from '../../../../model/messages/outboxMessage';
import { Button, IconButton } from '../../../controls/button';
import { CopyButton } from '../../../controls/copyButton';
import { Icon } from '../../../controls/icon';
import { ALT } from '../../keys';
import { run } from '../../state/commands';
import { beginEdit } from '../../state/messageEdit';
import { isInQueue, isStranded } from '../../state/queue';
import { refusal } from '../../state/refusal';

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

interface MessageRowProps {
  message: ShownMessage;
  busy: boolean;
  movable: boolean;
}

/** Its buttons are not tab stops: the arrow keys reach them from the row. */
export function MessageRow({ message, busy, movable }: MessageRowProps): VNode {
  const preview = message.text.slice(0, PREVIEW_CHARACTERS);
  const act = (name: 'steerMessage' | 'cancelMessage' | 'resubmitMessage' | 'discardMessage') => (): void =>
    void run({ name, args: { messageId: message.id } });
  const edit = (
    <IconButton icon="edit" label="Edit" title="Edit (Enter)" tabIndex={-1} onClick={() => beginEdit(message)} />
  );
  return (
    <>
      {movable ? (
        <IconButton
          class="icon-button grip"
          icon="gripper"
          label="Reorder"
          title={`Drag to reorder, or press ${ALT}+Up or ${ALT}+Down`}
          tabIndex={-1}
        />
      ) : (
        <Icon name={isCancelled(message) ? 'circle-slash' : ICONS[message.state]} />
      )}
      <div class="message-body">
        <div class="message-text" dir="auto" title={preview}>
          {preview}
        </div>
        <State message={message} />
        {message.note && <div class="message-note">{message.note}</div>}
      </div>
      {isInQueue(message) && (
        <div key="queued" class="message-actions">
          {busy && <IconButton icon="debug-step-into" label="Steer Now" tabIndex={-1} onClick={act('steerMessage')} />}
          {edit}
          <IconButton
            icon="close"
            label="Cancel"
            title="Cancel (Delete)"
            tabIndex={-1}
            onClick={act('cancelMessage')}
          />
        </div>
      )}
      {isStranded(message) && (
        <div key="stranded" class="message-actions">
          <Button look="link" tabIndex={-1} onClick={act('resubmitMessage')}>
            Submit Again
          </Button>
          {edit}
          <CopyButton label="Copy" text={message.text} tabIndex={-1} />
          <IconButton icon="trash" label="Discard" tabIndex={-1} onClick={act('discardMessage')} />
        </div>
      )}
    </>
  );
}

/** For a message that has just been refused, this stands in for the error banner. */
function State({ message: { id, state, label, images } }: { message: ShownMessage }): VNode {
  const refused = refusal.value?.messageId === id && state === 'notSent';
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (refused) element.current?.closest('.message')?.scrollIntoView({ block: 'nearest' });
  }, [refused]);
  return (
    <div ref={element} class="message-state" role={refused ? 'alert' : undefined}>
      {label}
      {images.length > 0 && ` · ${plural(images.length, 'image')}`}
    </div>
  );
}
