import type { ComponentChildren, VNode } from 'preact';

/** Preformatted text of bounded height. With `fromEnd` it shows its end, and stays there as it grows. */
export function Pane({ fromEnd, children }: { fromEnd?: boolean; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class={fromEnd ? 'pane from-end' : 'pane'} tabIndex={0}>
      <pre>{children}</pre>
    </div>
  );
}
