import type { VNode } from 'preact';
import { type BoardRow, byEnd } from '../../model/board/board';
import { GROUPS, type Group } from '../../model/board/stand';
import { Button } from '../controls/button';
import { act } from './state';
import { isTicked, tick } from './ticks';

/** A group's name, and what can be done to all its rows at once. */
export function GroupHeading({ group, rows }: { group: Group; rows: BoardRow[] }): VNode {
  const all = rows.every(isTicked);
  const tidy = (): unknown => act('', { name: 'tidyLanded', args: { threadIds: rows.map(({ id }) => id) } });
  return (
    <div class="group-heading">
      <h2>
        {GROUPS[group]} <span class="count">{rows.length}</span>
      </h2>
      {group === 'ready' && rows.length > 1 && (
        <Button look="link" onClick={() => tick(rows.toSorted(byEnd), !all)}>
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
