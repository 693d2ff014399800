import type { VNode } from 'preact';
import { listOf } from '../../../../base/words/plural';
import { LAND_WHEN_GREEN_WARNING } from '../../../../model/backlog/view';
import type { ThreadView } from '../../../../model/thread/threadView';
import { Icon } from '../../../controls/icon';
import { Menu } from '../../../controls/menu';
import { WhenField } from '../../../controls/tasks/whenField';
import { host } from '../../../protocol/host';
import { choosePlace, place, variants } from '../../state/attempts';
import { flushDraft } from '../../state/draft';
import { landsWhenGreen } from '../../state/terms';

const canWait = ({ source, start }: ThreadView): boolean =>
  Boolean(start) && !source && place.value.worktree && variants.value.length === 0;

/** When a new task starts, and whether it lands by itself. */
export function WaitingMenu({ view }: { view: ThreadView }): VNode | null {
  if (!canWait(view)) return null;
  const now = place.value;
  const chooseAfter = (): void => {
    flushDraft();
    host.postMessage({ type: 'chooseAfter' });
  };
  const starts = [
    { label: 'Start at Once', run: () => choosePlace({ ...now, when: undefined, after: undefined }) },
    { label: 'Start at a Time, or Repeatedly…', run: () => choosePlace({ ...now, when: now.when ?? '' }) },
    { label: 'Start After Other Tasks…', run: chooseAfter },
  ];
  const label = landsWhenGreen.value ? 'Leave the Landing to Me' : 'Land When Green';
  return (
    <Menu
      icon="watch"
      label="When it starts and lands"
      groups={[starts, [{ label, run: () => (landsWhenGreen.value = !landsWhenGreen.value) }]]}
    />
  );
}

/** What has been chosen in that menu. */
export function WaitingTerms({ view }: { view: ThreadView }): VNode | null {
  if (!canWait(view)) return null;
  const now = place.value;
  const { when, after = [] } = now;
  if (when === undefined && after.length === 0 && !landsWhenGreen.value) return null;
  return (
    <div class="waiting-terms">
      {when !== undefined && (
        <WhenField
          words={when}
          placeholder="at once"
          focuses={when === ''}
          onWords={(words) => choosePlace({ ...now, when: words })}
        />
      )}
      {after.length > 0 && (
        <p class="note">
          <Icon name="watch" />
          <bdi>It starts after {listOf(after.map(({ title }) => `“${title}”`))}.</bdi>
        </p>
      )}
      {landsWhenGreen.value && (
        <p class="note pressing">
          <Icon name="warning" />
          {LAND_WHEN_GREEN_WARNING}
        </p>
      )}
    </div>
  );
}
