import { canLand, isSecured, updateLabel } from '../../../model/forks/branch';
import { isLanding } from '../../../model/forks/landingWords';
import { isNew } from '../../../model/thread/newThread';
import type { ThreadView } from '../../../model/thread/threadView';
import type { MenuGroups, MenuItem } from '../../controls/menu';
import type { PanelCommand, PanelOptions } from '../../protocol/messages';
import { run } from '../state/commands';
import { shown } from '../state/shown';

interface Primary extends MenuItem {
  about: string;
  icon?: string;
  /** It is what the thread is waiting for. */
  pressing?: true;
}

function item(label: string, command: PanelCommand): MenuItem {
  return { label, run: () => run(command) };
}

/** The one action that the header shows, and the menu of the rest. */
export function actionsOf(
  view: ThreadView,
  { place, pinned }: PanelOptions,
): { primary?: Primary; groups: MenuGroups } {
  const { worktree, task, busy, archived, siblings } = view;
  const args = {};
  const move =
    place === 'tab'
      ? item('Show in Side Bar', { name: 'openInSideBar', args })
      : item('Show in a Tab', { name: 'openInTab', args });
  const details = { label: 'Show Details', run: () => (shown.details.value = true) };
  if (isNew(view.id)) return { groups: [[details, move]] };

  const fork = archived ? undefined : item('Fork…', { name: 'fork', args });
  const keep = worktree && !busy ? item('Keep in Checkout…', { name: 'keep', args }) : undefined;
  const state = worktree?.keep?.type;
  const present = task && !worktree?.removed && !isLanding(task.landing) ? task : undefined;
  // Keep is then in the menu of the task's own button, Land.
  const lands = !worktree?.removed && (canLand(task?.branch) || isLanding(task?.landing));
  const tidy = present && !busy ? item('Archive and Remove', { name: 'tidy', args }) : undefined;
  const hasWork =
    task?.changes !== null &&
    task?.changes.files !== 0 &&
    !task?.setup &&
    !task?.marked.length &&
    !task?.branch?.underWay;
  const primary: Primary | undefined =
    state === 'conflicts'
      ? { ...item('Resolve…', { name: 'resolveConflicts', args }), about: 'Resolve the conflicts', pressing: true }
      : tidy && task?.branch?.place === 'landed'
        ? { ...tidy, about: 'Its work has landed. Archive the thread and remove its worktree', pressing: true }
        : keep && hasWork && !lands && !isSecured(task?.branch, worktree?.keep) && state !== 'changing'
          ? { ...keep, about: 'Bring its changes into your checkout, uncommitted', pressing: true }
          : fork && { ...fork, about: 'Fork this thread', icon: 'repo-forked' };
  const hasRelatives = view.source !== null || view.forks.length + siblings.length > 0 || Boolean(view.rewind?.wholeId);
  const groups: MenuGroups = [
    [
      (worktree || Object.keys(view.changedTurns).length > 0) &&
        item('Review Changes', { name: 'reviewChanges', args }),
      present && !busy && lands && item('Land…', { name: 'land', args }),
      present &&
        !busy &&
        lands &&
        task?.pull?.state !== 'open' &&
        item('Open Pull Request…', { name: 'openPullRequest', args }),
      present && !busy && lands && item('Push Branch', { name: 'push', args }),
      present?.pull || present?.branch?.place === 'pushed'
        ? item('Refresh Pull Request', { name: 'refreshPullRequest', args })
        : undefined,
      task?.landing?.type === 'landed' && !busy && item('Undo Land', { name: 'undoLand', args }),
      present && !busy && item('Commit…', { name: 'commit', args }),
      keep,
      worktree?.keep && item('Undo Keep', { name: 'undoKeep', args }),
      present && !busy && item(updateLabel(present.branch), { name: 'updateWorktree', args }),
      present?.lastUpdate && !busy && item('Undo Update', { name: 'undoUpdate', args }),
      siblings.length > 1 && item(view.source ? 'Compare Forks' : 'Compare Attempts', { name: 'compare', args }),
    ],
    [
      present?.appCommand && !present.setup ? item('Open App', { name: 'openApp', args }) : undefined,
      ...(present?.actions ?? []).map((name) => item(`Run: ${name}`, { name: 'runAction', args: { name } })),
      present && !present.setup && !busy && item('Run Set-up', { name: 'setUp', args }),
      present && !present.setup && item('Change Check Command…', { name: 'changeCheck', args }),
      worktree && !worktree.removed && item('Open Worktree…', { name: 'openWorktree', args }),
    ],
    archived
      ? []
      : [
          fork,
          item('Fork into Worktree…', { name: 'fork', args: { worktree: true } }),
          (!worktree || worktree.move === 'applying') &&
            !busy &&
            item('Move to Worktree…', { name: 'moveToWorktree', args }),
          present && worktree?.move && !busy && item('Undo Move', { name: 'undoMove', args }),
          item('Fan Out…', { name: 'fanOut', args }),
          view.rewind && !busy && item('Undo Rewind', { name: 'undoRewind', args }),
        ],
    [
      item('Find in Thread…', { name: 'findInThread', args }),
      hasRelatives && item('Show Fork Graph', { name: 'forkGraph', args }),
      details,
      move,
    ],
    [
      !archived && item('Settings…', { name: 'configure', args }),
      !archived && item('Rename…', { name: 'rename', args }),
      !archived && (pinned ? item('Unpin', { name: 'unpin', args }) : item('Pin', { name: 'pin', args })),
      item('Export as Markdown', { name: 'export', args }),
      !archived && item('Open in Terminal', { name: 'openInTerminal', args }),
      !archived && !busy && item('Archive', { name: 'archive', args }),
      tidy,
    ],
  ];
  return { primary, groups: groups.map((group) => group.filter((each) => each && each.label !== primary?.label)) };
}
