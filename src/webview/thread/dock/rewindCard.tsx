import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../../base/words/plural';
import type { RewindPreview } from '../../../model/forks/rewind';
import { Button } from '../../controls/button';
import { Icon } from '../../controls/icon';
import { Literal } from '../../controls/literal';
import { releaseFocus } from '../focus';
import { run } from '../state/commands';
import { shown } from '../state/shown';
import { LeftFiles } from './rewindBanner';

/** The transcript and the diff editor have the rest. */
const MOST_LISTED = 50;
const NOTES = { add: 'comes back', delete: 'is deleted', update: '' };

function close(): void {
  releaseFocus();
  shown.rewind.value = null;
}

function More({ of }: { of: unknown[] }): VNode | null {
  return of.length > MOST_LISTED ? <li class="muted">and {of.length - MOST_LISTED} more</li> : null;
}

/** What a rewind would do, and the question whether to make it. */
export function RewindCard({ preview }: { preview: RewindPreview }): VNode {
  const { turnId, turns, files, left, notes, obstacle } = preview;
  const [isAsked, setAsked] = useState(false);
  const [unticked, setUnticked] = useState<string[]>([]);
  const body = useRef<HTMLDivElement>(null);
  // The card gets the focus and not one of its buttons, so that a stray Enter cannot rewind.
  useLayoutEffect(() => body.current?.focus(), [preview]);
  const [known, unknown] = [files.filter((file) => !file.unknown), files.filter((file) => file.unknown)];
  const leaveOut = unknown.flatMap(({ path }) => (unticked.includes(path) ? path : []));
  const going = files.length - leaveOut.length;
  const toggle = (path: string): void =>
    setUnticked(leaveOut.includes(path) ? leaveOut.filter((each) => each !== path) : [...leaveOut, path]);
  const hasFiles = files.length + left.length > 0;
  const diff = (path?: string) => (): unknown => run({ name: 'showRewindChanges', args: { turnId, path } });
  const button = (label: string, only: { files?: false; conversation?: false }, look?: 'primary'): VNode => {
    const rewind = async (): Promise<void> => {
      setAsked(true);
      const args = {
        turnId,
        lastTurnId: turns.at(-1)?.id,
        inFork: obstacle !== null,
        ...(leaveOut.length > 0 && { leaveOut }),
        ...only,
      };
      if ((await run({ name: 'rewind', args })) && shown.rewind.value === preview) shown.rewind.value = null;
      setAsked(false);
    };
    return (
      <Button look={look} disabled={isAsked} onClick={rewind}>
        {label}
      </Button>
    );
  };
  const row = ({ path, kind, unknown: isUnknown }: RewindPreview['files'][number]): VNode => (
    <li key={path}>
      {isUnknown && (
        <input
          type="checkbox"
          aria-label={`Rewind ${path}`}
          checked={!leaveOut.includes(path)}
          onChange={() => toggle(path)}
        />
      )}
      <Button look="quiet" title={`Show what the rewind does to ${path}`} onClick={diff(path)}>
        <Icon name="diff-single" />
        <span class="clipped">
          <Literal text={path} />
        </span>
        <span class="detail muted">{leaveOut.includes(path) ? 'stays' : NOTES[kind]}</span>
      </Button>
    </li>
  );
  return (
    <section class="card request rewind" aria-label="Rewind" onKeyDown={({ key }) => key === 'Escape' && close()}>
      <h2>
        <Icon name={isAsked ? 'loading' : 'discard'} />
        Rewind {plural(turns.length, 'turn')}?
      </h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="card-body" tabIndex={0} ref={body}>
        {obstacle && <p>{obstacle} A fork can go on from here instead, and this thread stays whole.</p>}
        <ul class="going-turns" aria-label="Turns that go">
          {turns.slice(0, MOST_LISTED).map(({ id, prompt }) => (
            <li key={id}>
              <Icon name="comment" />
              <bdi class="clipped">{prompt || 'A turn with no prompt'}</bdi>
            </li>
          ))}
          <More of={turns} />
        </ul>
        <h3>
          {going === 0 ? 'No file changes' : `${plural(going, 'file')} ${going === 1 ? 'goes' : 'go'} back`}
          {files.length > 1 && (
            <Button look="link" onClick={diff()}>
              Show All
            </Button>
          )}
        </h3>
        {known.length > 0 && (
          <ul class="going-files" aria-label="Files that change">
            {known.slice(0, MOST_LISTED).map(row)}
            <More of={known} />
          </ul>
        )}
        {unknown.length > 0 && (
          <>
            <p class="said">
              <Icon name="question" /> A command may have changed these, or you or another program while it ran.{' '}
              <Button
                look="link"
                onClick={() => setUnticked(leaveOut.length < unknown.length ? unknown.map(({ path }) => path) : [])}
              >
                {leaveOut.length < unknown.length ? 'Leave All Out' : 'Include All'}
              </Button>
            </p>
            <ul class="going-files" aria-label="Files whose author is not known">
              {unknown.slice(0, MOST_LISTED).map(row)}
              <More of={unknown} />
            </ul>
          </>
        )}
        <LeftFiles left={left} />
        <p class="muted said">{notes.join(' ')}</p>
      </div>
      <div class="buttons">
        {button(obstacle ? 'Rewind in a Fork' : 'Rewind', {}, 'primary')}
        {hasFiles && button(obstacle ? 'Fork Only' : 'Conversation Only', { files: false })}
        {hasFiles && button('Files Only', { conversation: false })}
        <Button onClick={close}>Cancel</Button>
      </div>
    </section>
  );
}
