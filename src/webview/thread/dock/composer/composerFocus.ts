import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { focusWanted } from '../../state/draft';

/** An approval's text or a question's first field. Never a button: a stray Enter must not approve. */
const REQUEST = '.request :is(.card-body[tabindex], input, textarea)';

/**
 * Focuses the box when it is asked for, or when nothing else in the page has the focus. It waits until VS Code has
 * given the page the focus: a preview must leave that in the tree, and a slow panel in the palette opened meanwhile.
 */
export function useComposerFocus(box: RefObject<HTMLTextAreaElement | null>): void {
  useLayoutEffect(() => {
    let wanted: 'composer' | 'request' | null = null;
    const take = (): void => {
      if (!document.hasFocus()) return;
      const request = wanted === 'request' ? document.querySelector<HTMLElement>(REQUEST) : null;
      if (wanted || document.activeElement === document.body) (request ?? box.current)?.focus();
      wanted = null;
    };
    take();
    window.addEventListener('focus', take);
    const requests = focusWanted.on((place) => {
      wanted = place;
      take();
    });
    return () => {
      window.removeEventListener('focus', take);
      requests.dispose();
    };
  }, []);
}
