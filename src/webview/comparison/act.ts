import { host } from '../host';
import type { ForkAction } from '../messages';

export function act(
  action: ForkAction,
  threadId: string,
  more: { againstThreadId?: string; path?: string } = {},
): void {
  host.postMessage({ type: 'act', action, threadId, ...more });
}
