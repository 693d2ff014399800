import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from '../../../controls/icon';
import { Literal } from '../../../controls/literal';
import { activeRow, type Suggestion, suggestions } from '../../state/suggestions';

export const SUGGESTION_LIST = 'suggestions';

/** The focus stays in the text box, which names the active row. */
export function SuggestionList({ onChoose }: { onChoose(row: Suggestion): void }): VNode | null {
  const list = useRef<HTMLDivElement>(null);
  const { title, rows } = suggestions.value;
  const active = activeRow.value;
  useLayoutEffect(() => {
    const [box, row] = [list.current, list.current?.children[active]];
    // `scrollIntoView` would also scroll the frames that VS Code puts around the page.
    if (box && row instanceof HTMLElement) box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }, [active]);
  if (rows.length === 0) return null;
  return (
    <div id={SUGGESTION_LIST} ref={list} class="suggestions" role="listbox" aria-label={title}>
      {rows.map((row, index) => (
        <div
          key={row.completion}
          id={`${SUGGESTION_LIST}-${index}`}
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onMouseDown={(event) => {
            event.preventDefault();
            onChoose(row);
          }}
        >
          {row.icon && <Icon name={row.icon} />}
          <span class="clipped">
            <Literal text={row.label} />
          </span>
          {row.detail && <span class="clipped muted about">{row.detail}</span>}
        </div>
      ))}
    </div>
  );
}
