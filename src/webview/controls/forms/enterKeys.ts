import type { Intent } from '../../../model/messages/message';
import type { ThreadState } from '../../../model/thread/threadState';

/** What Enter and Alt+Enter do with a message. A `codex exec` run cannot be steered. */
export function enterKeys(
  { working, execRun }: Pick<ThreadState, 'working' | 'execRun'>,
  enterWhileBusy: Intent,
): { onEnter: Intent; onAltEnter: Intent } {
  const onEnter = execRun ? 'queue' : working ? enterWhileBusy : 'send';
  return { onEnter, onAltEnter: onEnter === 'queue' && !execRun ? 'steer' : 'queue' };
}
