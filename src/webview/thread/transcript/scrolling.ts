import type { Ref } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { host } from '../../protocol/host';
import { type Reveal, shown } from '../state/shown';
import { submitted } from '../state/submission';
import { revealTurn } from './reveal';
import { ScrollAnchor } from './scrollAnchor';

interface Scrolling {
  /** Props for the element that scrolls. */
  scroller: { ref: Ref<HTMLElement>; onScroll(): void; onClickCapture(event: MouseEvent): void };
  following: boolean;
  toLatest(): void;
}

/** `earlierThan` is the first turn's id, if reaching the top should load the ones before it. */
export function useScrolling(hasLater: boolean, reveal: Reveal | null, earlierThan: string | undefined): Scrolling {
  const ref = useRef<HTMLElement>(null);
  const keeper = useRef<ScrollAnchor>(null);
  const revealed = useRef<Reveal>(null);
  const askedBefore = useRef<string>(null);
  const [following, setFollowing] = useState(true);

  const update = (): void => {
    keeper.current?.update();
    setFollowing(keeper.current?.following ?? true);
  };
  const toLatest = (): void => {
    if (shown.view.value?.hasLater) host.postMessage({ type: 'page', to: 'latest' });
    keeper.current?.follow();
    update();
  };
  const onScroll = (): void => {
    update();
    if (!keeper.current?.atTop) askedBefore.current = null;
    else if (earlierThan !== undefined && askedBefore.current !== earlierThan) {
      askedBefore.current = earlierThan;
      host.postMessage({ type: 'page', to: 'earlier' });
    }
  };
  const onClickCapture = ({ target }: MouseEvent): void => {
    // Following the end would carry off the row that the user is unfolding.
    if (target instanceof Element && target.closest('[aria-expanded=false]')) keeper.current?.hold();
  };

  useLayoutEffect(() => {
    if (!ref.current) return undefined;
    keeper.current = new ScrollAnchor(ref.current);
    const sizes = new ResizeObserver(update);
    for (const element of [ref.current, ...ref.current.children]) sizes.observe(element);
    const submissions = submitted.on(toLatest);
    return () => {
      sizes.disconnect();
      submissions.dispose();
    };
  }, []);

  useLayoutEffect(() => {
    if (!keeper.current) return;
    keeper.current.showsEnd = !hasLater;
    if (!reveal || reveal === revealed.current) return;
    // The turn can arrive in a later update than the request to reveal it.
    const turn = ref.current?.querySelector<HTMLElement>('.turn.revealed');
    if (!turn) return;
    revealed.current = reveal;
    revealTurn(turn, reveal.highlight);
    keeper.current.hold(turn);
    update();
  });

  return { scroller: { ref, onScroll, onClickCapture }, following, toLatest };
}
