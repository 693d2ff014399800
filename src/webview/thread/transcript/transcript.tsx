import type { VNode } from 'preact';
import { plural } from '../../../base/words/plural';
import type { ThreadView } from '../../../model/thread/threadView';
import { Banner } from '../../controls/banner';
import { Button, IconButton } from '../../controls/button';
import { FoldButton, useFold } from '../../controls/fold';
import { ThreadLink } from '../../controls/link';
import { host } from '../../protocol/host';
import { shown } from '../state/shown';
import { ForkMarks } from './forkMarks';
import { useScrolling } from './scrolling';
import { TurnList } from './turnList';

export function Transcript({ view }: { view: ThreadView }): VNode {
  const turns = shown.turns.value;
  const reveal = shown.reveal.value;
  const [unfolded, toggle] = useFold(turns.some((turn) => turn.inherited && turn.id === reveal?.turnId) && reveal);

  const own = turns.filter((turn) => !turn.inherited);
  const lastInherited = turns.findLast((turn) => turn.inherited);
  const whenFolded = own.length > 0 ? own : turns.slice(-1);
  const pagesBack = view.hasEarlier && (unfolded || !lastInherited);
  const current = view.hasLater || view.archived ? undefined : own.at(-1);
  const { scroller, following, toLatest } = useScrolling(view.hasLater, reveal, pagesBack ? turns[0]?.id : undefined);

  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section class="scroller" aria-label="Transcript" tabIndex={0} {...scroller}>
        <div class="column turns">
          {view.notices.map((notice) => (
            <Banner key={notice} tone="warning">
              {notice}
            </Banner>
          ))}
          {!view.hasEarlier && <ForkMarks turnId={null} />}
          {lastInherited && (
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
          <TurnList
            turns={unfolded ? turns : whenFolded}
            currentId={current?.id}
            lastInheritedId={own.length === 0 && view.hasLater ? undefined : lastInherited?.id}
            reveal={reveal}
          />
          {view.hasLater && <PageButton to="later" />}
          {turns.length === 0 && <p class="placeholder">No messages yet.</p>}
        </div>
      </section>
      {(!following || view.hasLater) && <IconButton icon="arrow-down" label="Go to latest" onClick={toLatest} />}
    </div>
  );
}

function PageButton({ to }: { to: 'earlier' | 'later' }): VNode {
  return (
    <div class="page-button">
      <Button onClick={() => host.postMessage({ type: 'page', to })}>Load {to} turns</Button>
    </div>
  );
}
