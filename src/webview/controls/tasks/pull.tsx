// A task's pull request, as the board and the thread's page show it.
import type { VNode } from 'preact';
import type { PullView } from '../../../model/pulls/pullRequest';
import { type PullAction, pullWords } from '../../../model/pulls/pullWords';
import type { PanelCommand } from '../../protocol/messages';
import { Icon } from '../icon';
import { Link } from '../link';

const STATE_ICONS = { merged: 'git-merge', closed: 'git-pull-request-closed', open: 'git-pull-request' };

/** A merge names the commit that this page shows. Conflicts with the base are with commits that may not be here yet. */
export function pullCommand(name: PullAction[1], { commit }: PullView): PanelCommand {
  if (name === 'mergePullRequest') return { name, args: { commit } };
  return name === 'updateWorktree' ? { name, args: { fetch: true, currentFiles: false } } : { name, args: {} };
}

export function PullFacts({ pull }: { pull: PullView }): VNode {
  return (
    <span class="pull" title={pull.problem ?? undefined}>
      <Icon name={STATE_ICONS[pull.state]} />
      <span>
        <Link href={pull.url}>#{pull.number}</Link>
        <bdi>{pullWords(pull).map((words) => ` · ${words}`)}</bdi>
      </span>
    </span>
  );
}
