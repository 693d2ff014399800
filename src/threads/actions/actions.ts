import { type AgencyActions, agencyActions } from './agency';
import { type ArchiveActions, archiveActions } from './archive';
import { type CodexReviewActions, codexReviewActions } from './codexReview';
import { type CommitMessages, commitMessages } from './commitMessages';
import { type ConfigureActions, configureActions } from './configure';
import { type ForkActions, forkActions } from './forks/fork';
import type { HeadlessRuns } from './forks/headless';
import { type GoalActions, goalActions } from './goal';
import { type HandOverActions, handOverActions } from './handOver';
import { type RewindActions, rewindActions } from './rewind/rewind';
import { type StartActions, startActions } from './starting/start';
import { type TaskActions, taskActions } from './starting/task';
import { stopper } from './stop';
import { type TurnActions, turnActions } from './turn';

/** Everything that can be done to a thread, other than to its messages or its files. */
export type Actions = StartActions &
  AgencyActions &
  TaskActions &
  TurnActions &
  ConfigureActions &
  ArchiveActions &
  ForkActions &
  HandOverActions &
  GoalActions &
  CodexReviewActions &
  CommitMessages &
  RewindActions;

type PartsOf<Group extends (parts: never, ...rest: never[]) => unknown> = Parameters<Group>[0];
type Parts = PartsOf<typeof startActions> &
  PartsOf<typeof agencyActions> &
  PartsOf<typeof taskActions> &
  PartsOf<typeof turnActions> &
  PartsOf<typeof configureActions> &
  PartsOf<typeof archiveActions> &
  PartsOf<typeof forkActions> &
  PartsOf<typeof rewindActions> &
  PartsOf<typeof handOverActions> &
  PartsOf<typeof goalActions> &
  PartsOf<typeof commitMessages> &
  PartsOf<typeof codexReviewActions>;

export function createActions(parts: Parts, headless: HeadlessRuns): Actions {
  const [archiving, forking] = [archiveActions(parts), forkActions(parts, headless)];
  const reviewing = codexReviewActions(parts);
  const control = { ...turnActions(parts, headless), ...handOverActions(parts) };
  return {
    ...control,
    ...agencyActions(parts, control),
    ...startActions(parts),
    ...taskActions(parts),
    ...configureActions(parts),
    ...archiving,
    ...forking,
    ...rewindActions(parts, { ...archiving, ...forking, ...stopper(parts, headless) }),
    ...goalActions(parts),
    ...reviewing,
    ...commitMessages(parts, reviewing),
  };
}
