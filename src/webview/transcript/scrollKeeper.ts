/** How near an end of the transcript counts as being at it, in pixels. */
const EDGE = 24;
/** `scrollTop` is fractional, and the heights are not. */
const ROUNDING = 2;

/**
 * Keeps the end in view as the transcript grows or, once the user has scrolled up, the turn that they are reading.
 * The browser's own anchoring cannot do this: it is off at the very top, which is where earlier turns are loaded.
 */
export class ScrollKeeper {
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
    else if (anchor?.turn.isConnected && anchor.turn.offsetTop !== anchor.offset) {
      scroller.scrollTop += anchor.turn.offsetTop - anchor.offset;
    }
    // A turn that has just been loaded above is only an estimate of its height, so it would make a bad anchor.
    this.remember(scrolled === 0 && anchor?.turn.isConnected ? anchor.turn : undefined);
  }

  follow(): void {
    this.following = true;
    this.remember();
  }

  /** Stays where it is now, until the user scrolls to the end. */
  hold(): void {
    this.following = false;
    this.remember();
  }

  private remember(turn = this.topTurn()): void {
    this.anchor = turn ? { turn, offset: turn.offsetTop } : null;
    this.lastTop = this.scroller.scrollTop;
  }

  private topTurn(): HTMLElement | undefined {
    const top = this.scroller.scrollTop;
    const turns = this.following ? [] : [...this.scroller.querySelectorAll<HTMLElement>('.turn')];
    return turns.find((turn) => turn.offsetTop + turn.offsetHeight > top);
  }
}
