import type { VNode } from 'preact';
import { isNew } from '../../../model/thread/newThread';
import type { ThreadView } from '../../../model/thread/threadView';
import { Button } from '../../controls/button';
import { Icon } from '../../controls/icon';
import { Menu } from '../../controls/menu';
import { STATUSES } from '../../controls/statuses';
import { run } from '../state/commands';
import { shown } from '../state/shown';
import { actionsOf } from './actions';
import { Facts } from './facts';

/** Two lines: which thread it is, with its state and its actions, and where it stands. */
export function Header({ view }: { view: ThreadView }): VNode {
  const { place } = shown.options.value;
  const { primary, groups } = actionsOf(view, shown.options.value);
  const status = STATUSES[view.status];
  return (
    <header class="header">
      <div class="column">
        <div class="header-title">
          <h1 title={view.title}>{place === 'sideBar' ? <Switcher title={view.title} /> : view.title}</h1>
          <span class={`fact status ${view.status}`} role="status">
            {view.status !== 'idle' && <Icon name={status.icon} />}
            <span class={view.status === 'idle' ? 'unseen-label' : undefined}>{isNew(view.id) ? '' : status.text}</span>
          </span>
          {primary && (
            <Button look={primary.pressing ? 'primary' : 'quiet'} title={primary.about} onClick={primary.run}>
              {primary.icon && <Icon name={primary.icon} />}
              <span class={primary.icon && 'spare-label'}>{primary.label}</span>
            </Button>
          )}
          <Menu icon="ellipsis" label="Thread actions" groups={groups} />
        </div>
        <Facts view={view} />
      </div>
    </header>
  );
}

function Switcher({ title }: { title: string }): VNode {
  return (
    <button
      type="button"
      class="fact setting"
      title={`Switch thread: ${title}`}
      onClick={() => run({ name: 'switchThread', args: {} })}
    >
      <span class="clipped">{title}</span>
      <span class="unseen-label">, switch thread</span>
      <Icon name="chevron-down" />
    </button>
  );
}
