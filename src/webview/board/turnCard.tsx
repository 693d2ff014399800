import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Lane } from '../../model/board/forkGraph';
import { someOf } from '../../model/forks/snapshot';
import { Button } from '../controls/button';
import { Icon } from '../controls/icon';
import { Literal } from '../controls/literal';
import { host } from '../protocol/host';
import type { PanelCommand } from '../protocol/messages';
import { markWords } from './graphMarks';
import { act, board } from './state';

/** An arrow key crosses many turns on its way to one. */
const REST_MS = 60;

/** The turn that is pointed at or chosen, and what can be done from it. For a thread's label, that is its last turn. */
export function TurnCard({ lane, index: given }: { lane: Lane | undefined; index: number | null }): VNode {
  const index = given ?? (lane?.turns.length ?? 0) - 1;
  const turn = lane?.turns[index];
  useEffect(() => {
    const ask = (): void => lane && turn && host.postMessage({ type: 'describe', threadId: lane.id, turnId: turn.id });
    const timer = setTimeout(ask, REST_MS);
    return () => clearTimeout(timer);
  }, [lane?.id, turn?.id, turn?.status]);
  if (!lane || !turn) return <div class="turn-card muted">{lane && 'This thread has no turn of its own yet.'}</div>;

  const detail = board.details.value.get(turn.id);
  const [turnId, afterTurnId] = [turn.id, turn.id];
  const button = (label: string, command: PanelCommand): VNode => (
    <Button onClick={() => act(lane.id, command)}>{label}</Button>
  );
  const canFork = lane.state !== 'archived' && turn.status !== 'running';
  return (
    <div class="turn-card">
      <div class="turn-words" role="status">
        <p class="turn-prompt">
          <strong>{markWords(lane, { index, count: 1 })}</strong>{' '}
          <bdi>{detail && (detail.prompt || 'It has no prompt.')}</bdi>
        </p>
        <p class="fact muted">
          {detail && <Icon name="diff-multiple" />}
          <span class="clipped">
            {detail && (
              <Literal
                text={
                  detail.files
                    ? someOf(
                        detail.files.map((name) =>
                          detail.unknown?.includes(name) ? `${name} (author not known)` : name,
                        ),
                      ) || 'It changed no file.'
                    : 'It has no snapshots.'
                }
              />
            )}
          </span>
        </p>
      </div>
      <div class="buttons">
        {button('Open', { name: 'open', args: { turnId } })}
        {detail?.files?.length ? button('Show Changes', { name: 'showChanges', args: { turnId } }) : null}
        {canFork && button('Fork…', { name: 'fork', args: { afterTurnId } })}
        {canFork && button('Fork into Worktree…', { name: 'fork', args: { afterTurnId, worktree: true } })}
        {canFork && button('Fan Out…', { name: 'fanOut', args: { afterTurnId } })}
        {lane.state !== 'archived' &&
          lane.state !== 'rewound' &&
          button('Rewind…', { name: 'rewind', args: { turnId } })}
      </div>
    </div>
  );
}
