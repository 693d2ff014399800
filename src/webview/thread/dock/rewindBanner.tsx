import { computed } from '@preact/signals';
import type { VNode } from 'preact';
import { plural } from '../../../base/words/plural';
import type { RewindState } from '../../../model/forks/rewind';
import { CONFLICT_REASONS, someOf } from '../../../model/forks/snapshot';
import type { ThreadView } from '../../../model/thread/threadView';
import { Banner } from '../../controls/banner';
import { Button } from '../../controls/button';
import { ThreadLink } from '../../controls/link';
import { Literal } from '../../controls/literal';
import type { PanelCommand } from '../../protocol/messages';
import { releaseFocus } from '../focus';
import { run } from '../state/commands';
import { shown } from '../state/shown';

const lastTurnId = computed(() => shown.turns.value.at(-1)?.id ?? null);

export function LeftFiles({ left }: Pick<RewindState, 'left'>): VNode | null {
  const named = left.map(({ path, reason }) => `${path} (${CONFLICT_REASONS[reason]})`);
  return left.length > 0 ? (
    <p class="said">
      Left untouched: <Literal text={someOf(named)} />.
    </p>
  ) : null;
}

function wordsOf({ type, conversation, turns, withFiles }: RewindState): string {
  const count = plural(turns, 'turn');
  if (type === 'unfinished') return 'A rewind was cut off, so only a part of it may have been made.';
  if (type === 'undoUnfinished') return 'Undoing the rewind was cut off.';
  if (type === 'undoLeft') return 'The rewind is undone, but for some files.';
  if (conversation === 'stay')
    return `Rewound the files of ${count}. The conversation is as it was, and Codex has not been told.`;
  return withFiles ? `Rewound ${count}.` : `Rewound ${count} of the conversation. The files are as they were.`;
}

/** The thread's last rewind, until it has had another turn, and for as long as something of it is open. */
export function RewindBanner({ view, rewind }: { view: ThreadView; rewind: RewindState }): VNode | null {
  const { type, left, wholeId } = rewind;
  const isOver =
    type === 'made' && left.length === 0 && (view.busy || view.hasLater || lastTurnId.value !== rewind.lastTurnId);
  if (isOver || type === 'changing' || view.archived) return null;
  const button = (label: string, command: PanelCommand, look?: 'primary'): VNode => {
    const act = (): void => {
      releaseFocus();
      void run(command);
    };
    return (
      <Button look={look} onClick={act}>
        {label}
      </Button>
    );
  };
  const cutOff = type === 'unfinished' || type === 'undoUnfinished';
  const actions = (
    <>
      {cutOff && button('Finish', { name: 'finishRewind', args: {} }, 'primary')}
      {!cutOff && left.length > 0 && button('Resolve…', { name: 'resolveConflicts', args: {} })}
      {!cutOff && left.length > 0 && button('Finish', { name: 'finishRewind', args: {} })}
      {!cutOff && left.length > 0 && button('Leave Them', { name: 'finishRewind', args: { leave: true } })}
      {(type === 'made' || type === 'unfinished') && button('Undo Rewind', { name: 'undoRewind', args: {} })}
    </>
  );
  return (
    <Banner tone={cutOff || left.length > 0 ? 'warning' : 'info'} icon="discard" actions={actions}>
      {wordsOf(rewind)}{' '}
      {type === 'made' && wholeId && <ThreadLink thread={{ id: wholeId, title: 'The whole history is kept.' }} />}
      {!cutOff && <LeftFiles left={left} />}
    </Banner>
  );
}
