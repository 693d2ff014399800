import type { VNode } from 'preact';
import type { BoardView } from '../../model/board/board';
import { groupOf } from '../../model/board/stand';
import { isNearlySpent, limitWords, mostUsed } from '../../model/thread/limit';
import { tokenDetail, tokenWords } from '../../model/thread/tokens';
import { Banner } from '../controls/banner';
import { Button, IconButton } from '../controls/button';
import { Icon } from '../controls/icon';
import { Loading } from '../controls/loading';
import { GraphPane } from './graphPane';
import { RowList } from './rowList';
import { act, board, choose } from './state';
import { BacklogSummary } from './summary';
import { TaskFormSheet } from './taskForm';
import { tickedIds } from './ticks';
import { TokenPane } from './tokenPane';
import { WaitingGroup } from './waitingGroup';

const newTask = (): unknown => act('', { name: 'newTask', args: {} });

export function BoardPage(): VNode {
  const [view, problem, lanes] = [board.view.value, board.problem.value, board.lanes.value];
  return (
    <main class="board">
      {view && <Heading view={view} />}
      {problem && <Banner tone="error">{problem}</Banner>}
      {view ? (
        <RowList
          rows={view.rows}
          invitation={view.backlog?.count ? null : <Invitation />}
          summary={<BacklogSummary view={view} />}
          waiting={<WaitingGroup key="waiting" view={view} />}
        />
      ) : (
        !problem && <Loading>Reading the threads…</Loading>
      )}
      {lanes && <GraphPane key={board.graphOf.value} lanes={lanes} />}
      {view?.chart !== undefined && <TokenPane chart={view.chart} />}
      <Failure view={view} />
      <TaskFormSheet />
    </main>
  );
}

/** A row that is being held can keep those that need the user out of view, above it. */
function showFirstInNeed(): void {
  setTimeout(() => document.querySelector<HTMLElement>('.needsYou .row, .row.stuck')?.focus());
}

function Heading({ view }: { view: BoardView }): VNode {
  const { name, everywhere, elsewhere, limits, rows, backlog, today, chart } = view;
  const inNeed = rows.filter((row) => groupOf(row) === 'needsYou').length + (backlog?.stuck ?? 0);
  const threadIds = tickedIds(rows);
  const limit = mostUsed(limits);
  const all = limits.map((each) => limitWords(each, Date.now()));
  return (
    <header class="board-heading">
      <h1 class="clipped">{everywhere || !name ? 'All projects' : name}</h1>
      <span role="status" class="in-need">
        {inNeed > 0 && (
          <Button look="quiet" onClick={showFirstInNeed}>
            <Icon name="bell-dot" />
            {inNeed} {inNeed === 1 ? 'needs' : 'need'} you
          </Button>
        )}
      </span>
      {today && (
        <Button
          look="quiet"
          aria-expanded={chart !== undefined}
          title={`In all projects: ${tokenDetail(today)}`}
          onClick={() => choose({ showsTokens: chart === undefined })}
        >
          <Icon name="graph" />
          {tokenWords(today)} today
        </Button>
      )}
      {limit && (
        <span class="fact quota" title={all.join('\n')}>
          <Icon name={isNearlySpent(limit) ? 'warning' : 'dashboard'} />
          <span class="clipped">{limitWords(limit, Date.now())}</span>
        </span>
      )}
      <div class="buttons">
        {name && (
          <label class="option">
            <input type="checkbox" checked={everywhere} onChange={() => choose({ everywhere: !everywhere })} />
            Other projects{elsewhere > 0 && ` (${elsewhere} active)`}
          </label>
        )}
        {threadIds.length > 0 && (
          <Button look="primary" onClick={() => act('', { name: 'land', args: { threadIds } })}>
            <Icon name="git-merge" />
            Land {threadIds.length}
          </Button>
        )}
        <Button onClick={() => act('', { name: 'newTasks', args: {} })}>
          <Icon name="checklist" />
          New Tasks…
        </Button>
        <Button look={threadIds.length > 0 ? 'secondary' : 'primary'} onClick={newTask}>
          <Icon name="add" />
          New Task
        </Button>
      </div>
    </header>
  );
}

function Invitation(): VNode {
  return (
    <div class="invitation">
      <Icon name="rocket" />
      <h2 class="invitation-title">Nothing is running</h2>
      <p class="muted">A task gets a worktree of its own, so you can start several and land each when it is ready.</p>
      <Button onClick={newTask}>New Task</Button>
    </div>
  );
}

/** It floats, so that it moves no row. */
function Failure({ view }: { view: BoardView | null }): VNode | null {
  const error = board.error.value;
  if (!error) return null;
  const title = view?.rows.find(({ id }) => id === error.threadId)?.title;
  return (
    <div class="board-failure">
      <Banner
        tone="error"
        actions={<IconButton icon="close" label="Dismiss" onClick={() => (board.error.value = null)} />}
      >
        {title && <bdi>{`“${title}”: `}</bdi>}
        {error.text}
      </Banner>
    </div>
  );
}
