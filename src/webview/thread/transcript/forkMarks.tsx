import type { VNode } from 'preact';
import { plural } from '../../../base/words/plural';
import { MAX_FORKS, MIN_FORKS } from '../../../model/forks/comparison';
import type { ForkMark, ThreadView } from '../../../model/thread/threadView';
import { Button } from '../../controls/button';
import { Icon } from '../../controls/icon';
import { STATUSES } from '../../controls/statuses';
import { host } from '../../protocol/host';
import { run } from '../state/commands';
import { shown, viewFact } from '../state/shown';

/** The forks made after a turn, or with null those made before the first. */
export function ForkMarks({ turnId }: { turnId: string | null }): VNode | null {
  const forked = viewFact((view) => forksAfter(turnId, view).length > 0);
  return forked ? <Forks turnId={turnId} /> : null;
}

function forksAfter(turnId: string | null, view: ThreadView | null): ForkMark[] {
  return (view?.forks ?? []).filter(({ point }) =>
    turnId === null ? point?.inheritedTurns === 0 : point?.lastInheritedTurnId === turnId,
  );
}

function Forks({ turnId }: { turnId: string | null }): VNode {
  const forks = forksAfter(turnId, shown.view.value);
  const threadIds = forks.slice(-MAX_FORKS).map(({ id }) => id);
  return (
    <div class="note fork-marks">
      <span class="fact">
        <Icon name="repo-forked" />
        {plural(forks.length, 'fork')} from {turnId === null ? 'the start' : 'here'}
      </span>
      {forks.map(({ id, title, status }) => (
        <button
          key={id}
          type="button"
          class="chip"
          title={title}
          onClick={() => host.postMessage({ type: 'openThread', threadId: id })}
        >
          {status !== 'idle' && <Icon name={STATUSES[status].icon} />}
          <bdi class="clipped">{title}</bdi>
          {status !== 'idle' && <span class="detail muted">{STATUSES[status].text.toLowerCase()}</span>}
        </button>
      ))}
      {forks.length >= MIN_FORKS && (
        <Button look="link" onClick={() => run({ name: 'compare', args: { threadIds } })}>
          Compare
        </Button>
      )}
    </div>
  );
}
