import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { releaseFocus } from '../../focus';

function rowsOf(list: HTMLElement | null): HTMLElement[] {
  return [...(list?.querySelectorAll<HTMLElement>('[role=row]') ?? [])];
}

/** Where an arrow, Home or End takes the focus from `row`: to another row, or along its buttons. */
export function focusTarget(row: HTMLElement, key: string): HTMLElement | undefined {
  const rows = rowsOf(row.parentElement);
  const along = [
    ...row.querySelectorAll<HTMLElement>('.grip'),
    row,
    ...row.querySelectorAll<HTMLElement>('.message-actions button'),
  ];
  const focused = along.find((stop) => stop === document.activeElement) ?? row;
  const targets: Record<string, HTMLElement | undefined> = {
    ArrowUp: rows[rows.indexOf(row) - 1] ?? row,
    ArrowDown: rows[rows.indexOf(row) + 1] ?? row,
    Home: rows[0],
    End: rows.at(-1),
    ArrowLeft: along[along.indexOf(focused) - 1] ?? focused,
    ArrowRight: along[along.indexOf(focused) + 1] ?? focused,
  };
  return targets[key];
}

/**
 * The browser drops the focus when its element is moved or removed. This puts it back: on the same control, else on
 * its row, else on the row that took its place.
 */
export function useFocusHeld(list: RefObject<HTMLElement | null>): void {
  // Read while rendering, which is before the document changes.
  const focused = document.hasFocus() ? document.activeElement : null;
  const before = rowsOf(list.current);
  const index = before.findIndex((row) => row.contains(focused));

  useLayoutEffect(() => {
    if (index < 0) return;
    const rows = rowsOf(list.current);
    const target = [focused, before[index], rows[index], rows.at(-1)].find((element) => element?.isConnected);
    if (document.activeElement === document.body && target instanceof HTMLElement) target.focus();
    if (rows[index] !== before[index]) target?.scrollIntoView({ block: 'nearest' });
  });
  useLayoutEffect(() => {
    const element = list.current;
    return () => void (document.hasFocus() && element?.contains(document.activeElement) && releaseFocus());
  }, []);
}
