import type { VNode } from 'preact';
import type { ComparisonView } from '../../model/forks/comparison';
import { checkRank } from '../../model/forks/task';
import { Banner } from '../controls/banner';
import { Button } from '../controls/button';
import { Fallback } from '../controls/fallback';
import { ThreadLink } from '../controls/link';
import { Loading } from '../controls/loading';
import { SetupCard } from '../controls/tasks/jobs';
import { host } from '../protocol/host';
import type { ToComparison } from '../protocol/messages';
import { act } from './act';
import { AttemptCard } from './attemptCard';

export function ComparisonPage({ latest }: { latest: ToComparison | null }): VNode {
  return (
    <main class="comparison">
      {latest?.type === 'comparison' && <Attempts view={latest.view} />}
      {latest?.type === 'problem' && <Banner tone="error">{latest.text}</Banner>}
      {!latest && <Loading>Reading the forks…</Loading>}
    </main>
  );
}

function Attempts({ view: { source, fresh, attempts } }: { view: ComparisonView }): VNode {
  const ranked = attempts.toSorted((a, b) => checkRank(a.task) - checkRank(b.task));
  // The attempts share their set-up script, so its question is shown once for all of them.
  const asking = attempts.find(({ task }) => task?.setup?.stage.type === 'asking');
  const threadIds = ranked.flatMap(({ id, task }) => (!task?.setup && (task?.app || task?.appCommand) ? id : []));
  return (
    <>
      <div class="comparison-head">
        <h1>
          {source ? (
            <>
              {attempts.length} forks of <ThreadLink thread={source} />
              {source.afterTurn ? <span class="muted"> after turn {source.afterTurn}</span> : null}
            </>
          ) : (
            `${attempts.length} ${fresh ? 'attempts' : 'threads'}`
          )}
        </h1>
        {threadIds.length > 1 && (
          <Button onClick={() => host.postMessage({ type: 'runSideBySide', threadIds })}>Run Side by Side</Button>
        )}
      </div>
      {asking?.task?.setup && (
        <SetupCard job={asking.task.setup} choose={(choice) => act('setUp', asking.id, choice)} />
      )}
      <div class="attempts">
        {ranked.map((attempt) => (
          <Fallback key={attempt.id} text={() => [attempt.title, attempt.prompt, attempt.answer].join('\n\n')}>
            <AttemptCard attempt={attempt} all={attempts} noun={fresh ? 'Attempt' : 'Fork'} />
          </Fallback>
        ))}
      </div>
    </>
  );
}
