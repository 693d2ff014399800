import type { VNode } from 'preact';
import { PAUSES } from '../../../../model/messages/queuePolicy';
import { clockTime, explainFailure, type Failure } from '../../../../model/thread/failure';
import type { ThreadView } from '../../../../model/thread/threadView';
import { Banner } from '../../../controls/banner';
import { Button } from '../../../controls/button';
import { releaseFocus } from '../../focus';
import { run } from '../../state/commands';
import { isInQueue } from '../../state/queue';

function Release({ label }: { label: 'Resume' | 'Run Now' }): VNode {
  const release = (): void => {
    releaseFocus();
    void run({ name: 'resumeQueue', args: {} });
  };
  return <Button onClick={release}>{label}</Button>;
}

function AtReset({ view }: { view: ThreadView }): VNode {
  return (
    <label class="option">
      <input
        type="checkbox"
        checked={view.resumeAt !== null}
        onClick={(event) => {
          // The box shows what the host has saved, never a choice that might have failed.
          event.preventDefault();
          void run({ name: 'resumeAtReset', args: { enabled: view.resumeAt === null } });
        }}
      />
      Resume at Reset
    </label>
  );
}

/** Why the waiting messages are not moving, and what would move them. */
export function QueueBanner({ view }: { view: ThreadView }): VNode | null {
  const { queue } = view;
  switch (queue.type) {
    case 'flowing':
    case 'setup':
      return null;
    case 'unattended':
      return (
        <Banner tone="info" actions={<Release label="Run Now" />}>
          Nothing is running this thread, so its messages are waiting.
        </Banner>
      );
    case 'paused':
      return (
        <Banner
          tone="info"
          icon="debug-pause"
          actions={
            <>
              {view.resumeAt !== null && <AtReset view={view} />}
              <Release label="Resume" />
            </>
          }
        >
          {PAUSES[queue.by].advice}
          {view.resumeAt !== null && ` It resumes by itself at ${clockTime(view.resumeAt, Date.now())}.`}
        </Banner>
      );
    case 'waitingForExec':
      return (
        <Banner tone="info" icon="watch">
          A codex exec run holds this thread. The messages are sent when it has finished.
        </Banner>
      );
    case 'failed':
      return <Held failure={queue.failure} view={view} />;
  }
}

function Held({ failure, view }: { failure: Failure; view: ThreadView }): VNode | null {
  const now = Date.now();
  const { summary, remedy } = explainFailure(failure, now);
  const holds = view.messages.some(isInQueue);
  if (!holds && failure.resetsAt === null) return null;
  const advice = holds ? remedy : 'The turn can be retried for you when the limit resets.';
  const actions = (
    <>
      {failure.resetsAt !== null && <AtReset view={view} />}
      {holds && <Release label="Resume" />}
    </>
  );
  return (
    <Banner tone={holds ? 'warning' : 'info'} actions={actions}>
      {holds && <strong>Messages are held: {summary}</strong>}
      <p>
        {view.resumeAt === null
          ? advice
          : `The turn is retried at ${clockTime(view.resumeAt, now)}${holds ? ', and the held messages follow' : ''}.`}
      </p>
    </Banner>
  );
}
