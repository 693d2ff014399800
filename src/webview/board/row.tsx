import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useRef, useState } from 'preact/hooks';
import { age } from '../../base/words/age';
import { type BoardRow, GROUPS, type Group } from '../../model/board/board';
import { hasPassed, isForCodex, jobWords } from '../../model/forks/job';
import { Button, IconButton } from '../controls/button';
import { Icon } from '../controls/icon';
import { ThreadLink } from '../controls/link';
import { Literal } from '../controls/literal';
import { BranchFacts } from '../controls/tasks/branchFacts';
import { jobIcon } from '../controls/tasks/jobs';
import { LineCounts } from '../controls/tasks/lineCounts';
import { Overlaps } from '../controls/tasks/overlaps';
import type { PanelCommand } from '../protocol/messages';
import { draftOf } from './drafts';
import { MessageLine } from './messageLine';
import { lookOf } from './rowLook';
import { RowRequest } from './rowRequest';
import { act, board, choose } from './state';

interface RowProps {
  row: BoardRow;
  /** Where it goes once the pointer and the focus have left it. */
  movesTo: Group | 'nowhere' | null;
}

export const Row = memo(({ row, movesTo }: RowProps): VNode => {
  const { id, title, project, words, working, request, task } = row;
  const { icon, state, actions } = lookOf(row);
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
      <Icon name={icon} />
      <h3>
        <span class="clipped" title={title}>
          <ThreadLink thread={row} />
        </span>
        {project && <span class="project muted clipped">{project}</span>}
      </h3>
      <Facts row={row} />
      <p class="words clipped" title={words}>
        <span class="state">{state}</span>
        {movesTo && (
          <span class="muted"> · {movesTo === 'nowhere' ? 'off the board' : `now in ${GROUPS[movesTo]}`}</span>
        )}
        {words && !request && (
          <span class="muted">
            {' · '}
            <Literal text={words} />
          </span>
        )}
      </p>
      <div class="row-actions">
        {hasLine && <MessageLine row={row} focuses={isTyping === 'asked'} onUse={setTyping} />}
        {actions.map(({ label, name }) => (
          <Button key={name} aria-label={`${label}: ${title}`} onClick={() => run({ name, args: {} })}>
            {label}
          </Button>
        ))}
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
      {request && <RowRequest key={`${request.from?.id} ${request.id}`} row={row} request={request} run={run} />}
      <Overlaps overlaps={row.overlaps} branch={task?.branch} idle={!working && !task?.blocked} run={run} />
    </div>
  );
});

function Facts({ row: { id, messages, lines, task, working, startedAt, endedAt } }: { row: BoardRow }): VNode {
  const check = !working && task?.check;
  const counts = [
    messages.queued > 0 && `${messages.queued} queued`,
    messages.held > 0 && !task?.setup && `${messages.held} held`,
    messages.undecided > 0 && `${messages.undecided} not delivered`,
  ];
  return (
    <div class="facts">
      {!working && <BranchFacts branch={task?.branch} />}
      {counts.map((words) => words && <span key={words}>{words}</span>)}
      {check && (
        <span class={hasPassed(check) && !check.outdated ? 'fact passed' : 'fact'}>
          <Icon name={jobIcon(check)} />
          {jobWords('check', check)}
        </span>
      )}
      {check && isForCodex(check) && (
        <Button look="link" onClick={() => act(id, { name: 'sendCheck', args: {} })}>
          Send to Codex
        </Button>
      )}
      {lines && <LineCounts {...lines} />}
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
