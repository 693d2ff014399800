import type { VNode } from 'preact';
import { baseName } from '../../../base/disk/pathKey';
import { isFixMessage } from '../../../model/forks/fixing';
import { isAgentMessage } from '../../../model/messages/agentMessage';
import { toldWords } from '../../../model/messages/dropNote';
import type { DeliveryMark } from '../../../model/messages/message';
import { addedContext, ownWords } from '../../../model/thread/prompt';
import type { Item } from '../../../model/transcript/item';
import { Fold } from '../../controls/fold';
import { Icon } from '../../controls/icon';
import { Pane } from '../../controls/pane';
import { host } from '../../protocol/host';
import { viewFact } from '../state/shown';
import { PromptText } from './promptText';

interface PromptProps {
  item: Extract<Item, { type: 'user' }>;
  turnId: string;
  open: boolean;
}

export function Prompt({ item, turnId, open }: PromptProps): VNode {
  const words = ownWords(item.text);
  const context = addedContext(item.text);
  return (
    <div class="prompt">
      <h2 class="unseen-label">{isAgentMessage(item.clientId) ? 'An agent' : 'You'}</h2>
      {context && (
        <Fold summary="Editor context" open={open}>
          <Pane>{context}</Pane>
        </Fold>
      )}
      <PromptText text={words} />
      {item.images.length > 0 && (
        <div class="chips">
          {item.images.map((path, index) => (
            <button
              key={index}
              type="button"
              class="chip"
              onClick={() => host.postMessage({ type: 'openImage', turnId, itemId: item.id, index })}
            >
              <Icon name="file-media" />
              <span class="clipped">{path === null ? `Image ${index + 1}` : baseName(path)}</span>
            </button>
          ))}
        </div>
      )}
      {item.drops && <div class="marks">{toldWords(item.drops)}</div>}
      {item.clientId !== null && <Marks clientId={item.clientId} />}
    </div>
  );
}

function Marks({ clientId }: { clientId: string }): VNode | null {
  const words = viewFact(({ marks }) => describe(clientId, marks[clientId]));
  return words ? <div class="marks">{words}</div> : null;
}

function describe(clientId: string, mark: DeliveryMark | undefined): string {
  const words = [
    isAgentMessage(clientId) && 'sent by an agent',
    isFixMessage(clientId) && 'sent automatically, by auto-fix',
    mark?.as === 'steer' && 'steered',
    mark?.as === 'queue' && 'delivered from the queue',
    mark?.edited && 'edited',
    mark?.readNextTurn && 'arrived as the turn ended, so Codex reads it in the next turn',
  ];
  return words.filter(Boolean).join(' · ');
}
