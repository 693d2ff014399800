/** How near an end of the transcript counts as being at it, in pixels. */
const EDGE = 24;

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
    const atEnd = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
    if (scroller.scrollTop < this.lastTop) this.following &&= atEnd < 2;
    else if (scroller.scrollTop > this.lastTop) this.following ||= this.showsEnd && atEnd < EDGE;

    if (this.following && this.showsEnd) scroller.scrollTop = scroller.scrollHeight;
    else if (anchor?.turn.isConnected && anchor.turn.offsetTop !== anchor.offset) {
      scroller.scrollTop += anchor.turn.offsetTop - anchor.offset;
    }
    this.remember();
  }

  follow(): void {
    this.following = true;
    this.remember();
    this.update();
  }

  /** Stays where it is now, until the user scrolls to the end. */
  hold(): void {
    this.following = false;
    this.remember();
  }

  private remember(): void {
    const top = this.scroller.scrollTop;
    const turns = this.following ? [] : [...this.scroller.querySelectorAll<HTMLElement>('.turn')];
    const turn = turns.find((turn) => turn.offsetTop + turn.offsetHeight > top);
    this.anchor = turn ? { turn, offset: turn.offsetTop } : null;
    this.lastTop = top;
  }
}
