import type { VNode } from 'preact';
import { type BranchView, updateLabel } from '../../../model/forks/branch';
import { type Overlap, overlapWords } from '../../../model/forks/overlap';
import type { PanelCommand } from '../../protocol/messages';
import { Button } from '../button';
import { Icon } from '../icon';
import { ThreadLink } from '../link';
import { Literal } from '../literal';

const MOST_SHOWN = 3;

interface OverlapsProps {
  overlaps: Overlap[];
  branch: BranchView | null | undefined;
  /** Its files can be changed now, and the page has no other button for that. */
  idle: boolean;
  run(command: PanelCommand): unknown;
}

/** The forecast for one task. */
export function Overlaps({ overlaps, branch, idle, run }: OverlapsProps): VNode | null {
  if (overlaps.length === 0) return null;
  // One update brings both the target and the checkout's changes. With neither a lag nor a conflict, it would mend nothing.
  const updatable = overlaps.find(({ other, conflicts }) => !other && (conflicts.length > 0 || branch?.behind));
  return (
    <ul class="overlaps" aria-label="Forecast">
      {overlaps.slice(0, MOST_SHOWN).map((overlap) => {
        const { other, target, conflicts } = overlap;
        const [before, after] = overlapWords(overlap);
        return (
          <li key={other?.id ?? target ?? ''} class={conflicts.length > 0 ? 'overlap' : 'overlap muted'}>
            <Icon name={conflicts.length > 0 ? 'warning' : 'git-merge'} />
            <span>
              {before} {other ? <ThreadLink thread={other} /> : <Literal text={target ?? 'the checkout'} />}{' '}
              <Literal text={after} />{' '}
              <Button look="link" onClick={() => run({ name: 'showOverlap', args: { againstThreadId: other?.id } })}>
                Show Overlap
              </Button>
              {overlap === updatable && idle && (
                <Button look="link" onClick={() => run({ name: 'updateWorktree', args: {} })}>
                  {updateLabel(branch)}
                </Button>
              )}
            </span>
          </li>
        );
      })}
      {overlaps.length > MOST_SHOWN && <li class="muted">It shares files with {overlaps.length - MOST_SHOWN} more.</li>}
    </ul>
  );
}
