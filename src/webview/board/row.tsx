import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useRef, useState } from 'preact/hooks';
import { age } from '../../base/words/age';
import { type BoardRow, isLandable } from '../../model/board/board';
import { GROUPS, type Group } from '../../model/board/stand';
import { isCommitted } from '../../model/forks/branch';
import { hasPassed, jobWords } from '../../model/forks/job';
import { isLanding, showsOwnCheck } from '../../model/forks/landingWords';
import { unseenWords } from '../../model/forks/reviewList';
import { Button, IconButton } from '../controls/button';
import { Icon } from '../controls/icon';
import { ThreadLink } from '../controls/link';
import { Literal } from '../controls/literal';
import { AppLine } from '../controls/tasks/app';
import { BranchFacts } from '../controls/tasks/branchFacts';
import { jobIcon } from '../controls/tasks/jobs';
import { LandButton, LandingOutput } from '../controls/tasks/landing';
import { LineCounts } from '../controls/tasks/lineCounts';
import { Overlaps } from '../controls/tasks/overlaps';
import { PullFacts } from '../controls/tasks/pull';
import type { PanelCommand } from '../protocol/messages';
import { draftOf } from './drafts';
import { MessageLine } from './messageLine';
import { lookOf, primaryOf } from './rowLook';
import { RowRequest } from './rowRequest';
import { act, board, choose } from './state';
import { isTicked, tick } from './ticks';

interface RowProps {
  row: BoardRow;
  /** Where it goes once the pointer and the focus have left it. */
  movesTo: Group | 'nowhere' | null;
}

export const Row = memo(({ row, movesTo }: RowProps): VNode => {
  const { id, title, project, words, working, request, task } = row;
  const { icon, state, actions } = lookOf(row, board.now.peek());
  const primary = primaryOf(row, actions);
  // Its state is a whole sentence, which matters more than Codex's last words and must not be cut short.
  const isOnItsWay = !working && Boolean(task?.landing) && task?.landing?.type !== 'landed';
  const self = useRef<HTMLDivElement>(null);
  const [isTyping, setTyping] = useState<boolean | 'asked'>(draftOf(id, row.draft).peek() !== '');
  // The button may go, and the focus must neither be lost with it nor pass to the one that takes its place.
  const run = (command: PanelCommand): Promise<unknown> => {
    self.current?.parentElement?.focus({ preventScroll: true });
    return act(id, command);
  };
  const hasLine = (working && !request) || isTyping !== false;
  return (
    <div class={movesTo === 'nowhere' ? 'row-body gone' : 'row-body'} ref={self}>
      {isLandable(row) ? (
        <label class="option">
          <input
            type="checkbox"
            aria-label={`Tick ${title}`}
            checked={isTicked(row)}
            onChange={() => tick([row], !isTicked(row))}
          />
        </label>
      ) : (
        <Icon name={icon} />
      )}
      <h3>
        <span class="clipped" title={title}>
          <ThreadLink thread={row} />
        </span>
        {project && <span class="project muted clipped">{project}</span>}
      </h3>
      <Facts row={row} />
      <p class={isOnItsWay ? 'words said' : 'words clipped'} title={isOnItsWay ? undefined : words}>
        <span class="state" aria-live={isOnItsWay ? 'polite' : undefined}>
          {state}
        </span>
        {movesTo && (
          <span class="muted"> · {movesTo === 'nowhere' ? 'off the board' : `now in ${GROUPS[movesTo]}`}</span>
        )}
        {words && !request && !isOnItsWay && (
          <span class="muted">
            {' · '}
            <Literal text={words} />
          </span>
        )}
      </p>
      <div class="row-actions">
        {hasLine && <MessageLine row={row} focuses={isTyping === 'asked'} onUse={setTyping} />}
        {actions.map(({ label, name, command }) =>
          name === 'land' ? (
            <LandButton
              key={name}
              title={title}
              isPrimary={name === primary?.name}
              prefersPull={task?.prefersPull}
              canCommit={!isCommitted(task?.branch)}
              act={(name) => run({ name, args: {} })}
            />
          ) : (
            <Button
              key={name}
              look={name === primary?.name ? 'primary' : 'secondary'}
              aria-label={`${label}: ${title}`}
              onClick={() => run(command ?? { name, args: {} })}
            >
              {label}
            </Button>
          ),
        )}
        {row.note?.landing && (
          <IconButton
            icon="circle-slash"
            label={`Leave the Landing to Me: ${title}`}
            onClick={() => run({ name: 'editTask', args: { taskId: row.note?.landing ?? '', landWhenGreen: false } })}
          />
        )}
        {!hasLine && request?.type !== 'questions' && (
          <IconButton icon="reply" label={`Write to ${title}`} onClick={() => setTyping('asked')} />
        )}
        {row.hasRelatives && (
          <IconButton
            icon="type-hierarchy-sub"
            label={`Show Fork Graph of ${title}`}
            onClick={() => choose({ graphOf: id })}
          />
        )}
      </div>
      {row.note?.held && !working && (
        <p class="held said">
          <Icon name="warning" />
          <span>
            It waits for you. <Literal text={row.note.held} />
          </span>
        </p>
      )}
      {request && <RowRequest key={`${request.from?.id} ${request.id}`} row={row} request={request} run={run} />}
      {task?.pull && (
        <p class="pull-line">
          <PullFacts pull={task.pull} />
        </p>
      )}
      {row.app && <AppLine state={row.app} of={title} act={(name) => run({ name, args: {} })} />}
      {isOnItsWay && <LandingOutput landing={task?.landing} />}
      {!isLanding(task?.landing) && (
        <Overlaps overlaps={row.overlaps} branch={task?.branch} idle={!working && !task?.blocked} run={run} />
      )}
    </div>
  );
});

function Facts({
  row: { messages, lines, unseen, task, working, startedAt, endedAt, note },
}: {
  row: BoardRow;
}): VNode {
  const check = !working && showsOwnCheck(task) && task?.check;
  const counts = [
    task?.fixing,
    ...(note?.facts ?? []),
    messages.queued > 0 && `${messages.queued} queued`,
    messages.held > 0 && !task?.setup && `${messages.held} held`,
    messages.undecided > 0 && `${messages.undecided} not delivered`,
  ];
  return (
    <div class="facts">
      {!working && !isLanding(task?.landing) && <BranchFacts branch={task?.branch} />}
      {counts.map((words) => words && <span key={words}>{words}</span>)}
      {check && (
        <span class={hasPassed(check) && !check.outdated ? 'fact passed' : 'fact'}>
          <Icon name={jobIcon(check)} />
          {jobWords('check', check)}
        </span>
      )}
      {lines && <LineCounts {...lines} />}
      {unseen ? <span>{unseenWords(unseen)}</span> : null}
      <Time since={working ? startedAt : endedAt} running={working} />
    </div>
  );
}

function Time({ since, running }: { since: number | null; running: boolean }): VNode | null {
  if (since === null) return null;
  const now = board.now.value;
  const seconds = Math.max(0, Math.floor((now - since) / 1000));
  const elapsed = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const ago = age(since, now);
  return <span class="time">{running ? elapsed : ago === 'now' ? 'just now' : `${ago} ago`}</span>;
}
