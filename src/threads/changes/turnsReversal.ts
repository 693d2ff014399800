// Works out what it takes to get some turns' own changes out of a checkout again.

import { countsAsOwn, otherShares } from '../../model/forks/authorship';
import { type Doubts, isTakenBack, type Rewind } from '../../model/forks/rewind';
import { type Change, type CountedChange, changesOf } from '../../model/forks/snapshot';
import type { Turn } from '../../model/transcript/transcript';
import { type RecordedTurn, reversed, type Share, type ShareParts, sharesOf } from '../snapshots/shares';
import { type Reversal, reversalOf } from './reversal';
import type { Rewinds } from './rewinds';

type Parts = ShareParts & { rewinds: Rewinds };

/**
 * The changes that earlier rewinds back to this turn could not revert. Their turns have been dropped, so only the
 * rewinds' records still have them.
 */
function leftAfter(rewinds: Rewind[], turnId: string): CountedChange[][] {
  return rewinds
    .filter(
      ({ conversation, keptTurnId, stage }) => conversation !== 'stay' && keptTurnId === turnId && stage === 'made',
    )
    .map(({ step }) => (step?.conflicts ?? []).filter(({ reason }) => reason !== 'unignored').flatMap(changesOf))
    .map((changes) => changes.map((change) => ({ ...change, lines: null })));
}

/** Of a thread's turns, given oldest first, in a checkout of the repository whose `store` is named. */
export async function turnsReversal(
  parts: Parts,
  threadId: string,
  turns: Turn[],
  site: { root: string; store: string | null },
  takes = countsAsOwn,
): Promise<{ reversal: Reversal; doubts: Doubts }> {
  const { catalog, recorder, rewinds } = parts;
  const recorded: RecordedTurn[] = [];
  for (const turn of turns) {
    const { start, end, ...facts } = (await recorder.filesOf(threadId, turn.id)) ?? {};
    if (start?.store === site.store && start.root === end?.root) recorded.push({ ...facts, turn, start, end });
  }
  const { turns: shared, beside } = await sharesOf(parts, threadId, recorded, Date.now());
  const earlier = rewinds.madeIn(site.root);

  const own: CountedChange[][] = [];
  const all: Share[] = [];
  let rewound = 0;
  for (const { turn, shares } of shared) {
    const isOpen = (change: Change): boolean => !isTakenBack(earlier, turn.id, change.path);
    const open = shares.filter(isOpen);
    all.push(...open);
    own.push(open.flatMap((share) => (takes(share.author) ? reversed(share) : [])).reverse());
    for (const left of leftAfter(earlier, turn.id)) own.push(left.filter(isOpen));
    if (open.length < shares.length) rewound++;
  }
  const doubts = {
    unrecorded: turns.length - recorded.length,
    approximate: recorded.filter(({ start, end }) => start.approximate || end.approximate).length,
    rewound,
    committed: recorded.some(({ start, end }) => start.head !== end.head),
    strayHelper: beside.some(
      ({ isHelper, from, to }) => isHelper && !recorded.some(({ start, end }) => start.at <= from && to <= end.at),
    ),
    oversized: [...new Set(shared.flatMap(({ oversized }) => oversized))],
    others: [...new Set(shared.flatMap(({ rivals }) => rivals))].map((id) => catalog.title(id)),
    shares: otherShares(all),
  };
  return {
    reversal: {
      ...reversalOf(own),
      unknown: doubts.shares.unknown,
      known: recorded.slice(0, 1).map(({ start }) => start.tree),
    },
    doubts,
  };
}
