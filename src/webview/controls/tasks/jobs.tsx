// A worktree's set-up and check, as the thread's page and the comparison both show them.
import type { VNode } from 'preact';
import {
  endWords,
  hasFailed,
  hasPassed,
  isActive,
  isForCodex,
  type JobView,
  jobWords,
  type Offer,
  type Unseen,
} from '../../../model/forks/job';
import { someOf } from '../../../model/forks/snapshot';
import { withUnseenShown } from '../../../model/transcript/unseen';
import { Button } from '../button';
import { Fold } from '../fold';
import { firstLine } from '../format';
import { Icon } from '../icon';
import { Literal } from '../literal';
import { Pane } from '../pane';

export type SetupChoice = { choice: 'run' | 'skip' | 'cancel'; jobId: string };
export type CheckAction = 'check' | 'cancelCheck' | 'sendCheck' | 'checkInTerminal' | 'blameCode' | 'allowCheckNetwork';

export function jobIcon(job: Pick<JobView, 'stage' | 'outdated'>): string {
  if (job.outdated) return 'history';
  if (isActive(job)) return job.stage.type === 'running' ? 'loading' : 'watch';
  return hasPassed(job) ? 'pass' : job.stage.type === 'cancelled' ? 'circle-slash' : 'error';
}

export function Printed({ job }: { job: JobView }): VNode {
  return <Pane fromEnd>{job.output.trimEnd() || (isActive(job) ? 'No output yet.' : 'No output.')}</Pane>;
}

function Script({ label, text }: { label?: string; text: string }): VNode | null {
  return text ? (
    <>
      {label && <p>{label}</p>}
      <pre class="proposed">
        <Literal text={text} />
      </pre>
    </>
  ) : null;
}

function Offered({ offer: { setup, cleanup, check, lockfile } }: { offer: Offer }): VNode {
  return (
    <>
      <Script
        label={`${lockfile ? `The project has ${lockfile}. This` : "The repository's script"} would run in each new worktree, outside the sandbox:`}
        text={setup}
      />
      <Script label="Before a worktree is removed, outside the sandbox:" text={cleanup} />
      <Script label="As the check after each turn, with the thread's own access:" text={check} />
    </>
  );
}

function UnseenChanges({ job, unseen: { files, patch } }: { job: JobView; unseen: Unseen }): VNode {
  return (
    <>
      <Script label="This would run outside the sandbox:" text={job.script} />
      <p>
        It can run what Codex may have written in <Literal text={someOf(files, 20)} />.
      </p>
      {patch && (
        <Fold icon="diff" summary="The changes">
          <Pane>{withUnseenShown(patch)}</Pane>
        </Fold>
      )}
      {job.output && (
        <Fold icon="error" summary="It failed in the sandbox">
          <Printed job={job} />
        </Fold>
      )}
    </>
  );
}

export function SetupCard({ job, choose }: { job: JobView; choose(choice: SetupChoice): void }): VNode {
  const { id: jobId, stage } = job;
  const button = (label: string, choice: SetupChoice['choice'], look?: 'primary'): VNode => (
    <Button look={look} onClick={() => choose({ choice, jobId })}>
      {label}
    </Button>
  );
  const asking = stage.type === 'asking';
  const unseen = asking && stage.offer.unseen;
  const question = unseen
    ? "Set up the worktree with Codex's changes?"
    : asking && (stage.offer.lockfile ? 'Install the dependencies?' : 'Set up the worktree?');
  return (
    <section class="card request setup" aria-label="Set-up">
      <h2 aria-live="polite">
        <Icon name={asking ? 'tools' : jobIcon(job)} />
        {question || jobWords('setup', job)}
      </h2>
      <div class="card-body">
        {unseen ? (
          <UnseenChanges job={job} unseen={unseen} />
        ) : asking ? (
          <Offered offer={stage.offer} />
        ) : (
          <>
            {endWords(stage) && <p class="said">{endWords(stage)} Messages are held.</p>}
            {job.script && (
              <code class="clipped" title={job.script}>
                <Literal text={firstLine(job.script)} />
              </code>
            )}
            {job.script && <Printed job={job} />}
          </>
        )}
      </div>
      <div class="buttons">
        {isActive(job) && button('Cancel', 'cancel')}
        {!isActive(job) && button('Run Set-up', 'run', 'primary')}
        {!isActive(job) && button('Start Without It', 'skip')}
        {asking && !unseen && (
          <span class="muted">You are asked again if it changes, or needs to run Codex's changes.</span>
        )}
      </div>
    </section>
  );
}

interface CheckProps {
  check: JobView | null;
  /** What a click would run. */
  command: string | null;
  /** Its files can be checked and its thread can be written to. */
  usable: boolean;
  act(action: CheckAction): void;
}

export function CheckResult({ check, command, usable, act }: CheckProps): VNode {
  const button = (label: string, action: CheckAction, look: 'link' | 'secondary' = 'link'): VNode | false =>
    usable && (
      <Button look={look} title={action === 'check' ? (command ?? undefined) : undefined} onClick={() => act(action)}>
        {label}
      </Button>
    );
  if (!check) {
    return (
      <div class="check unchecked">
        <Icon name="beaker" />
        <span>Not checked</span>
        {command && (
          <code class="clipped" title={command}>
            <Literal text={firstLine(command)} />
          </code>
        )}
        {button(command ? 'Run Check' : 'Run Check…', 'check')}
      </div>
    );
  }
  const failed = hasFailed(check) && !check.outdated;
  const summary = (
    <>
      <span class="verdict" role="status">
        {jobWords('check', check)}
      </span>
      <code class="clipped" title={check.script}>
        <Literal text={firstLine(check.script)} />
      </code>
    </>
  );
  return (
    <div class="check">
      <Fold
        icon={jobIcon(check)}
        summary={summary}
        open={(failed || check.stage.type === 'broken') && !check.outdated}
        actions={
          isActive(check) ? (
            <Button look="link" onClick={() => act('cancelCheck')}>
              Cancel
            </Button>
          ) : (
            button('Run Check', 'check')
          )
        }
      >
        <Printed job={check} />
        {check.outdated && (
          <p class="muted">
            The files or the command have changed since it started. If the check itself writes files, have Git ignore
            them.
          </p>
        )}
        {!check.outdated && endWords(check.stage) && <p class="muted said">{endWords(check.stage)}</p>}
      </Fold>
      {failed && check.blamesSandbox && (
        <p class="note">
          <Icon name="shield" />
          The sandbox seems to have refused it{' '}
          {check.wantsNetwork ? 'the network or a service on this machine' : 'a file'}. A terminal has no sandbox.
        </p>
      )}
      {failed && usable && (
        <div class="buttons">
          {isForCodex(check) && button('Send to Codex', 'sendCheck', 'secondary')}
          {check.wantsNetwork && button('Allow Network…', 'allowCheckNetwork', 'secondary')}
          {check.blamesSandbox && button('Open Check in Terminal', 'checkInTerminal', 'secondary')}
          {check.blamesSandbox && button('Blame the Code', 'blameCode')}
        </div>
      )}
    </div>
  );
}
