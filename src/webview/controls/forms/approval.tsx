// What Codex asks for, as a thread's page and the board both show it.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Choice, UserRequest } from '../../../model/thread/request';
import { Button } from '../button';
import { shortPath } from '../format';
import { Icon } from '../icon';
import { ThreadLink } from '../link';
import { Literal } from '../literal';

export const HEADINGS: Record<UserRequest['type'], { icon: string; text: string }> = {
  command: { icon: 'terminal', text: 'Run this command?' },
  edit: { icon: 'edit', text: 'Apply these changes?' },
  permissions: { icon: 'shield', text: 'Grant more access?' },
  questions: { icon: 'question', text: 'Codex needs your answer' },
  tool: { icon: 'tools', text: 'Run this tool?' },
  form: { icon: 'list-unordered', text: 'An MCP server needs your answer' },
  link: { icon: 'link-external', text: 'Open this link?' },
};

export function Asker({ request: { from } }: { request: UserRequest }): VNode | null {
  return from ? (
    <p class="muted">
      Asked by the sub-agent <ThreadLink thread={from} />
    </p>
  ) : null;
}

export function Reason({ request }: { request: Exclude<UserRequest, { type: 'questions' }> }): VNode | null {
  const text = 'server' in request && request.type !== 'tool' ? `${request.server}: ${request.reason}` : request.reason;
  return text ? (
    <p>
      <Literal text={text} />
    </p>
  ) : null;
}

interface SubjectProps {
  request: Exclude<UserRequest, { type: 'questions' }>;
  userHome: string;
  /** The changes of an edit. */
  children: ComponentChildren;
}

export function Subject({ request, userHome, children }: SubjectProps): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="card-body" tabIndex={0}>
      <Reason request={request} />
      {('grants' in request ? request.grants : []).map((grant) => (
        <p key={grant} class="grant">
          <Icon name="warning" />
          <span>
            <Literal text={grant} />
          </span>
        </p>
      ))}
      {proposed(request) && (
        <pre class="proposed">
          <Literal text={proposed(request)} />
        </pre>
      )}
      {request.type === 'command' && request.cwd && (
        <p class="muted">
          in <Literal text={shortPath(request.cwd, userHome)} />
        </p>
      )}
      {children}
    </div>
  );
}

function proposed(request: UserRequest): string {
  if (request.type === 'tool') return `${[request.server, request.tool].filter(Boolean).join('.')} ${request.input}`;
  return request.type === 'command' ? request.command : request.type === 'link' ? request.url : '';
}

interface ChoicesProps {
  choices: Choice[];
  disabled?: boolean;
  onChoose(id: string): Promise<void>;
}

export function Choices({ choices, disabled, onChoose }: ChoicesProps): VNode {
  const [sending, setSending] = useState(false);
  const choose = async (id: string): Promise<void> => {
    setSending(true);
    await onChoose(id);
    setSending(false);
  };
  return (
    <div class="buttons">
      {choices.map(({ id, label, allows }, index) => (
        <Button
          key={id}
          look={allows && index === 0 ? 'primary' : 'secondary'}
          disabled={sending || disabled}
          onClick={() => choose(id)}
        >
          <span>
            <Literal text={label} />
          </span>
        </Button>
      ))}
    </div>
  );
}
