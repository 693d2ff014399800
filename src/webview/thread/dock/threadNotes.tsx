import type { VNode } from 'preact';
import { plural } from '../../../base/words/plural';
import type { ThreadView } from '../../../model/thread/threadView';
import { IconButton } from '../../controls/button';
import { Fold } from '../../controls/fold';
import { firstLine } from '../../controls/format';
import { Icon } from '../../controls/icon';
import { ThreadLink } from '../../controls/link';
import { Pane } from '../../controls/pane';
import { STATUSES } from '../../controls/statuses';
import { host } from '../../protocol/host';
import { releaseFocus } from '../focus';

export function Warnings({ warnings }: Pick<ThreadView, 'warnings'>): VNode | null {
  if (warnings[0] === undefined) return null;
  const summary = `${plural(warnings.length, 'warning')} from Codex: ${firstLine(warnings[0])}`;
  const dismiss = (): void => {
    releaseFocus();
    host.postMessage({ type: 'dismiss', warnings });
  };
  return (
    <div class="warnings">
      <Fold
        icon="warning"
        summary={<span class="clipped">{summary}</span>}
        actions={<IconButton icon="close" label="Dismiss warnings" onClick={dismiss} />}
      >
        <Pane>{warnings.join('\n\n')}</Pane>
      </Fold>
    </div>
  );
}

/** The threads that work for this one. */
export function Workers({ label, threads }: { label: string; threads: ThreadView['subagents'] }): VNode | null {
  if (threads.length === 0) return null;
  return (
    <div class="facts subagents">
      <span class="fact">
        <Icon name="hubot" />
        {label}:
      </span>
      {threads.map((child) => (
        <span key={child.id} class="fact">
          <span class="clipped">
            <ThreadLink thread={child} />
          </span>
          ({STATUSES[child.status].text.toLowerCase()})
        </span>
      ))}
    </div>
  );
}
