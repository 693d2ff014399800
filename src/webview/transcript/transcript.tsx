import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ThreadView } from '../../model/threadView';
import { Banner } from '../controls/banner';
import { Button, IconButton } from '../controls/button';
import { FoldButton, useFold } from '../controls/fold';
import { ThreadLink } from '../controls/link';
import { plural } from '../format';
import { host } from '../host';
import { useCell } from '../state/cell';
import { type Reveal, shown } from '../state/shown';
import { submitted } from '../state/submission';
import { revealTurn } from './reveal';
import { ScrollKeeper } from './scrollKeeper';
import { TurnView } from './turnView';

export function Transcript({ view }: { view: ThreadView }): VNode {
  const turns = useCell(shown.turns);
  const reveal = useCell(shown.reveal);
  const [unfolded, toggle] = useFold(turns.some((turn) => turn.inherited && turn.id === reveal?.turnId));

  const own = turns.filter((turn) => !turn.inherited);
  const inherits = own.length < turns.length;
  const whenFolded = own.length > 0 ? own : turns.slice(-1);
  const pagesBack = view.hasEarlier && (unfolded || !inherits);
  const current = view.hasLater || view.archived ? undefined : own.at(-1);
  const { scroller, following, onScroll, toLatest } = useScrolling(view, reveal, pagesBack ? turns[0]?.id : undefined);

  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section class="scroller" aria-label="Transcript" tabIndex={0} ref={scroller} onScroll={onScroll}>
        <div class="column turns">
          {view.notices.map((notice) => (
            <Banner key={notice} tone="warning">
              {notice}
            </Banner>
          ))}
          {inherits && (
            <div class="note inherited">
              <FoldButton open={unfolded} onClick={toggle}>
                {view.source?.afterTurn ? plural(view.source.afterTurn, 'inherited turn') : 'Inherited turns'}
              </FoldButton>
              {view.source && (
                <span class="clipped">
                  from <ThreadLink thread={view.source} />
                </span>
              )}
            </div>
          )}
          {pagesBack && <PageButton to="earlier" />}
          {(unfolded ? turns : whenFolded).flatMap((turn) => [
            ...(inherits && unfolded && turn === own[0] ? [<ForkLine key="fork line" />] : []),
            <TurnView
              key={turn.id}
              turn={turn}
              current={turn === current}
              highlight={turn.id === reveal?.turnId ? reveal.highlight : undefined}
            />,
          ])}
          {inherits && own.length === 0 && !view.hasLater && <ForkLine />}
          {view.hasLater && <PageButton to="later" />}
          {turns.length === 0 && <p class="placeholder">No messages yet.</p>}
        </div>
      </section>
      {(!following || view.hasLater) && <IconButton icon="arrow-down" label="Go to latest" onClick={toLatest} />}
    </div>
  );
}

function ForkLine(): VNode {
  return <p class="fork-line">This fork starts here</p>;
}

function PageButton({ to }: { to: 'earlier' | 'later' }): VNode {
  return (
    <div class="page-button">
      <Button onClick={() => host.postMessage({ type: 'page', to })}>Load {to} turns</Button>
    </div>
  );
}

interface Scrolling {
  scroller: { current: HTMLElement | null };
  following: boolean;
  onScroll(): void;
  toLatest(): void;
}

/** `earlierThan` is the first turn's id, if reaching the top should load the ones before it. */
function useScrolling(view: ThreadView, reveal: Reveal | null, earlierThan: string | undefined): Scrolling {
  const scroller = useRef<HTMLElement>(null);
  const keeper = useRef<ScrollKeeper>(null);
  const revealed = useRef<Reveal>(null);
  const askedBefore = useRef<string>(null);
  const [following, setFollowing] = useState(true);

  const update = (): void => {
    keeper.current?.update();
    setFollowing(keeper.current?.following ?? true);
  };
  const toLatest = (): void => {
    if (shown.view.get()?.hasLater) host.postMessage({ type: 'page', to: 'latest' });
    keeper.current?.follow();
    setFollowing(true);
  };
  const onScroll = (): void => {
    update();
    if (!keeper.current?.atTop) askedBefore.current = null;
    else if (earlierThan !== undefined && askedBefore.current !== earlierThan) {
      askedBefore.current = earlierThan;
      host.postMessage({ type: 'page', to: 'earlier' });
    }
  };

  useLayoutEffect(() => {
    if (!scroller.current) return undefined;
    keeper.current = new ScrollKeeper(scroller.current);
    const sizes = new ResizeObserver(update);
    for (const element of [scroller.current, ...scroller.current.children]) sizes.observe(element);
    const submissions = submitted.on(toLatest);
    return () => {
      sizes.disconnect();
      submissions.dispose();
    };
  }, []);

  useLayoutEffect(() => {
    if (!keeper.current) return;
    keeper.current.showsEnd = !view.hasLater;
    if (!reveal || reveal === revealed.current) return;
    // The turn can arrive in a later update than the request to reveal it.
    const turn = scroller.current?.querySelector<HTMLElement>(`[data-turn="${CSS.escape(reveal.turnId)}"]`);
    if (!turn) return;
    revealed.current = reveal;
    revealTurn(turn, reveal.highlight);
    keeper.current.hold();
    update();
  });

  return { scroller, following, onScroll, toLatest };
}
