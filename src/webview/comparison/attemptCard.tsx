import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { canLand, isCommitted, isSecured } from '../../model/forks/branch';
import type { Attempt, CommandRun } from '../../model/forks/comparison';
import { isActive, jobWords } from '../../model/forks/job';
import { isLanding } from '../../model/forks/landingWords';
import { checkRank } from '../../model/forks/task';
import { keepWords } from '../../model/forks/undoStep';
import { isBusy } from '../../model/thread/thread';
import { Button, IconButton } from '../controls/button';
import { Fallback } from '../controls/fallback';
import { firstLine, turnTime } from '../controls/format';
import { Icon } from '../controls/icon';
import { LinkOwner, ThreadLink } from '../controls/link';
import { Literal } from '../controls/literal';
import { STATUSES } from '../controls/statuses';
import { AppResult } from '../controls/tasks/app';
import { BranchFacts } from '../controls/tasks/branchFacts';
import { CheckResult, SetupCard } from '../controls/tasks/jobs';
import { KEEP_ICONS } from '../controls/tasks/keepIcons';
import { LandButton, LandingBanner } from '../controls/tasks/landing';
import { TokenCount } from '../controls/tokenCount';
import { Markdown } from '../markdown/markdown';
import { host } from '../protocol/host';
import { act } from './act';
import { ChangedFiles } from './changedFiles';

function stateOf(attempt: Attempt): { icon: string; text: string } {
  const { status, lastTurn, archived, worktree, task } = attempt;
  if (isBusy(status)) return STATUSES[status];
  if (isLanding(task?.landing)) return { icon: 'loading', text: 'Landing' };
  if (task?.branch?.place === 'landed') return { icon: 'git-merge', text: 'Landed' };
  if (worktree?.keep) return { icon: KEEP_ICONS[worktree.keep.type], text: keepWords(worktree.keep) };
  if (task?.setup) return { icon: isActive(task.setup) ? 'loading' : 'tools', text: jobWords('setup', task.setup) };
  if (archived) return { icon: 'archive', text: 'Archived' };
  if (lastTurn === 'failed') return STATUSES.failed;
  if (lastTurn === 'interrupted') return { icon: 'stop-circle', text: 'Stopped' };
  if (lastTurn === 'unfinished') return { icon: 'debug-disconnect', text: 'Interrupted' };
  // That a turn has ended says nothing of whether its work is right, so only a check earns a tick.
  const icon = ['check', 'circle-filled', 'error'][checkRank(task)] ?? '';
  return lastTurn
    ? { icon, text: icon === 'error' ? 'Did not pass' : 'Done' }
    : { icon: 'circle-large-outline', text: 'Not started' };
}

