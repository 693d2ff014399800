import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { countLines, diffLines } from '../../model/transcript/fileChange';
import type { FileChange } from '../../model/transcript/item';
import { IconButton } from './button';
import { Fold } from './fold';
import { shortPath } from './format';
import { Literal } from './literal';
import { Pane } from './pane';
import { LineCounts } from './tasks/lineCounts';

const KINDS: Record<FileChange['kind'], { icon: string; note: string | null }> = {
  add: { icon: 'new-file', note: 'new' },
  delete: { icon: 'trash', note: 'deleted' },
  update: { icon: 'edit', note: null },
};

const LINE_CLASSES: Record<string, string> = { '+': 'line added', '-': 'line removed', '@': 'line muted' };

/** What a path is shortened by. */
export interface Folders {
  userHome: string;
  cwd: string | null | undefined;
}

interface ChangeProps extends Folders {
  change: FileChange;
  open: boolean;
  /** Opens it in a diff editor. */
  onDiff?(): void;
}

export function Change({ change, userHome, cwd, open, onDiff }: ChangeProps): VNode {
  const paths = [change.path, change.movedTo].flatMap((path) => (path ? shortPath(path, userHome, cwd) : []));
  const { icon, note } = KINDS[change.kind];
  return (
    <Fold
      icon={icon}
      open={open}
      summary={
        <>
          <span class="path">
            <Literal text={paths.join(' → ')} />
          </span>
          {note && <span class="detail">{note}</span>}
          <Counts change={change} />
        </>
      }
      actions={onDiff && <IconButton icon="diff" label={`Open diff of ${paths[0]}`} onClick={onDiff} />}
    >
      <Diff change={change} />
    </Fold>
  );
}

const Counts = memo(({ change }: { change: FileChange }): VNode => <LineCounts {...countLines(change)} />);

const Diff = memo(
  ({ change }: { change: FileChange }): VNode => (
    <Pane>
      {diffLines(change).map((line, index) => (
        <span key={index} class={LINE_CLASSES[line.charAt(0)] ?? 'line'}>
          <Literal text={line} />
        </span>
      ))}
    </Pane>
  ),
);
