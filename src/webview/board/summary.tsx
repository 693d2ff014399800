import type { VNode } from 'preact';
import { hasNews, type Summary, summaryWords } from '../../model/backlog/view';
import type { BoardView } from '../../model/board/board';
import { Banner } from '../controls/banner';
import { Button } from '../controls/button';
import { ThreadLink } from '../controls/link';
import { act } from './state';

const MOST_NAMED = 5;

type Listed = { threadId: string | null; title: string; reason?: string };

/** What has become of the tasks that were handed over. */
export function BacklogSummary({ view: { backlog, everywhere } }: { view: BoardView }): VNode | null {
  const summary: Summary | undefined = backlog?.summary;
  // A waiting task that needs the user says so in its own row, and cannot be dismissed.
  if (!summary || !hasNews({ ...summary, needsYou: summary.needsYou.filter(({ threadId }) => threadId) })) return null;
  const dismiss = (
    <Button aria-label="Dismiss the summary" onClick={() => act('', { name: 'dismissSummary', args: { everywhere } })}>
      Dismiss
    </Button>
  );
  return (
    <section class="backlog-summary" aria-label="Summary">
      <Banner tone="info" icon="checklist" silent actions={dismiss}>
        <strong>{summaryWords(summary)}</strong>
        <Names label="Landed" tasks={summary.landed} />
        <Names label="Ready" tasks={summary.ready} />
        <Names label="Needs you" tasks={summary.needsYou} />
      </Banner>
    </section>
  );
}

function Names({ label, tasks }: { label: string; tasks: Listed[] }): VNode | null {
  if (tasks.length === 0) return null;
  return (
    <p>
      <span class="muted">{label}: </span>
      {tasks.slice(0, MOST_NAMED).map(({ threadId, title, reason }, at) => (
        <span key={threadId ?? at}>
          {at > 0 && ', '}
          {threadId ? <ThreadLink thread={{ id: threadId, title }} /> : <bdi>{title}</bdi>}
          {reason && <span class="muted"> ({reason.slice(0, 200).replace(/\.$/, '')})</span>}
        </span>
      ))}
      {tasks.length > MOST_NAMED && `, and ${tasks.length - MOST_NAMED} more`}
    </p>
  );
}
