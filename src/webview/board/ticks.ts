// Which ready tasks Land in the heading would take.
import { signal } from '@preact/signals';
import { type BoardRow, byEnd, isLandable, startsTicked } from '../../model/board/board';
import { host } from '../protocol/host';

const memory = host.getState();
/** What the user has chosen, in the order in which they did. It outlasts a reload, so that no unticked task is ticked again. */
const chosen = signal<ReadonlyMap<string, boolean>>(new Map(memory && 'ticks' in memory ? memory.ticks : []));

export const isTicked = (row: BoardRow): boolean => chosen.value.get(row.id) ?? startsTicked(row);

export function tick(rows: BoardRow[], ticked: boolean): void {
  const changed = rows.filter((row) => isTicked(row) !== ticked).map(({ id }) => id);
  const others = [...chosen.value].filter(([id]) => !changed.includes(id));
  chosen.value = new Map([...others, ...changed.map((id) => [id, ticked] as const)]);
  host.setState({ ...host.getState(), ticks: [...chosen.value] });
}

/** Those that started ticked come first, as they finished, and then the rest as they were ticked. */
export function tickedIds(rows: BoardRow[]): string[] {
  const order = [...chosen.value.keys()];
  return rows
    .filter((row) => isLandable(row) && isTicked(row))
    .sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id) || byEnd(a, b))
    .map(({ id }) => id);
}
