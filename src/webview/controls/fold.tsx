import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon';

/** Open while there is a `reason`, but the user's choice holds until there is a new one. */
export function useFold(reason: object | boolean | null): [boolean, () => void] {
  const [choice, setChoice] = useState<{ open: boolean; despite: typeof reason } | null>(null);
  const open = choice && (!reason || reason === choice.despite) ? choice.open : !!reason;
  return [open, () => setChoice({ open: !open, despite: reason })];
}

interface FoldProps {
  icon?: string;
  summary: ComponentChildren;
  /** Controls beside the summary. */
  actions?: ComponentChildren;
  open?: boolean;
  children: ComponentChildren;
}

/** A row that opens. Its content is not drawn while it is closed. */
export function Fold({ icon, summary, actions, open: suggested = false, children }: FoldProps): VNode {
  const [open, toggle] = useFold(suggested);
  return (
    <div class="fold">
      <div class="fold-head">
        <FoldButton open={open} onClick={toggle}>
          {icon && <Icon name={icon} />}
          {summary}
        </FoldButton>
        {actions}
      </div>
      {open && <div class="fold-body">{children}</div>}
    </div>
  );
}

export function FoldButton(props: { open: boolean; onClick(): void; children: ComponentChildren }): VNode {
  return (
    <button type="button" class="fold-button" aria-expanded={props.open} onClick={props.onClick}>
      <Icon name={props.open ? 'chevron-down' : 'chevron-right'} />
      {props.children}
    </button>
  );
}
