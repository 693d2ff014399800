import type { VNode } from 'preact';

/** A codicon. It is decoration: words beside it, or its button's label, carry the meaning. */
export function Icon({ name }: { name: string }): VNode {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}
