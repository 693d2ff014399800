import type { VNode } from 'preact';
import { plural } from '../../base/words/plural';
import type { Attempt, ChangedFile } from '../../model/forks/comparison';
import { Button } from '../controls/button';
import { Icon } from '../controls/icon';
import { Literal } from '../controls/literal';
import { LineCounts } from '../controls/tasks/lineCounts';
import { act } from './act';

/** The diff editor has the rest. */
const FILES_SHOWN = 8;
const NOTES: Record<ChangedFile['kind'], string> = { add: 'new', delete: 'deleted', rename: 'renamed', update: '' };

export function ChangedFiles({ attempt, all, noun }: { attempt: Attempt; all: Attempt[]; noun: string }): VNode {
  const { id, files } = attempt;
  if (files === null) return <p class="muted">Reading…</p>;
  if (typeof files === 'string') return <p class="muted said">{files}</p>;
  const sum = (side: 'added' | 'removed'): number =>
    files.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
  return (
    <>
      <ul class="files">
        {files.slice(0, FILES_SHOWN).map(({ path, kind, lines }) => (
          <li key={path}>
            <Button look="quiet" title={path} onClick={() => act('showForkChanges', id, { path })}>
              <span class="clipped">
                <Literal text={path} />
              </span>
              <span class="detail muted">{NOTES[kind]}</span>
              {lines ? <LineCounts {...lines} /> : <span class="detail">binary</span>}
            </Button>
          </li>
        ))}
        {files.length !== 1 && (
          <li class="total muted">
            {files.length === 0 ? 'None' : plural(files.length, 'file')}
            {files.length > FILES_SHOWN && `, ${files.length - FILES_SHOWN} not listed`}
            {files.some(({ lines }) => lines) && <LineCounts added={sum('added')} removed={sum('removed')} />}
          </li>
        )}
      </ul>
      <div class="against muted">
        <Icon name="diff" /> Diff against
        <Button look="link" onClick={() => act('showForkChanges', id)}>
          {noun === 'fork' ? 'fork point' : 'start'}
        </Button>
        {all.map(
          (other, index) =>
            other !== attempt &&
            Array.isArray(other.files) && (
              <Button
                key={other.id}
                look="link"
                title={other.title}
                onClick={() => act('showForkChanges', id, { againstThreadId: other.id })}
              >
                {noun} {index + 1}
              </Button>
            ),
        )}
      </div>
    </>
  );
}
