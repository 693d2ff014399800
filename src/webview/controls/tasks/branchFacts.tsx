import type { VNode } from 'preact';
import { type BranchView, branchWords } from '../../../model/forks/branch';

/** Where a task's work is. */
export function BranchFacts({ branch }: { branch: BranchView | null | undefined }): VNode | null {
  const words = branchWords(branch).join(' · ');
  return words ? (
    <bdi class="clipped" title={words}>
      {words}
    </bdi>
  ) : null;
}
