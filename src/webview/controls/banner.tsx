import type { ComponentChildren, VNode } from 'preact';
import { Icon } from './icon';

interface BannerProps {
  tone: 'info' | 'warning' | 'error';
  icon?: string;
  actions?: ComponentChildren;
  /** It is part of the history, so a screen reader should not announce it as news. */
  silent?: boolean;
  children: ComponentChildren;
}

export function Banner({ tone, icon = tone, actions, silent, children }: BannerProps): VNode {
  const role = tone === 'error' ? 'alert' : 'status';
  return (
    <div class={`banner ${tone}`} role={silent ? undefined : role}>
      <Icon name={icon} />
      <div class="banner-body">
        <div class="banner-text">{children}</div>
        {actions && <div class="buttons">{actions}</div>}
      </div>
    </div>
  );
}
