import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { CopyButton } from '../controls/copyButton';
import { highlight } from './highlight';

interface CodeBlockProps {
  code: string;
  language: string;
  /** More of it is arriving, so highlighting waits. */
  growing: boolean;
}

export const CodeBlock = memo(({ code, language, growing }: CodeBlockProps): VNode => {
  const html = growing ? null : highlight(code, language);
  return (
    <div class="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>
        {html === null ? <code>{code}</code> : <code key="highlighted" dangerouslySetInnerHTML={{ __html: html }} />}
      </pre>
      <CopyButton label="Copy code" text={code} />
    </div>
  );
});
