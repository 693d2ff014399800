import type { VNode } from 'preact';
import { Icon } from './icon';

export function Loading({ children }: { children: string }): VNode {
  return (
    <p class="placeholder" role="status">
      <Icon name="loading" /> {children}
    </p>
  );
}
