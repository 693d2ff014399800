import type { VNode } from 'preact';
import { countWords, type Tokens, tokenDetail, tokenWords, totalOf } from '../../model/thread/tokens';

/** `fixes` is the part that auto-fix spent. */
export function TokenCount({ all, fixes }: { all: Tokens; fixes?: Tokens }): VNode | null {
  if (totalOf(all) === 0) return null;
  return (
    <span class="tokens muted" title={tokenDetail(all)}>
      {tokenWords(all)}
      {fixes && totalOf(fixes) > 0 && `, ${countWords(totalOf(fixes))} by auto-fix`}
    </span>
  );
}
