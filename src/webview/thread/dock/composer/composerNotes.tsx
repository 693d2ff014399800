import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { plural } from '../../../../base/words/plural';
import { isNearlySpent, limitWords, mostUsed } from '../../../../model/thread/limit';
import type { SettingWords } from '../../../../model/thread/thread';
import type { ThreadView } from '../../../../model/thread/threadView';
import { shortPath } from '../../../controls/format';
import { Icon } from '../../../controls/icon';
import { HOLDERS } from '../../settingLooks';
import { isInQueue } from '../../state/queue';
import { shown } from '../../state/shown';

const SETTINGS: Record<SettingWords['setting'], string> = {
  cwd: 'folder',
  model: 'model',
  access: 'access',
  mode: 'mode',
  approvalPolicy: 'approval policy',
};

/** What the user should know before they send. */
export const ComposerNotes = memo(({ view }: { view: ThreadView }): VNode => {
  const { userHome } = shown.options.value;
  const { busy, queue, backgroundCommands } = view;
  const holder = HOLDERS[view.holder];
  const limit = mostUsed(view.limits);
  const nextTurn = view.nextTurn.map(
    ({ setting, value }) => `${SETTINGS[setting]} ${setting === 'cwd' ? shortPath(value, userHome) : value}`,
  );
  const waiting = !busy && view.messages.some(isInQueue);
  const notes: [icon: string, text: string | false | undefined][] = [
    ['warning', limit && isNearlySpent(limit) && limitWords(limit, Date.now())],
    ['plug', holder?.limited && holder.long],
    ['watch', nextTurn.length > 0 && `From the next turn: ${nextTurn.join(' · ')}`],
    ['debug-pause', !busy && queue.type === 'paused' && 'Send leaves the queue paused.'],
    ['list-ordered', waiting && queue.type === 'unattended' && 'Sending also starts the waiting messages.'],
    ['terminal', !busy && backgroundCommands > 0 && `${plural(backgroundCommands, 'command')} still running.`],
  ];
  return (
    <div class="composer-notes" role="status">
      {notes.map(
        ([icon, text]) =>
          text && (
            <p key={icon} class={icon === 'warning' ? 'note pressing' : 'note'}>
              <Icon name={icon} />
              {text}
            </p>
          ),
      )}
    </div>
  );
});
