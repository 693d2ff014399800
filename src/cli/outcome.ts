// The exit statuses, and how a message's outcome reads. `shortCut.ts` loads this without the table.
import type { Message } from '../model/messages/message';

export const EXIT = { success: 0, failure: 1, wrongCall: 2, unconfirmed: 3, needsUser: 4 } as const;

type Sent = Pick<Message, 'id' | 'state' | 'as' | 'reason'>;

export function statusOfMessage({ state }: Sent): number {
  if (state === 'notSent') return EXIT.failure;
  return state === 'unconfirmed' || state === 'sending' ? EXIT.unconfirmed : EXIT.success;
}

export function messageWords(name: string, { id, state, as, reason }: Sent): string {
  const taken = { turn: 'Started a turn', steer: 'Steered the running turn', queue: 'Queued' }[as];
  const words = {
    accepted: taken,
    delivered: as === 'queue' ? 'Queued, and delivered' : taken,
    queued: 'Queued',
    held: 'Queued, and held',
    sending: 'Saved, but not confirmed yet',
    unconfirmed: 'Saved, but Codex has not confirmed it',
    notSent: 'Not sent',
  }[state];
  const fellBack = name === 'steer' && as === 'queue' && !reason ? 'There was no turn that could be steered. ' : '';
  return `${fellBack}${words}${reason ? `: ${reason.replace(/\.$/, '')}` : ''}. Message id: ${id}`;
}
