import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { composerWanted } from '../state/draft';

/**
 * Focuses the box when it is asked for, or when nothing else in the page has the focus. It waits until VS Code has
 * given the page the focus: a preview must leave that in the tree, and a slow panel in the palette opened meanwhile.
 */
export function useComposerFocus(box: RefObject<HTMLTextAreaElement | null>): void {
  useLayoutEffect(() => {
    let wanted = false;
    const take = (): void => {
      if (!document.hasFocus()) return;
      if (wanted || document.activeElement === document.body) box.current?.focus();
      wanted = false;
    };
    take();
    window.addEventListener('focus', take);
    const requests = composerWanted.on(() => {
      wanted = true;
      take();
    });
    return () => {
      window.removeEventListener('focus', take);
      requests.dispose();
    };
  }, []);
}
