import type { VNode } from 'preact';
import { isCancelled } from '../../../../model/messages/outboxMessage';
import type { ThreadView } from '../../../../model/thread/threadView';
import { Button } from '../../../controls/button';
import { FoldButton, useFold } from '../../../controls/fold';
import { Icon } from '../../../controls/icon';
import { run } from '../../state/commands';
import { isInQueue, isStranded } from '../../state/queue';
import { refusal } from '../../state/refusal';
import { MessageList } from './messageList';

/** Every message that Codex has not read yet. */
export function Queue({ view: { messages, queue, busy, execRun } }: { view: ThreadView }): VNode {
  // A refusal unfolds it, since only its row says why.
  const [open, toggle] = useFold(refusal.value ?? true);
  const stranded = messages.filter(isStranded).length;
  const cancelled = messages.filter(isCancelled).length;
  const counts = [
    messages.length > stranded && `${messages.length - stranded} waiting`,
    stranded > cancelled && `${stranded - cancelled} for you to decide`,
    cancelled > 0 && `${cancelled} cancelled`,
  ];
  return (
    <section class="queue" aria-label="Outbox">
      <div class="queue-head">
        <FoldButton open={open} onClick={toggle}>
          {counts.filter(Boolean).join(' · ')}
        </FoldButton>
        {messages.some(isInQueue) && queue.type === 'flowing' && (
          <Button look="quiet" onClick={() => run({ name: 'pauseQueue', args: {} })}>
            <Icon name="debug-pause" />
            Pause
          </Button>
        )}
      </div>
      <MessageList messages={messages} busy={busy && !execRun} hidden={!open} />
    </section>
  );
}
