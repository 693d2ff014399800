import type { ThreadView } from '../../model/threadView';
import type { Turn } from '../../model/transcript';
import type { PanelOptions } from '../messages';
import { Cell } from './cell';

export interface Reveal {
  turnId: string;
  highlight?: string;
}

/** What the panel shows. */
export const shown = {
  threadId: new Cell(''),
  options: new Cell<PanelOptions>({ enterWhileBusy: 'steer', userHome: '' }),
  view: new Cell<ThreadView | null>(null),
  turns: new Cell<readonly Turn[]>([]),
  reveal: new Cell<Reveal | null>(null),
  /** Why the thread could not be read. */
  problem: new Cell<string | null>(null),
  tip: new Cell<string | null>(null),
  /** Why the user's last action failed. */
  error: new Cell<string | null>(null),
};
