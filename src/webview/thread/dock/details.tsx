import type { ComponentChildren, VNode } from 'preact';
import { limitWords } from '../../../model/thread/limit';
import { isNew } from '../../../model/thread/newThread';
import type { ThreadView } from '../../../model/thread/threadView';
import { tokenDetail, totalOf } from '../../../model/thread/tokens';
import { IconButton } from '../../controls/button';
import { Icon } from '../../controls/icon';
import { ThreadLink } from '../../controls/link';
import { STATUSES } from '../../controls/statuses';
import { releaseFocus } from '../focus';
import { ACCESS, HOLDERS } from '../settingLooks';
import { shown } from '../state/shown';

/** All that is known of the thread, in full. */
export function Details({ view }: { view: ThreadView }): VNode | null {
  if (!shown.details.value) return null;
  const { source, access, contextUsed, tokens } = view;
  const rows: Record<string, ComponentChildren> = {
    State: isNew(view.id)
      ? 'Not started'
      : [STATUSES[view.status].text, HOLDERS[view.holder]?.long].filter(Boolean).join('. '),
    Session: !isNew(view.id) && view.id,
    Folder: view.cwd,
    Branch: view.worktree?.branch,
    'Forked from': source && (
      <>
        <ThreadLink thread={source} />
        {source.afterTurn ? `, after turn ${source.afterTurn}` : ''}
      </>
    ),
    Model: [view.model, view.effort].filter(Boolean).join(' '),
    Access: access && `${ACCESS[access].text} (${access})`,
    Mode: view.mode === 'plan' ? 'Plan' : 'Default',
    Context: contextUsed !== null && `${Math.round(contextUsed * 100)}% used`,
    Tokens: tokens && totalOf(tokens.all) > 0 && tokenDetail(tokens.all),
    'By auto-fix': tokens && totalOf(tokens.fixes) > 0 && tokenDetail(tokens.fixes),
    Limits: view.limits.map((limit) => limitWords(limit, Date.now())).join('\n'),
  };
  const close = (): void => {
    releaseFocus();
    shown.details.value = false;
  };
  return (
    <section class="card aside" aria-label="Details" aria-live="polite">
      <h2>
        <Icon name="info" />
        <span class="clipped">Details</span>
        <IconButton icon="close" label="Close details" onClick={close} />
      </h2>
      <dl class="details">
        {Object.entries(rows).map(
          ([term, value]) =>
            value && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}