/** Each child is one row of the comparison's grid, so that the same facts line up across forks. */
export function AttemptCard({ attempt, all, noun }: { attempt: Attempt; all: Attempt[]; noun: string }): VNode {
  const { id, title, model, prompt, answer, failure, tokens, turns, worktree, task } = attempt;
  const state = stateOf(attempt);
  const number = all.indexOf(attempt) + 1;
  const busy = isBusy(attempt.status);
  const keep = worktree?.keep?.type;
  const failed = task?.check && !task.check.outdated ? [] : attempt.failedCommands;
  const present = worktree && !worktree.removed;
  const secured = isSecured(task?.branch, worktree?.keep);
  const isBest = all.every(
    (other) =>
      other === attempt ||
      (!other.worktree?.keep && !isCommitted(other.task?.branch) && checkRank(other.task) >= checkRank(task)),
  );
  const unchanged = !keep && Array.isArray(attempt.files) && attempt.files.length === 0;
  const isIdle = !busy && !isLanding(task?.landing);
  const hasLanded = task?.branch?.place === 'landed';
  const isOpen = isIdle && worktree && !unchanged && !hasLanded && keep !== 'kept' && keep !== 'conflicts';
  const lands = isOpen && present && canLand(task?.branch);
  return (
    <section class={secured ? 'attempt kept' : 'attempt'} aria-label={`${noun} ${number}: ${title}`}>
      <header>
        <h2>
          <span class="number">{number}</span>
          <span class="clipped" title={title}>
            <ThreadLink thread={attempt} />
          </span>
        </h2>
        <div class="facts">
          <span class="fact state" role="status">
            <Icon name={state.icon} /> {state.text}
          </span>
          {!busy && <BranchFacts branch={task?.branch} />}
          {turns > 0 && <Elapsed attempt={attempt} />}
          {tokens && <TokenCount {...tokens} />}
          {turns > 1 && <span>{turns} turns</span>}
          {model && <span class="clipped">{model}</span>}
        </div>
      </header>
      <div class="buttons">
        {attempt.status === 'needsYou' && (
          <Button look="primary" onClick={() => host.postMessage({ type: 'openThread', threadId: id })}>
            Answer…
          </Button>
        )}
        {busy && <Button onClick={() => act('stop', id)}>Stop</Button>}
        {keep === 'conflicts' && (
          <Button look="primary" onClick={() => act('resolveConflicts', id)}>
            Resolve…
          </Button>
        )}
        {!busy && worktree && unchanged && !hasLanded && turns > 0 && <span class="muted">Nothing to keep</span>}
        {lands && (
          <LandButton
            isPrimary={isBest && !secured && task?.landing?.type !== 'returned'}
            canCommit={!secured}
            prefersPull={task?.prefersPull}
            act={(name) => act(name, id)}
          />
        )}
        {isOpen && !lands && (
          <Button look={isBest && !secured ? 'primary' : 'secondary'} onClick={() => act('keep', id)}>
            Keep in Checkout…
          </Button>
        )}
        {secured && isIdle && all.some((other) => other !== attempt && !other.archived) && (
          <Button look="primary" onClick={() => act('archiveOtherForks', id)}>
            Archive the Others…
          </Button>
        )}
        {hasLanded && task?.landing?.type === 'landed' && (
          <Button onClick={() => act('undoLand', id)}>Undo Land</Button>
        )}
        {keep && <Button onClick={() => act('undoKeep', id)}>Undo Keep</Button>}
        {present && !unchanged && (
          <IconButton icon="git-compare" label="Review Changes" onClick={() => act('reviewChanges', id)} />
        )}
        {present && <IconButton icon="folder-opened" label="Open Worktree" onClick={() => act('openWorktree', id)} />}
        {worktree?.removed && <span class="muted">Worktree removed</span>}
        {!worktree && <span class="muted">No worktree of its own</span>}
      </div>
      <Row label={task?.app || task?.appCommand ? 'Check and app' : 'Check'}>
        {task && !busy && <LandingBanner landing={task.landing} usable={!!present} act={(name) => act(name, id)} />}
        {task?.setup && task.setup.stage.type !== 'asking' ? (
          <SetupCard job={task.setup} choose={(choice) => act('setUp', id, choice)} />
        ) : task ? (
          <CheckResult
            check={task.check}
            command={task.checkCommand}
            usable={!busy && !!present && !task.setup}
            act={(action) => act(action, id)}
          />
        ) : (
          <None />
        )}
        {present && task && !task.setup && <AppResult task={task} act={(action) => act(action, id)} />}
      </Row>
      <Row label="Prompt">
        <Scrolling>
          {prompt ? (
            <p class="said" dir="auto">
              {prompt}
            </p>
          ) : (
            <None />
          )}
        </Scrolling>
      </Row>
      <Row label="Files changed">
        <ChangedFiles attempt={attempt} all={all} noun={noun.toLowerCase()} />
      </Row>
      <Row label={failed.length > 0 ? 'Failed and last commands' : 'Last command'}>
        {failed.map((run) => (
          <Command key={run.command} run={run} />
        ))}
        {attempt.lastCommand ? <Command run={attempt.lastCommand} /> : <None />}
      </Row>
      <Row label="Answer">
        <Scrolling>
          {failure && (
            <p class="said">
              <Icon name="error" /> {failure}
            </p>
          )}
          <LinkOwner.Provider value={id}>
            {answer && (
              <Fallback text={() => answer}>
                <Markdown text={answer} streaming={busy} />
              </Fallback>
            )}
          </LinkOwner.Provider>
          {!answer && !failure && <None />}
        </Scrolling>
      </Row>
    </section>
  );
}

function Row({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <div>
      <h3>{label}</h3>
      {children}
    </div>
  );
}

function Scrolling({ children }: { children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="scrolling" tabIndex={0}>
      {children}
    </div>
  );
}

function None(): VNode {
  return <p class="muted">None</p>;
}

function Command({ run: { command, exitCode, running } }: { run: CommandRun }): VNode {
  const icon = running ? 'loading' : exitCode === null ? 'circle-slash' : exitCode === 0 ? 'check' : 'error';
  return (
    <p class="last-command">
      <code class="clipped" title={command}>
        <Literal text={firstLine(command)} />
      </code>
      <span class="fact detail">
        <Icon name={icon} /> {running ? 'running' : exitCode === null ? 'no exit code' : `exit ${exitCode}`}
      </span>
    </p>
  );
}

function Elapsed({ attempt: { ms, runningSince } }: { attempt: Attempt }): VNode {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = runningSince ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [runningSince]);
  return <span>{turnTime(ms + (runningSince ? Math.max(0, Date.now() - runningSince) : 0))}</span>;
}
