import type { ComponentProps, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { host } from '../host';
import { Icon } from './icon';

type ButtonProps = Omit<ComponentProps<'button'>, 'onClick'> & { onClick?(): void };

/**
 * Ignores the second half of a double click. It would fork twice, or land on whatever took the button's place:
 * the next queued message, or an approval that nobody has read.
 */
function SingleClickButton({ onClick, ...props }: ButtonProps): VNode {
  return <button type="button" {...props} onClick={(event) => event.detail < 2 && onClick?.()} />;
}

export function Button({
  look = 'secondary',
  ...props
}: ButtonProps & { look?: 'primary' | 'secondary' | 'quiet' | 'link' }): VNode {
  return <SingleClickButton class={`button ${look}`} {...props} />;
}

export function IconButton({ icon, label, ...props }: ButtonProps & { icon: string; label: string }): VNode {
  return (
    <SingleClickButton class="icon-button" aria-label={label} title={label} {...props}>
      <Icon name={icon} />
    </SingleClickButton>
  );
}

/** True for a moment after the returned function is called. */
export function useCopied(): [boolean, () => void] {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 1500) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  return [copied, () => setCopied(true)];
}

export function CopyButton({ text, ...props }: Pick<ButtonProps, 'tabIndex'> & { label: string; text: string }): VNode {
  const [copied, markCopied] = useCopied();
  const copy = (): void => {
    host.postMessage({ type: 'copy', text });
    markCopied();
  };
  return <IconButton icon={copied ? 'check' : 'copy'} {...props} onClick={copy} />;
}
