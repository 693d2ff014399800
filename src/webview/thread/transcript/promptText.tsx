import type { ComponentChild, VNode } from 'preact';
import { CODE_SPAN, type PromptPart, promptParts } from '../../../model/transcript/promptParts';
import { TaskBox } from '../../controls/taskBox';
import { CodeBlock } from '../../markdown/codeBlock';

/** A longer one is a pasted log, whose backticks could make more elements than the page can draw. */
const MAX_CHARACTERS = 100_000;

/** A user's words as they typed them, but for code and task lists. */
export function PromptText({ text }: { text: string }): VNode {
  return (
    <div class="prompt-text" dir="auto">
      {text.length > MAX_CHARACTERS ? text : promptParts(text).map(drawn)}
    </div>
  );
}

function drawn(part: PromptPart): VNode {
  switch (part.type) {
    case 'text':
      return <p>{withCode(part.text.replace(/\n$/, ''))}</p>;
    case 'code':
      return <CodeBlock code={part.text} language={part.language} growing={false} />;
    case 'tasks':
      return (
        <ul>
          {part.tasks.map(({ done, text }, index) => (
            <li key={index} class="checklist-item">
              <TaskBox done={done} />
              {withCode(text)}
            </li>
          ))}
        </ul>
      );
  }
}

function withCode(text: string): ComponentChild[] {
  const pieces = text.split(CODE_SPAN);
  return pieces.map((piece, index) => (index % 2 === 0 ? piece : <code key={index}>{piece}</code>));
}
