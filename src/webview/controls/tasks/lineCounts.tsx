import type { VNode } from 'preact';

export function LineCounts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="detail">
      <span class="count-added">+{added}</span> <span class="count-removed">−{removed}</span>
    </span>
  );
}
