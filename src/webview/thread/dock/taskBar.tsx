import type { VNode } from 'preact';
import { plural } from '../../../base/words/plural';
import { someOf } from '../../../model/forks/snapshot';
import type { TaskView } from '../../../model/forks/task';
import type { ThreadView } from '../../../model/thread/threadView';
import { Banner } from '../../controls/banner';
import { Button } from '../../controls/button';
import { Icon } from '../../controls/icon';
import { CheckResult, SetupCard } from '../../controls/tasks/jobs';
import { LineCounts } from '../../controls/tasks/lineCounts';
import { Overlaps } from '../../controls/tasks/overlaps';
import { releaseFocus } from '../focus';
import { run } from '../state/commands';

type Name =
  | 'reviewChanges'
  | 'sendComments'
  | 'commit'
  | 'openInSourceControl'
  | 'updateWorktree'
  | 'undoUpdate'
  | 'restoreWorktree'
  | 'sendConflicts';

function Action({ name, label, primary }: { name: Name; label: string; primary?: boolean }): VNode {
  return (
    <Button look={primary ? 'primary' : 'secondary'} onClick={() => run({ name, args: {} })}>
      {label}
    </Button>
  );
}

/** Where the work in a thread's worktree stands, and what can be done with it next. */
export function TaskBar({ view, task }: { view: ThreadView; task: TaskView }): VNode | null {
  const { changes, check, checkCommand, committed, marked, setup } = task;
  if (view.worktree?.removed) {
    return (
      <Banner tone="info" icon="history" actions={<Action name="restoreWorktree" label="Restore Worktree" />}>
        The worktree has been removed.
      </Banner>
    );
  }
  if (setup) {
    return (
      <SetupCard
        job={setup}
        choose={(args) => {
          releaseFocus();
          void run({ name: 'setUp', args });
        }}
      />
    );
  }
  const idle = !view.busy && !view.archived;
  const blocked = marked.length > 0 || task.lastUpdate === 'cutOff';
  return (
    <>
      {blocked && !view.busy && <UpdateBanner task={task} />}
      {changes && (changes.files > 0 || check) && (
        <section class="task" aria-label="Task">
          <div class="task-head">
            <Icon name={committed ? 'git-commit' : 'diff-multiple'} />
            <span role="status">
              {changes.files === 0
                ? 'No changes'
                : `${plural(changes.files, 'file')} ${committed ? 'committed' : 'changed'}`}
            </span>
            {changes.files > 0 && <LineCounts {...changes} />}
            <div class="buttons">
              {changes.files > 0 && <Action name="reviewChanges" label="Review" />}
              {changes.files > 0 && idle && !blocked && !committed && <Action name="commit" label="Commit…" />}
              {committed && <Action name="openInSourceControl" label="Open in Source Control" />}
            </div>
          </div>
          <CheckResult check={check} command={checkCommand} usable={idle} act={(name) => run({ name, args: {} })} />
          <Overlaps overlaps={view.overlaps} idle={idle && !blocked} run={run} />
        </section>
      )}
    </>
  );
}

function UpdateBanner({ task: { marked, lastUpdate } }: { task: TaskView }): VNode {
  const cutOff = lastUpdate === 'cutOff';
  const actions = (
    <>
      {cutOff ? (
        <Action name="updateWorktree" label="Update from Checkout" primary />
      ) : (
        <Action name="sendConflicts" label="Send Conflicts to Codex" primary />
      )}
      <Action name="undoUpdate" label="Undo Update" />
    </>
  );
  return (
    <Banner tone="warning" icon="git-merge" actions={actions}>
      {cutOff
        ? 'The update from the checkout was cut off.'
        : `The update left conflict markers in ${someOf(marked, 3)}.`}
    </Banner>
  );
}

export function Comments({ count }: { count: number }): VNode {
  return (
    <Banner tone="info" icon="comment" actions={<Action name="sendComments" label="Send Comments" primary />}>
      {plural(count, 'review comment')} not sent yet.
    </Banner>
  );
}
