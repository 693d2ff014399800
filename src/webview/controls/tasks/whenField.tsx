import type { VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { localZone } from '../../../model/backlog/schedule';
import { NO_SUCH_TIME, readWhen, termsOf, WHEN_EXAMPLES, whenWords } from '../../../model/backlog/when';
import { Icon } from '../icon';
import { Menu } from '../menu';

interface WhenProps {
  words: string;
  /** What it means to give no time. */
  placeholder: string;
  /** These words stand for a choice that was made before, whether or not they can be read. */
  kept?: string;
  focuses?: boolean;
  onWords(words: string): void;
}

/** A time or a repeat in words, with what they come to. */
export function WhenField({ words, placeholder, kept, focuses, onWords }: WhenProps): VNode {
  const [id, box, now] = [useId(), useRef<HTMLInputElement>(null), Date.now()];
  useLayoutEffect(() => void (focuses && box.current?.focus()), [focuses]);
  const [when, isWrong] = [readWhen(words, now), words !== kept && termsOf(words, now) === null];
  return (
    <div class="when-field">
      <label for={id}>Start</label>
      <input
        id={id}
        ref={box}
        class="text-box"
        autocomplete="off"
        placeholder={placeholder}
        value={words}
        aria-invalid={isWrong}
        aria-describedby={`${id}-next`}
        onInput={({ currentTarget }) => onWords(currentTarget.value)}
      />
      <Menu
        icon="chevron-down"
        label="Usual Times"
        groups={[WHEN_EXAMPLES.map((label) => ({ label, run: () => onWords(label) }))]}
      />
      <span id={`${id}-next`} class="muted" role="status">
        {isWrong && <Icon name="warning" />}
        {isWrong ? NO_SUCH_TIME : when && whenWords(when, localZone(), now)}
      </span>
    </div>
  );
}
