import type { VNode } from 'preact';
import { clockTime } from '../../../model/thread/failure';
import { tokenDetail, tokenWords } from '../../../model/thread/tokens';
import type { Turn } from '../../../model/transcript/transcript';
import { Button } from '../../controls/button';
import { CopyButton } from '../../controls/copyButton';
import { turnTime } from '../../controls/format';
import { Icon } from '../../controls/icon';
import type { PanelCommand } from '../../protocol/messages';
import { run } from '../state/commands';
import { viewFact } from '../state/shown';

/** How a turn ended, and its actions. Those show under the last turn, and under any other that is pointed at or focused. */
export function TurnEnd({ turn }: { turn: Turn }): VNode {
  const { id: afterTurnId, startedAt, endedAt } = turn;
  const reply = turn.items.findLast((item) => item.type === 'agent');
  const times = [endedAt && clockTime(endedAt, Date.now()), startedAt && endedAt && turnTime(endedAt - startedAt)];
  return (
    <div class="note turn-end">
      {turn.status === 'interrupted' && !turn.cutOff && (
        <span class="fact">
          <Icon name="stop-circle" /> Stopped
        </span>
      )}
      {(turn.status === 'unfinished' || turn.cutOff) && (
        <span class="fact">
          <Icon name="debug-disconnect" /> Interrupted: Codex exited during this turn
        </span>
      )}
      <div class="turn-actions">
        <ShowChanges turnId={turn.id} />
        <Action
          icon="repo-forked"
          label="Fork from Here"
          about="a new thread with this history, in the same folder"
          command={{ name: 'fork', args: { afterTurnId } }}
        />
        <Action
          icon="git-branch"
          label="Fork into Worktree"
          about="into a worktree, with the files as this turn left them"
          command={{ name: 'fork', args: { afterTurnId, worktree: true } }}
        />
        <Action
          icon="type-hierarchy-sub"
          label="Fan Out"
          about="try several prompts or models at once from here"
          command={{ name: 'fanOut', args: { afterTurnId } }}
        />
        {reply && <CopyButton label="Copy reply" text={reply.text} />}
        <TurnFacts turnId={turn.id} times={times.filter(Boolean).join(' · ')} />
      </div>
    </div>
  );
}

function TurnFacts({ turnId, times }: { turnId: string; times: string }): VNode {
  const words = viewFact(({ tokens }) => tokens?.turns[turnId] && tokenWords(tokens.turns[turnId]));
  const detail = viewFact(({ tokens }) => tokens?.turns[turnId] && tokenDetail(tokens.turns[turnId]));
  return (
    <span class="turn-time clipped" title={detail}>
      {[times, words].filter(Boolean).join(' · ')}
    </span>
  );
}

function Action({
  icon,
  label,
  about,
  command,
}: {
  icon: string;
  label: string;
  about: string;
  command: PanelCommand;
}): VNode {
  return (
    <Button look="quiet" aria-label={label} title={`${label}: ${about}`} onClick={() => run(command)}>
      <Icon name={icon} />
      <span class="spare">{label}</span>
    </Button>
  );
}

function ShowChanges({ turnId }: { turnId: string }): VNode | null {
  const approximate = viewFact(({ changedTurns }) => changedTurns[turnId]?.approximate);
  if (approximate === undefined) return null;
  return (
    <Action
      icon="diff-multiple"
      label={approximate ? 'Show Changes (approximate)' : 'Show Changes'}
      about="what this turn did to the files"
      command={{ name: 'showChanges', args: { turnId } }}
    />
  );
}
