import type { VNode } from 'preact';
import { plural } from '../../base/words/plural';
import type { PastRun } from '../../model/backlog/entry';
import { isLate } from '../../model/backlog/schedule';
import type { WaitingRow } from '../../model/backlog/view';
import type { BoardView } from '../../model/board/board';
import { clockTime } from '../../model/thread/failure';
import { Button } from '../controls/button';
import { Fallback } from '../controls/fallback';
import { Fold } from '../controls/fold';
import { Icon } from '../controls/icon';
import { ThreadLink } from '../controls/link';
import { Menu } from '../controls/menu';
import { act, board, choose } from './state';

const OUTCOMES: Record<PastRun['outcome'], string> = {
  unchanged: 'changed nothing',
  landed: 'landed',
  removed: 'removed',
};

/** The tasks that have no thread yet, and the schedules. */
export function WaitingGroup({ view: { backlog, everywhere } }: { view: BoardView }): VNode | null {
  if (!backlog || (backlog.count === 0 && !backlog.isPaused)) return null;
  const { waiting, count, isPaused } = backlog;
  return (
    <section class="group waiting" aria-label="Waiting">
      <div class="group-heading">
        <h2>
          Waiting <span class="count">{count}</span>
        </h2>
        <Button
          look={isPaused ? 'primary' : 'link'}
          onClick={() => act('', { name: isPaused ? 'resumeTasks' : 'pauseTasks', args: { everywhere } })}
        >
          {isPaused ? 'Resume Waiting Tasks' : 'Pause Waiting Tasks'}
        </Button>
      </div>
      <ul>
        {waiting.map((row, at) => (
          <li key={row.taskId} class={row.needsYou ? 'row stuck' : 'row'} data-task={row.taskId} tabIndex={-1}>
            <Fallback text={() => row.title}>
              <Waiting row={row} isFirst={at === 0} isLast={at === count - 1} />
            </Fallback>
          </li>
        ))}
      </ul>
      {count > waiting.length && (
        <Button look="link" onClick={() => choose({ allWaiting: true })}>
          Show All {count}
        </Button>
      )}
    </section>
  );
}

function Waiting({ row, isFirst, isLast }: { row: WaitingRow; isFirst: boolean; isLast: boolean }): VNode {
  const { taskId, title, reason, needsYou, isPaused, isStarting, repeat, history, landWhenGreen } = row;
  const icon = isStarting ? 'loading' : needsYou ? 'warning' : isPaused ? 'debug-pause' : repeat ? 'calendar' : 'watch';
  const run = (name: 'startTask' | 'editTask' | 'cancelTask') => (): unknown => act('', { name, args: { taskId } });
  const move = (args: { by: 'up' | 'down' } | { to: number }) => (): unknown =>
    act('', { name: 'moveTask', args: { taskId, ...args } });
  const start = repeat ? 'Run Now' : 'Start Now';
  const moves = [
    !isFirst && { label: 'Move to Top', run: move({ to: 0 }) },
    !isFirst && { label: 'Move Up', run: move({ by: 'up' }) },
    !isLast && { label: 'Move Down', run: move({ by: 'down' }) },
  ];
  return (
    <div class="row-body">
      <Icon name={icon} />
      <h3>
        <bdi class="clipped" title={row.text.slice(0, 1000)}>
          {title}
        </bdi>
      </h3>
      <div class="facts">{landWhenGreen && <span>lands when green</span>}</div>
      <p class="words said">{reason}</p>
      <div class="row-actions">
        {!isStarting && (
          <>
            <Button aria-label={`${start}: ${title}`} onClick={run('startTask')}>
              {start}
            </Button>
            <Button aria-label={`Edit: ${title}`} onClick={run('editTask')}>
              Edit
            </Button>
            <Menu
              icon="ellipsis"
              label={`More for ${title}`}
              groups={[moves, [{ label: 'Cancel Task…', run: run('cancelTask') }]]}
            />
          </>
        )}
      </div>
      {history.length > 0 && <History runs={history} />}
    </div>
  );
}

function History({ runs }: { runs: PastRun[] }): VNode {
  return (
    <Fold summary={plural(runs.length, 'past run')}>
      <ul class="past-runs">
        {runs.toReversed().map(({ threadId, dueAt, startedAt, outcome, answer }) => (
          <li key={threadId}>
            <ThreadLink thread={{ id: threadId, title: clockTime(startedAt, board.now.peek()) }} />
            <span class="muted">{`${isLate(dueAt, startedAt) ? ' · late' : ''} · ${OUTCOMES[outcome]}`}</span>
            <p class="said" dir="auto">
              {answer}
            </p>
          </li>
        ))}
      </ul>
    </Fold>
  );
}
