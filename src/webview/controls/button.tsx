import type { ComponentProps, VNode } from 'preact';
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
