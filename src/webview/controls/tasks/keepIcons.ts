import type { KeepState } from '../../../model/forks/undoStep';

export const KEEP_ICONS: Record<KeepState['type'], string> = {
  kept: 'pass-filled',
  newer: 'diff-modified',
  reverted: 'discard',
  changing: 'loading',
  conflicts: 'warning',
  keepUnfinished: 'warning',
  undoUnfinished: 'warning',
};
