import type { VNode } from 'preact';
import type { ThreadView } from '../../../model/thread/threadView';
import { Banner } from '../../controls/banner';
import { Button, IconButton } from '../../controls/button';
import { run } from '../state/commands';
import { shown } from '../state/shown';
import { Aside } from './aside';
import { Composer } from './composer/composer';
import { CutOffBanner } from './cutOffBanner';
import { Details } from './details';
import { GoalBanner } from './goalBanner';
import { Queue } from './queue/queue';
import { QueueBanner } from './queue/queueBanner';
import { RequestCard } from './requestCard';
import { RewindBanner } from './rewindBanner';
import { RewindCard } from './rewindCard';
import { Comments, TaskBar } from './taskBar';
import { Warnings, Workers } from './threadNotes';

/** Everything under the transcript: what Codex waits for, what waits for Codex, and the composer. */
export function Dock({ view }: { view: ThreadView }): VNode {
  const error = shown.error.value;
  const rewind = shown.rewind.value;
  const tip = shown.tip.value;
  return (
    <div class="dock column">
      <div class="waiting">
        {view.requests.map((request) => (
          <RequestCard key={request.id} request={request} />
        ))}
        {rewind && <RewindCard preview={rewind} />}
        <Aside />
        <Details view={view} />
        <Warnings warnings={view.warnings} />
        <Workers label="Sub-agents" threads={view.subagents} />
        <Workers label="Handed out" threads={view.started} />
        {view.goal && <GoalBanner goal={view.goal} />}
        {view.task && <TaskBar view={view} task={view.task} />}
        {view.rewind && !rewind && <RewindBanner view={view} rewind={view.rewind} />}
        {view.comments > 0 && !view.archived && <Comments count={view.comments} />}
        {view.offersContinue ? <CutOffBanner view={view} /> : <QueueBanner view={view} />}
        {view.messages.length > 0 && <Queue view={view} />}
      </div>
      {tip !== null && (
        <Banner
          tone="info"
          actions={<IconButton icon="close" label="Dismiss tip" onClick={() => (shown.tip.value = null)} />}
        >
          {tip}
        </Banner>
      )}
      {error !== null && (
        <Banner
          tone="error"
          actions={<IconButton icon="close" label="Dismiss" onClick={() => (shown.error.value = null)} />}
        >
          {error}
        </Banner>
      )}
      {view.archived ? (
        <Banner
          tone="info"
          icon="archive"
          actions={
            <Button look="primary" onClick={() => run({ name: 'unarchive', args: {} })}>
              Unarchive
            </Button>
          }
        >
          This thread is archived. Unarchive it to send messages.
        </Banner>
      ) : (
        <Composer view={view} />
      )}
    </div>
  );
}
