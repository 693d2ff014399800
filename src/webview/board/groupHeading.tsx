import type { VNode } from 'preact';
import { type BoardRow, byEnd, isLandable } from '../../model/board/board';
import { GROUPS, type Group, groupOf } from '../../model/board/stand';
import { Button } from '../controls/button';
import { act } from './state';
import { isTicked, tick } from './ticks';

/** A group's name, and what can be done to all its rows at once. */
export function GroupHeading({ group, everyRow }: { group: Group; everyRow: BoardRow[] }): VNode {
  const rows = everyRow.filter((row) => groupOf(row) === group);
  const landable = rows.filter(isLandable);
  const all = landable.every(isTicked);
  // A task that is being read may have landed too. The command waits for that, and takes only those that have.
  const mayHaveLanded = everyRow.filter((row) => row.task && (row.reading || groupOf(row) === 'landed'));
  const tidy = (): unknown => act('', { name: 'tidyLanded', args: { threadIds: mayHaveLanded.map(({ id }) => id) } });
  return (
    <div class="group-heading">
      <h2>
        {GROUPS[group]} <span class="count">{rows.length}</span>
      </h2>
      {landable.length > 1 && (
        <Button look="link" onClick={() => tick(landable.toSorted(byEnd), !all)}>
          {all ? 'Untick All' : 'Tick All'}
        </Button>
      )}
      {group === 'landed' && rows.length > 0 && (
        <Button look="link" onClick={tidy}>
          Archive and Remove All
        </Button>
      )}
    </div>
  );
}
