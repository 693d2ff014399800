import type { VNode } from 'preact';
import type { Access, Holder } from '../model/thread';
import type { ThreadView } from '../model/threadView';
import { IconButton, useCopied } from './controls/button';
import { Icon } from './controls/icon';
import { ThreadLink } from './controls/link';
import { STATUSES } from './controls/statuses';
import { ForkBar } from './forkBar';
import { shortPath } from './format';
import { useCell } from './state/cell';
import { run } from './state/commands';
import { shown } from './state/shown';

const ACCESS_ICONS: Record<Access, string> = {
  'read-only': 'lock',
  'workspace-write': 'shield',
  'danger-full-access': 'warning',
};

const HOLDERS: Record<Holder, string | null> = {
  nobody: null,
  thisWindow: null,
  daemon: "Open in Codex's daemon. You can send, steer, queue, stop and approve from here.",
  otherProcess:
    "Open in another Codex process. You can queue and fork; steering works only if it is the desktop app or OpenAI's extension.",
  exec: 'Held by a codex exec run. Messages wait until it exits; you can fork now.',
};

export function Header({ view }: { view: ThreadView }): VNode {
  const { userHome } = useCell(shown.options);
  const status = STATUSES[view.status];
  const holder = HOLDERS[view.holder];
  return (
    <header class="header">
      <div class="column">
        <div class="header-title">
          <h1 title={view.title}>{view.title}</h1>
          <span class={`fact status ${view.status}`} role="status">
            <Icon name={status.icon} />
            {status.text}
          </span>
          <IconButton icon="search" label="Find in thread" onClick={() => run({ name: 'findInThread', args: {} })} />
          <IconButton icon="repo-forked" label="Fork thread" onClick={() => run({ name: 'fork', args: {} })} />
        </div>
        <div class="facts">
          <SessionId id={view.id} />
          {view.cwd && <Fact icon="folder" title={`Folder: ${view.cwd}`} text={shortPath(view.cwd, userHome)} />}
          {view.model && <Fact icon="sparkle" title="Model and effort" text={`${view.model} ${view.effort ?? ''}`} />}
          {view.access && <Fact icon={ACCESS_ICONS[view.access]} title="Access" text={view.access} />}
          {view.contextUsed !== null && (
            <Fact
              icon="pie-chart"
              title="Context window used"
              text={`${Math.round(view.contextUsed * 100)}% context`}
            />
          )}
        </div>
        {view.source && (
          <p class="header-note">
            <Icon name="repo-forked" />
            <span>
              Forked from <ThreadLink thread={view.source} />
              {view.source.afterTurn ? ` after turn ${view.source.afterTurn}.` : '.'}
              {view.source.sharesFiles && ' It shares its files with the source.'}
            </span>
          </p>
        )}
        <ForkBar view={view} />
        {holder && (
          <p class="header-note">
            <Icon name="plug" />
            {holder}
          </p>
        )}
      </div>
    </header>
  );
}

function Fact({ icon, title, text }: { icon: string; title: string; text: string }): VNode {
  return (
    <span class="fact" title={title}>
      <Icon name={icon} />
      <span class="clipped">{text}</span>
    </span>
  );
}

function SessionId({ id }: { id: string }): VNode {
  const [copied, markCopied] = useCopied();
  const copy = async (): Promise<void> => {
    if (await run({ name: 'copySessionId', args: {} })) markCopied();
  };
  return (
    <label class="fact session-id" title={`Copy ${id}`}>
      <button type="button" aria-label="Copy session ID" onClick={copy}>
        <Icon name={copied ? 'check' : 'copy'} />
      </button>
      <span class="clipped">{id}</span>
    </label>
  );
}
