import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon';

/** Open or closed as the user last chose, until `suggested` changes to true. */
export function useFold(suggested: boolean): [boolean, () => void] {
  const [choice, setChoice] = useState<{ open: boolean; over: boolean } | null>(null);
  const open = choice && (choice.over || !suggested) ? choice.open : suggested;
  return [open, () => setChoice({ open: !open, over: suggested })];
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
