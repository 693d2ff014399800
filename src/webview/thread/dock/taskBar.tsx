import { type ComponentChildren, Fragment, h, type VNode } from 'preact';
import { plural } from '../../../base/words/plural';
import { behindWords, branchWords, canLand, isCommitted, isStopped, updateLabel } from '../../../model/forks/branch';
import { isLanding, showsOwnCheck } from '../../../model/forks/landingWords';
import { checkRank, type TaskView, taskFixWords } from '../../../model/forks/task';
import { isOpen, type PullView } from '../../../model/pulls/pullRequest';
import { pullActions } from '../../../model/pulls/pullWords';
import type { ThreadView } from '../../../model/thread/threadView';
import { Banner } from '../../controls/banner';
import { Button } from '../../controls/button';
import { Icon } from '../../controls/icon';
import { Link } from '../../controls/link';
import { AppResult } from '../../controls/tasks/app';
import { CheckResult, SetupCard } from '../../controls/tasks/jobs';
import { LandButton, LandingBanner } from '../../controls/tasks/landing';
import { LineCounts } from '../../controls/tasks/lineCounts';
import { Overlaps } from '../../controls/tasks/overlaps';
import { PullFacts, pullCommand } from '../../controls/tasks/pull';
import { TokenCount } from '../../controls/tokenCount';
import { releaseFocus } from '../focus';
import { run } from '../state/commands';

const MOST_LINKED = 5;

type Name =
  | 'reviewChanges'
  | 'sendComments'
  | 'pushTarget'
  | 'undoLand'
  | 'openInSourceControl'
  | 'updateWorktree'
  | 'undoUpdate'
  | 'resolveConflicts'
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
  const { changes, check, checkCommand, branch, landing, marked, setup } = task;
  const committed = isCommitted(branch);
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
  const nothing = branch?.place === 'landed' ? 'Landed' : 'No changes';
  const fixing = taskFixWords(task);
  const idle = !view.busy && !view.archived && !isLanding(landing);
  const isReturned = landing?.type === 'returned';
  const blocked = marked.length > 0 || task.lastUpdate === 'cutOff' || isStopped(branch);
  const isBehind = branch !== null && behindWords(branch) !== null;
  return (
    <>
      {blocked && !view.busy && !isLanding(landing) && <UpdateBanner task={task} root={view.worktree?.folder ?? ''} />}
      {(isLanding(landing) || (!blocked && !view.busy)) && (
        <LandingBanner landing={landing} usable={idle} act={(name) => run({ name, args: {} })} />
      )}
      {changes && (changes.files > 0 || check || task.app || branchWords(branch).length > 0) && (
        <section class="task" aria-label="Task">
          <div class="task-head">
            <Icon name={committed ? 'git-commit' : 'diff-multiple'} />
            <span role="status">
              <bdi>
                {[changes.files === 0 ? nothing : plural(changes.files, 'file'), ...branchWords(branch)].join(' · ')}
              </bdi>
            </span>
            {changes.files > 0 && <LineCounts {...changes} />}
            {view.tokens && <TokenCount {...view.tokens} />}
            <div class="buttons">
              {changes.files > 0 && <Action name="reviewChanges" label="Review" />}
              {isBehind && idle && !blocked && <Action name="updateWorktree" label={updateLabel(branch)} />}
              {committed && idle && branch?.place !== 'landed' && !isOpen(task.pull) && (
                <Action name="openInSourceControl" label="Open in Source Control" />
              )}
              {canLand(branch) && idle && !blocked && !isOpen(task.pull) && (
                <LandButton
                  isPrimary={!isReturned && checkRank(task) < 2 && view.worktree?.keep?.type !== 'kept'}
                  prefersPull={task.prefersPull}
                  canCommit={!committed}
                  act={(name) => run({ name, args: {} })}
                />
              )}
              {branch?.awaitsPush && <Action name="pushTarget" label="Push" />}
              {branch?.place === 'landed' && landing?.type === 'landed' && idle && (
                <Action name="undoLand" label="Undo Land" />
              )}
            </div>
          </div>
          {task.pull && <PullLine pull={task.pull} usable={idle && !blocked && branch?.place !== 'landed'} />}
          {showsOwnCheck(task) && (
            <CheckResult check={check} command={checkCommand} usable={idle} act={(name) => run({ name, args: {} })} />
          )}
          <AppResult task={task} act={(name) => run({ name, args: {} })} />
          {fixing && (
            <p class="note" role="status">
              <Icon name="wrench" />
              {fixing.charAt(0).toUpperCase() + fixing.slice(1)}
            </p>
          )}
          <Overlaps overlaps={view.overlaps} branch={branch} idle={idle && !blocked && !isBehind} run={run} />
        </section>
      )}
    </>
  );
}

function PullLine({ pull, usable }: { pull: PullView; usable: boolean }): VNode {
  const { actions, isUrged } = pullActions(pull);
  return (
    <>
      <div class="task-head">
        <PullFacts pull={pull} />
        <div class="buttons">
          {(usable && isOpen(pull) ? actions : []).map(([label, name], at) => (
            <Button
              key={name}
              look={isUrged && at === 0 ? 'primary' : 'secondary'}
              onClick={() => run(pullCommand(name, pull))}
            >
              {label}
            </Button>
          ))}
        </div>
      </div>
      {pull.problem && (
        <p class="note">
          <Icon name="warning" />
          {pull.problem}
        </p>
      )}
    </>
  );
}

function UpdateBanner({
  task: { branch, landing, marked, lastUpdate },
  root,
}: {
  task: TaskView;
  root: string;
}): VNode {
  const banner = (words: ComponentChildren, ...actions: (VNode | null)[]): VNode => (
    <Banner tone="warning" icon="git-merge" actions={h(Fragment, null, ...actions)}>
      {words}
    </Banner>
  );
  if (isStopped(branch))
    return banner(
      `Git has stopped in a ${branch?.underWay} in the worktree. Finish or abort it there.`,
      <Action name="openInSourceControl" label="Open in Source Control" />,
    );
  const undo = lastUpdate && <Action name="undoUpdate" label="Undo Update" />;
  if (lastUpdate === 'cutOff') {
    const finish = (): unknown => run({ name: 'updateWorktree', args: { fetch: false } });
    return banner(
      'The update was cut off.',
      <Button look="primary" onClick={finish}>
        {updateLabel(branch)}
      </Button>,
      undo,
    );
  }
  const links = marked.slice(0, MOST_LINKED).map((name, at) => (
    <span key={name}>
      {at > 0 && ', '}
      <Link href={`${root}/${name}`}>
        <bdi>{name}</bdi>
      </Link>
    </span>
  ));
  return banner(
    <>
      {landing?.type === 'returned' && `Not landed. ${landing.reason} `}
      There are conflicts in {links}
      {marked.length > MOST_LINKED && ` and ${marked.length - MOST_LINKED} more`}. Resolve them, and then land or
      commit.
    </>,
    <Action name="sendConflicts" label="Send Conflicts to Codex" primary />,
    <Action name="resolveConflicts" label="Resolve…" />,
    undo,
  );
}

export function Comments({ count }: { count: number }): VNode {
  return (
    <Banner tone="info" icon="comment" actions={<Action name="sendComments" label="Send Comments" primary />}>
      {plural(count, 'review comment')} not sent yet.
    </Banner>
  );
}
