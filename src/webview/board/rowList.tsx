import { Component, createRef, type VNode } from 'preact';
import { type BoardRow, type Places, placeRows } from '../../model/board/board';
import { GROUPS, type Group, groupOf } from '../../model/board/stand';
import { Fallback } from '../controls/fallback';
import { GroupHeading } from './groupHeading';
import { Row } from './row';

interface Props {
  rows: BoardRow[];
  /** Null while some task waits. */
  invitation: VNode | null;
  summary: VNode;
  /** It follows the working threads. */
  waiting: VNode;
}

interface Anchor {
  row: HTMLElement;
  top: number;
}

const rowAt = (target: EventTarget | null): HTMLElement | null =>
  target instanceof Element ? target.closest<HTMLElement>('.row') : null;

/**
 * The rows, in their groups. The one under the pointer and the one with the focus stay in their groups, and the first of
 * those also stays at its place on the screen: the list scrolls, or is padded, by as much as what is above it has changed.
 */
export class RowList extends Component<Props> {
  private readonly scroller = createRef<HTMLDivElement>();
  private places: Places | null = null;
  private pointed: HTMLElement | null = null;
  /** What holding a row has added, in pixels, which is given back when none is held. */
  private lent = { scroll: 0, above: 0, below: 0 };

  override componentDidMount(): void {
    window.addEventListener('blur', this.release);
  }

  override componentWillUnmount(): void {
    window.removeEventListener('blur', this.release);
  }

  override getSnapshotBeforeUpdate(): Anchor | null {
    const [row] = this.held;
    return row ? { row, top: row.getBoundingClientRect().top } : null;
  }

  override componentDidUpdate(_props: Props, _state: unknown, anchor: Anchor | null): void {
    const { lent } = this;
    const scroller = this.scroller.current;
    if (!scroller) return;
    const pad = (): void => scroller.style.setProperty('--lent', `${lent.above}px ${lent.below}px`);
    if (!anchor?.row.isConnected) {
      const { scroll } = lent;
      Object.assign(lent, { scroll: 0, above: 0, below: 0 });
      pad();
      if (scroll) scroller.scrollTop -= scroll;
      return;
    }
    const drift = (): number => anchor.row.getBoundingClientRect().top - anchor.top;
    if (Math.abs(drift()) < 0.5) return;
    // Padding goes before it scrolls down, and comes only once it cannot scroll up.
    lent.above = Math.max(0, lent.above - Math.max(0, drift()) - Math.min(0, drift() + scroller.scrollTop));
    pad();
    const wanted = scroller.scrollTop + drift();
    const content = scroller.firstElementChild?.getBoundingClientRect().height ?? 0;
    lent.below += Math.max(0, wanted + scroller.clientHeight - content);
    pad();
    lent.scroll += wanted - scroller.scrollTop;
    scroller.scrollTop = wanted;
  }

  render({ rows, invitation, summary, waiting }: Props): VNode {
    const places = placeRows(this.places, rows, new Set(this.held.map(({ dataset }) => dataset.thread ?? '')));
    this.places = places;
    // If it shrank, as when its request is answered, the next row's buttons would come under the pointer.
    const pointed = {
      id: this.pointed?.dataset.thread,
      minHeight: `${this.pointed?.getBoundingClientRect().height}px`,
    };
    const isQuiet =
      places.needsYou.length +
        places.working.length +
        places.unknown.length +
        places.ready.length +
        places.inReview.length +
        places.review.length +
        places.landed.length ===
      0;
    const rowIn = (group: Group, row: BoardRow): VNode => (
      <li
        key={row.id}
        class="row"
        data-thread={row.id}
        tabIndex={-1}
        style={row.id === pointed.id ? { minHeight: pointed.minHeight } : undefined}
      >
        <Fallback text={() => row.title}>
          <Row row={row} movesTo={rows.includes(row) ? (groupOf(row) === group ? null : groupOf(row)) : 'nowhere'} />
        </Fallback>
      </li>
    );
    return (
      <div
        class="rows"
        ref={this.scroller}
        onPointerMove={({ target }) => this.point(rowAt(target))}
        onPointerLeave={() => this.point(null)}
        onFocusOut={this.release}
        onWheel={() => (this.lent.scroll = 0)}
      >
        <div class="groups">
          {summary}
          {isQuiet && invitation}
          {(Object.keys(GROUPS) as Group[]).map((group) => [
            places[group].length > 0 && (
              <section key={group} class={`group ${group}`} aria-label={GROUPS[group]}>
                <GroupHeading group={group} everyRow={rows} />
                <ul>{places[group].map((row) => rowIn(group, row))}</ul>
              </section>
            ),
            group === 'working' && waiting,
          ])}
        </div>
      </div>
    );
  }

  private get held(): HTMLElement[] {
    const focused = document.hasFocus() ? rowAt(document.activeElement) : null;
    return [this.pointed, focused].filter((row): row is HTMLElement => row?.isConnected ?? false);
  }

  /** It waits, because between two rows' focus there is a moment with none. */
  private readonly release = (): void => void setTimeout(() => this.forceUpdate());

  private point(row: HTMLElement | null): void {
    if (row === this.pointed) return;
    this.pointed = row;
    this.forceUpdate();
  }
}
