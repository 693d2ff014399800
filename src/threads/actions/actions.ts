import { type ArchiveActions, archiveActions } from './archive';
import { type ConfigureActions, configureActions } from './configure';
import { type ForkActions, forkActions } from './fork';
import { type GoalActions, goalActions } from './goal';
import { type HandOverActions, handOverActions } from './handOver';
import type { HeadlessRuns } from './headless';
import { type ReviewActions, reviewActions } from './review';
import { type RewindActions, rewindActions } from './rewind';
import { type StartActions, startActions } from './start';
import { stopper } from './stop';
import { type TaskActions, taskActions } from './task';
import { type TurnActions, turnActions } from './turn';

/** Everything that can be done to a thread, other than to its messages or its files. */
export type Actions = StartActions &
  TaskActions &
  TurnActions &
  ConfigureActions &
  ArchiveActions &
  ForkActions &
  HandOverActions &
  GoalActions &
  ReviewActions &
  RewindActions;

type PartsOf<Group extends (parts: never, ...rest: never[]) => unknown> = Parameters<Group>[0];
type Parts = PartsOf<typeof startActions> &
  PartsOf<typeof taskActions> &
  PartsOf<typeof turnActions> &
  PartsOf<typeof configureActions> &
  PartsOf<typeof archiveActions> &
  PartsOf<typeof forkActions> &
  PartsOf<typeof rewindActions> &
  PartsOf<typeof handOverActions> &
  PartsOf<typeof goalActions> &
  PartsOf<typeof reviewActions>;

export function createActions(parts: Parts, headless: HeadlessRuns): Actions {
  const [archiving, forking] = [archiveActions(parts), forkActions(parts, headless)];
  return {
    ...startActions(parts),
    ...taskActions(parts),
    ...turnActions(parts, headless),
    ...configureActions(parts),
    ...archiving,
    ...forking,
    ...rewindActions(parts, { ...archiving, ...forking, ...stopper(parts, headless) }),
    ...handOverActions(parts),
    ...goalActions(parts),
    ...reviewActions(parts),
  };
}
