import type { VNode } from 'preact';
import { baseName } from '../../../base/disk/pathKey';
import { keepWords } from '../../../model/forks/undoStep';
import { isNew } from '../../../model/thread/newThread';
import type { ForkMark, ThreadView } from '../../../model/thread/threadView';
import { IconButton } from '../../controls/button';
import { useCopied } from '../../controls/copyButton';
import { shortPath } from '../../controls/format';
import { Icon } from '../../controls/icon';
import { ThreadLink } from '../../controls/link';
import { KEEP_ICONS } from '../../controls/tasks/keepIcons';
import { host } from '../../protocol/host';
import { HOLDERS } from '../settingLooks';
import { run } from '../state/commands';
import { shown } from '../state/shown';

/** An id begins with its time, so threads that start within a minute share their first eight characters. */
const ID_CHARACTERS = 13;

/** The header's second line. What does not fit is cut, and is whole in the details. */
export function Facts({ view }: { view: ThreadView }): VNode {
  const { id, source, starter, worktree } = view;
  const holder = HOLDERS[view.holder];
  return (
    <div class="facts one-line">
      {!isNew(id) && <SessionId id={id} />}
      {source && (
        <span class="fact source" title={`Forked from ${source.title}`}>
          <Icon name="repo-forked" />
          <span class="clipped">
            <span class="unseen-label">Forked from </span>
            <ThreadLink thread={source} />
          </span>
        </span>
      )}
      {starter && (
        <span class="fact source" title={`Started by ${starter.title}`}>
          <Icon name="hubot" />
          <span class="clipped">
            <span class="unseen-label">Started by </span>
            {starter.id ? <ThreadLink thread={{ ...starter, id: starter.id }} /> : starter.title}
          </span>
        </span>
      )}
      <Siblings view={view} />
      {worktree?.keep && (
        <span class="fact whole" role="status">
          <Icon name={KEEP_ICONS[worktree.keep.type]} /> {keepWords(worktree.keep)}
        </span>
      )}
      {!(source && isNew(id)) && <Place view={view} />}
      {holder && (
        <span class="fact whole spare" title={holder.long}>
          <Icon name="plug" />
          {holder.short}
        </span>
      )}
    </div>
  );
}

function SessionId({ id }: { id: string }): VNode {
  const [copied, markCopied] = useCopied();
  const copy = async (): Promise<void> => {
    if (await run({ name: 'copySessionId', args: {} })) markCopied();
  };
  return (
    <button
      type="button"
      class="fact setting session-id"
      aria-label={`Copy session ID ${id.slice(0, ID_CHARACTERS)}`}
      title={`Copy ${id}`}
      onClick={copy}
    >
      <Icon name={copied ? 'check' : 'copy'} />
      <span class="clipped">{id.slice(0, ID_CHARACTERS)}</span>
    </button>
  );
}

function Place({ view: { cwd, source, worktree } }: { view: ThreadView }): VNode {
  const { userHome } = shown.options.value;
  if (worktree) {
    return (
      <span class={worktree.removed ? 'fact' : 'fact spare'} title={`Branch: ${worktree.branch}\nFolder: ${cwd}`}>
        <Icon name="git-branch" />
        <span class="clipped">{worktree.removed ? 'Worktree removed' : baseName(worktree.branch)}</span>
      </span>
    );
  }
  const title = cwd ? `Change folder: ${cwd}` : 'Choose a folder';
  return (
    <button
      type="button"
      class={source ? 'fact setting spare' : 'fact setting'}
      aria-label={title}
      title={title}
      onClick={() => run({ name: 'configure', args: { ask: 'cwd' } })}
    >
      <Icon name="folder" />
      <span class="clipped">{cwd ? shortPath(cwd, userHome) : title}</span>
    </button>
  );
}

function Siblings({ view: { id, siblings, source } }: { view: ThreadView }): VNode | null {
  if (siblings.length < 2) return null;
  const noun = source ? 'fork' : 'attempt';
  const at = siblings.findIndex((sibling) => sibling.id === id);
  return (
    <span class="fact whole siblings">
      <Step icon="chevron-left" label={`Previous ${noun}`} to={siblings.at(at - 1)} />
      <span>
        <span class="spare">{source ? 'Fork' : 'Attempt'} </span>
        {at + 1} of {siblings.length}
      </span>
      <Step icon="chevron-right" label={`Next ${noun}`} to={siblings[at + 1] ?? siblings[0]} />
    </span>
  );
}

function Step({ icon, label, to }: { icon: string; label: string; to: ForkMark | undefined }): VNode {
  const open = (): void => to && host.postMessage({ type: 'openThread', threadId: to.id });
  return <IconButton icon={icon} label={label} title={`${label}: ${to?.title}`} onClick={open} />;
}
