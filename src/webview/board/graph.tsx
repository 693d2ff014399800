import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Lane, Mark, Track } from '../../model/board/forkGraph';
import { Icon } from '../controls/icon';
import { COLUMN, markWords, ROW, Shape, shapeOf, xOf } from './graphMarks';

const CORNER = 8;
/** The pointer crosses other turns on its way to the card's buttons, so only one that it rests on counts. */
const REST_MS = 120;
const STATES: Record<NonNullable<Lane['state']>, { icon: string; text: string }> = {
  running: { icon: 'loading', text: 'running' },
  needsYou: { icon: 'bell-dot', text: 'needs you' },
  failed: { icon: 'error', text: 'failed' },
  kept: { icon: 'check', text: 'kept' },
  committed: { icon: 'git-commit', text: 'committed' },
  rewound: { icon: 'discard', text: 'rewound' },
  archived: { icon: 'archive', text: 'archived' },
};

/** A lane's label, or the mark that begins at one of its turns. */
export interface Spot {
  laneId: string;
  index: number | null;
}

interface GraphProps {
  tracks: Track[];
  current: Spot;
  picked: string[];
  onMove(spot: Spot): void;
  onPoint(spot: Spot): void;
  onActivate(spot: Spot): void;
  onPick(laneId: string): void;
}

const idOf = (row: number, index: number | null): string => `spot-${row}-${index ?? 'lane'}`;
const yOf = (row: number): number => (row + 0.5) * ROW;
const endOf = ({ start, marks }: Track): number => marks.at(-1)?.column ?? start.column + 1;

function spotAt(target: EventTarget | null): Spot | null {
  const within = (selector: string): HTMLElement | null =>
    target instanceof Element ? target.closest(selector) : null;
  const [laneId, index] = [within('[data-lane]')?.dataset.lane, within('[data-index]')?.dataset.index];
  return laneId ? { laneId, index: index ? Number(index) : null } : null;
}

/** Up and Down go from thread to thread, Right goes into a thread's turns and along them, and Left goes back. */
function moved(tracks: Track[], track: Track, mark: Mark | undefined, key: string): Spot | undefined {
  const spot = (to: Track | undefined, at?: Mark): Spot | undefined =>
    to && { laneId: to.lane.id, index: at?.index ?? null };
  const beside = (to: Track | undefined): Spot | undefined =>
    spot(to, mark && (to?.marks.find(({ column }) => column >= mark.column) ?? to?.marks.at(-1)));
  const at = mark ? track.marks.indexOf(mark) : -1;
  const source = tracks[track.start.row];
  return {
    ArrowUp: beside(tracks[track.row - 1]),
    ArrowDown: beside(tracks[track.row + 1]),
    ArrowRight: spot(track, track.marks[at + 1] ?? mark),
    ArrowLeft: mark ? spot(track, track.marks[at - 1]) : spot(source),
    Home: mark ? spot(track, track.marks[0]) : spot(tracks[0]),
    End: mark ? spot(track, track.marks.at(-1)) : spot(tracks.at(-1)),
  }[key];
}

