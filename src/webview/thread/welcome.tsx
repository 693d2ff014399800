import type { VNode } from 'preact';
import { baseName } from '../../base/disk/pathKey';
import type { ThreadView } from '../../model/thread/threadView';
import { Banner } from '../controls/banner';
import { Icon } from '../controls/icon';

/** What stands in the transcript's place until a thread has started. */
export function Welcome({ view: { cwd, notices, source } }: { view: ThreadView }): VNode {
  return (
    <div class="welcome column">
      <Icon name={source ? 'type-hierarchy-sub' : 'comment-discussion'} />
      <h2>{source ? 'What should the forks try?' : `What should Codex do${cwd ? ` in ${baseName(cwd)}` : ''}?`}</h2>
      {source && <p class="muted">They run at once, each in its own worktree. Give them one prompt, or one each.</p>}
      <p class="muted">
        Type <kbd>@</kbd> for files, <kbd>$</kbd> for skills or <kbd>/</kbd> for commands.
      </p>
      {notices.map((notice) => (
        <Banner key={notice} tone="warning">
          {notice}
        </Banner>
      ))}
    </div>
  );
}
