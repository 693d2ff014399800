import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { plural } from '../../base/words/plural';
import { foldKey, type Lane, layOutGraph } from '../../model/board/forkGraph';
import { MAX_FORKS, MIN_FORKS } from '../../model/forks/comparison';
import { Button, IconButton } from '../controls/button';
import { Graph, type Spot } from './graph';
import { Legend } from './graphMarks';
import { act, board, choose } from './state';
import { TurnCard } from './turnCard';

/** A family's graph, with what has been chosen in it. */
export function GraphPane({ lanes }: { lanes: Lane[] }): VNode {
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [picked, setPicked] = useState<string[]>([]);
  const [current, setCurrent] = useState<Spot>({ laneId: board.graphOf.peek() ?? '', index: null });
  const [pointed, setPointed] = useState<Spot | null>(null);
  const tracks = useMemo(() => layOutGraph(lanes, opened), [lanes, opened]);
  const find = ({ laneId, index }: Spot): { lane?: Lane; count: number } => {
    const track = tracks.find(({ lane }) => lane.id === laneId);
    return { lane: track?.lane, count: track?.marks.find((mark) => mark.index === index)?.count ?? 0 };
  };
  const activate = (spot: Spot): void => {
    const { lane, count } = find(spot);
    if (lane && spot.index !== null && count > 1) setOpened(new Set([...opened, foldKey(lane, { index: spot.index })]));
    else void act(spot.laneId, { name: 'open', args: { turnId: lane?.turns[spot.index ?? -1]?.id } });
  };
  const pick = (id: string): void =>
    setPicked(picked.includes(id) ? picked.filter((each) => each !== id) : [...picked, id].slice(-MAX_FORKS));
  const move = (spot: Spot): void => {
    setPointed(null);
    setCurrent(spot);
  };
  const shown = pointed && find(pointed).count === 1 ? pointed : current;
  const { lane, count } = find(shown);
  return (
    <section class="graph-pane" aria-label="Fork graph">
      <header>
        <h2>
          Fork graph <span class="count">{plural(lanes.length, 'thread')}</span>
        </h2>
        <Legend />
        <Button
          disabled={picked.length < MIN_FORKS}
          title="Tick two or more threads to compare them"
          onClick={() => act(picked[0] ?? '', { name: 'compare', args: { threadIds: picked } })}
        >
          Compare{picked.length >= MIN_FORKS && ` ${picked.length}`}
        </Button>
        <IconButton icon="close" label="Close the graph" onClick={() => choose({ graphOf: null })} />
      </header>
      <Graph
        tracks={tracks}
        current={current}
        picked={picked}
        onMove={move}
        onPoint={setPointed}
        onActivate={activate}
        onPick={pick}
      />
      <TurnCard lane={lane} index={count === 1 ? shown.index : null} />
    </section>
  );
}
