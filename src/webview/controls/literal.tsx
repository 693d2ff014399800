import type { VNode } from 'preact';

/** Control and format characters other than tab and line ends: bidi overrides, zero-width marks, escape. */
const UNSEEN = /((?![\t\n]|\r\n|\r$)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;

/** Text that must read as it will run: a character that would hide or reorder it is shown by its code. */
export function Literal({ text }: { text: string }): VNode {
  const parts = text.split(UNSEEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} class="unseen">
        {codeOf(part)}
      </span>
    ),
  );
  return <>{parts}</>;
}

function codeOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}
