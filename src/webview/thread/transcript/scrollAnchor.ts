/** How near an end of the transcript counts as being at it, in pixels. */
const EDGE = 24;
/** `scrollTop` is fractional, and the heights are not. */
const ROUNDING = 2;

/**
 * Keeps the end in view as the transcript grows or, once the user has scrolled up, the turn that they are reading.
 * The browser's own anchoring cannot do this: it is off at the very top, which is where earlier turns are loaded.
 */
export class ScrollAnchor {
  following = true;
  /** False while later turns are not loaded, since the end of the page is then not the end of the thread. */
  showsEnd = true;
  private lastTop = 0;
  private anchor: { turn: HTMLElement; offset: number } | null = null;

  constructor(private readonly scroller: HTMLElement) {}

  get atTop(): boolean {
    return !this.following && this.scroller.scrollTop < EDGE;
  }

  /** Call after a scroll, and after the content or the viewport changes. */
  update(): void {
    const { scroller, anchor } = this;
    const scrolled = scroller.scrollTop - this.lastTop;
    const atEnd = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop < (scrolled > 0 ? EDGE : ROUNDING);
    if (atEnd) this.following ||= this.showsEnd;
    else if (scrolled < 0) this.following = false;

    if (this.following && this.showsEnd) scroller.scrollTop = scroller.scrollHeight;
    else if (anchor?.turn.isConnected && topOf(anchor.turn) !== anchor.offset) {
      scroller.scrollTop += topOf(anchor.turn) - anchor.offset;
    }
    // A turn that has just been loaded above is only an estimate of its height, so it would make a bad anchor.
    this.remember(scrolled === 0 && anchor?.turn.isConnected ? anchor.turn : undefined);
  }

  follow(): void {
    this.following = true;
    this.remember();
  }

  /** Stays where it is now, until the user scrolls to the end. `turn` is the one to keep still, if not the top one. */
  hold(turn?: HTMLElement): void {
    this.following = false;
    this.remember(turn);
  }

  private remember(turn = this.turnBeingRead()): void {
    this.anchor = turn ? { turn, offset: topOf(turn) } : null;
    this.lastTop = this.scroller.scrollTop;
  }

  /**
   * The turn to hold still. A turn that has just come into view has only an estimated height, and would push the rest
   * as it is laid out.
   */
  private turnBeingRead(): HTMLElement | undefined {
    if (this.following) return undefined;
    const { scrollTop, clientHeight } = this.scroller;
    const inView = (parent: HTMLElement, selector: string): HTMLElement[] =>
      [...parent.querySelectorAll<HTMLElement>(selector)].filter(
        (box) => topOf(box) + box.offsetHeight > scrollTop && topOf(box) < scrollTop + clientHeight,
      );
    // Groups first, because measuring a turn in one that is out of view would lay it out.
    const turns = inView(this.scroller, '.turn-group').flatMap((group) => inView(group, '.turn'));
    return turns.find((turn) => turn.firstElementChild?.checkVisibility({ contentVisibilityAuto: true })) ?? turns[0];
  }
}

/** How far down the transcript a turn or a group starts. */
function topOf(box: HTMLElement): number {
  return box.offsetTop + (box.parentElement?.closest<HTMLElement>('.turn-group')?.offsetTop ?? 0);
}
