// Moves a target to checked commits, and keeps the record such that a move which is cut off lands no task twice.
import { messageOf } from '../../base/log';
import { plural } from '../../base/words/plural';
import { findBranch, isAncestor } from '../../git/branch/target';
import { findCommit } from '../../git/checkout';
import { isQueued, type Landing } from '../../model/forks/landing';
import type { Layer } from './stacks';
import { type Move, type MoveParts, moveTarget, withTargets } from './targetMove';
import type { TaskParts } from './taskSide';
import { finishUndo } from './undoLand';

type Parts = MoveParts & TaskParts;

/** Ends each move and Undo that was cut off. Git says how far it got. */
export async function recover(parts: Parts, repository: string): Promise<void> {
  const { git, log, queues } = parts;
  await withTargets(parts, repository, async () => {
    for (const landing of queues.read(repository).landings) {
      const { stage, target } = landing;
      // A task that cannot get its work back just now holds up no other.
      await finishUndo(parts, repository, landing).catch((error: unknown) => log.warn(messageOf(error)));
      if (stage.type !== 'moving') continue;
      const [tip, commit] = await Promise.all([
        findBranch(git, repository, target),
        findCommit(git, repository, stage.commit),
      ]);
      const hasLanded = tip && commit && (await isAncestor(git, repository, commit, tip.commit));
      await queues.amend(repository, [landing], () => ({
        stage: hasLanded ? { ...stage, type: 'landed' } : { type: 'queued', waitsFor: null },
      }));
    }
  });
}

/** `move.to` is the last of the layers. False if the target has moved meanwhile, or a landing was cancelled. */
export async function landLayers(parts: Parts, move: Omit<Move, 'reason'>, layers: Layer[]): Promise<boolean> {
  const { queues } = parts;
  const { repository } = move;
  const spans = new Map(layers.map(({ members, from, commit }) => [members.at(-1)?.landing.id, { from, commit }]));
  const members = layers.at(-1)?.members ?? [];
  const landings = members.map(({ landing }) => landing);
  const mark = (type: 'moving' | 'landed'): Promise<boolean> => {
    const marked = ({ id, stage }: Landing): Partial<Landing> => {
      const span = spans.get(id);
      return { stage: span ? { type, ...span } : stage };
    };
    return queues.amend(repository, landings, marked, isQueued);
  };
  const wanted = {
    ...move,
    reason: `land: ${plural(landings.length, 'task')}`,
    tasks: members.map(({ task }) => task),
  };
  try {
    // From the first mark on, a landing can no longer be cancelled.
    return await withTargets(
      parts,
      repository,
      async () => (await moveTarget(parts, wanted, () => mark('moving'))) && mark('landed'),
    );
  } finally {
    if (queues.read(repository).landings.some(({ stage }) => stage.type === 'moving')) await recover(parts, repository);
  }
}
