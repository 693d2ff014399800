// The marks of the fork graph. Each kind has a shape of its own, so that none is told by its colour alone.
import type { VNode } from 'preact';
import type { Lane, Mark } from '../../model/board/forkGraph';

export const [COLUMN, ROW] = [36, 26];

const WORDS = {
  done: '',
  folded: 'folded',
  running: 'running',
  failed: 'failed',
  stopped: 'stopped',
  landed: 'landed',
  rewound: 'rewound',
};
type Kind = keyof typeof WORDS;

export const xOf = (column: number): number => 6 + column * COLUMN;

export function shapeOf({ state, turns, hasLanded }: Lane, { index, count }: Pick<Mark, 'index' | 'count'>): Kind {
  const status = turns[index]?.status;
  if (count > 1) return 'folded';
  if (state === 'rewound') return state;
  if (status === 'running' || status === 'failed') return status;
  if (index === turns.length - 1 && (state === 'kept' || hasLanded)) return 'landed';
  return status === 'completed' ? 'done' : 'stopped';
}

export function markWords(lane: Lane, mark: Pick<Mark, 'index' | 'count'>): string {
  const number = lane.depth + mark.index + 1;
  const shape = shapeOf(lane, mark);
  const turns = mark.count > 1 ? `${mark.count} turns from turn ${number}` : `Turn ${number}`;
  return [turns, shape === 'landed' && !lane.hasLanded ? lane.state : WORDS[shape]].filter(Boolean).join(', ');
}

export function Shape({ shape, count = 1 }: { shape: Kind; count?: number }): VNode {
  switch (shape) {
    case 'done':
      return <circle r={4.5} />;
    case 'running':
    case 'rewound':
      return <circle class="hollow" r={shape === 'running' ? 6 : 4} />;
    case 'failed':
      return (
        <>
          <circle class="gap" r={7} />
          <path class="hollow" d="M-4-4L4 4M4-4L-4 4" />
        </>
      );
    case 'stopped':
      return <rect x={-4} y={-4} width={8} height={8} />;
    case 'landed':
      return <path d="M0-7L7 0L0 7L-7 0Z" />;
    case 'folded':
      return (
        <>
          <rect class="hollow" x={-13} y={-8} width={26} height={16} rx={8} />
          <text>{count > 999 ? '…' : count}</text>
        </>
      );
  }
}

export function Legend(): VNode {
  return (
    <div class="legend facts spare" aria-hidden="true">
      {(['running', 'failed', 'stopped', 'landed', 'rewound'] as const).map((shape) => (
        <span key={shape} class="fact">
          <svg viewBox="-8 -8 16 16" width={14} height={14} aria-hidden="true">
            <g class={shape}>
              <Shape shape={shape} />
            </g>
          </svg>
          {WORDS[shape]}
        </span>
      ))}
    </div>
  );
}