/** It is a picture to the eye, and to a screen reader a tree of threads and their turns. */
export function Graph({ tracks, current, picked, onMove, onPoint, onActivate, onPick }: GraphProps): VNode {
  const tree = useRef<HTMLDivElement>(null);
  const track = tracks.find(({ lane }) => lane.id === current.laneId) ?? tracks[0];
  const mark = track?.marks.find(({ index }) => index === current.index);
  const activeId = track && idOf(track.row, mark?.index ?? null);
  useLayoutEffect(() => {
    const active = tree.current?.querySelector(`#${activeId}`);
    (mark ? active : active?.firstElementChild)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [current]);

  // Opened from a row, it takes the focus, which would otherwise go on holding that row.
  useLayoutEffect(() => {
    if (document.activeElement?.closest('.row')) tree.current?.focus();
  }, []);

  const resting = useRef<ReturnType<typeof setTimeout>>(undefined);
  const pointAt = (target: EventTarget | null): void => {
    clearTimeout(resting.current);
    const spot = target instanceof Element && target.closest('[data-index], .lane-label') && spotAt(target);
    if (spot) resting.current = setTimeout(() => onPoint(spot), REST_MS);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!track || event.ctrlKey || event.metaKey || event.altKey) return;
    pointAt(null);
    const next = moved(tracks, track, mark, event.key);
    if (next) onMove(next);
    else if (event.key === 'Enter') onActivate({ laneId: track.lane.id, index: mark?.index ?? null });
    else if (event.key === ' ') onPick(track.lane.id);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = ({ target, detail }: MouseEvent): void => {
    const spot = spotAt(target);
    if (!spot) return;
    const isIn = (selector: string): boolean => target instanceof Element && target.closest(selector) !== null;
    onMove(spot);
    if (isIn('.tick')) onPick(spot.laneId);
    else if (isIn('.folded') || detail === 2) onActivate(spot);
  };
  const width = xOf(Math.max(0, ...tracks.map(endOf))) + COLUMN;
  return (
    <div
      ref={tree}
      class="graph"
      role="tree"
      tabIndex={0}
      aria-label="Threads and their turns"
      aria-multiselectable="true"
      aria-activedescendant={activeId}
      onKeyDown={onKeyDown}
      onClick={onClick}
      onPointerOver={({ target }) => pointAt(target)}
      onPointerLeave={() => pointAt(null)}
    >
      <div class="lanes" style={{ '--width': `${width}px` }}>
        <Lines tracks={tracks} width={width} />
        {tracks.map((each) => (
          <LaneRow
            key={each.lane.id}
            track={each}
            isPicked={picked.includes(each.lane.id)}
            active={each === track ? activeId : undefined}
          />
        ))}
      </div>
    </div>
  );
}

const Lines = memo(({ tracks, width }: { tracks: Track[]; width: number }): VNode => {
  const pathOf = (track: Track): string => {
    const { row, start, marks } = track;
    const [x, y] = [xOf(start.column), yOf(row)];
    const end = `H${xOf(endOf(track)) - (marks.length > 0 ? 0 : COLUMN / 2)}`;
    return start.row === row
      ? `M${x} ${y}${end}`
      : `M${x} ${yOf(start.row)}V${y - CORNER}Q${x} ${y} ${x + CORNER} ${y}${end}`;
  };
  return (
    <svg class="lines" width={width} height={tracks.length * ROW} aria-hidden="true">
      {tracks.toReversed().map((track) => (
        <path key={track.lane.id} class={`hue-${track.row % 5} ${track.lane.state}`} d={pathOf(track)} />
      ))}
    </svg>
  );
});

const LaneRow = memo(({ track, isPicked, active }: { track: Track; isPicked: boolean; active?: string }): VNode => {
  const { lane, row, level, marks } = track;
  const known = lane.state && STATES[lane.state];
  const state = lane.where ? { icon: known?.icon ?? 'git-branch', text: lane.where } : known;
  const place = lane.from ? (lane.depth > 0 ? `forked after turn ${lane.depth}` : 'forked at the start') : '';
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the tree has the focus, and names its active item
    <div
      id={idOf(row, null)}
      class={`lane hue-${row % 5}${active ? ' active' : ''}`}
      role="treeitem"
      aria-level={level}
      aria-selected={isPicked}
      data-lane={lane.id}
    >
      <div class={active === idOf(row, null) ? 'lane-label current' : 'lane-label'}>
        <span class="tick" title="Compare this thread" aria-hidden="true">
          {isPicked && <Icon name="check" />}
        </span>
        <bdi class="clipped" title={lane.title}>
          {lane.title}
        </bdi>
        <span class="unseen-label">{[state?.text, place].map((words) => words && `, ${words}`)}</span>
        {state && (
          <span class="fact detail muted" aria-hidden="true">
            <Icon name={state.icon} />
            <span class="spare">{state.text}</span>
          </span>
        )}
      </div>
      {/* biome-ignore lint/a11y/useSemanticElements: it holds the items of a tree */}
      <svg role="group" width={xOf(endOf(track)) + COLUMN} height={ROW}>
        {marks.map((mark) => (
          <g
            key={mark.index}
            id={idOf(row, mark.index)}
            class={`${shapeOf(lane, mark)}${active === idOf(row, mark.index) ? ' current' : ''}`}
            role="treeitem"
            aria-level={level + 1}
            aria-label={markWords(lane, mark)}
            data-index={mark.index}
            transform={`translate(${xOf(mark.column)} ${ROW / 2})`}
          >
            <circle class="target" r={ROW / 2 - 1} />
            <Shape shape={shapeOf(lane, mark)} count={mark.count} />
          </g>
        ))}
      </svg>
    </div>
  );
});
