import { DEFAULT_TASKS_AT_ONCE, type Order } from '../model/backlog/entry';
import { UnfinishedLaunches } from './actions/starting/unfinishedLaunches';
import { BacklogRunner } from './backlog/backlogRunner';
import { LandingQueues } from './landing/landingQueues';
import { Landings } from './landing/landings';
import { createPulls, type Pulls } from './landing/pulls/pulls';
import { QueueRunner } from './landing/queueRunner';
import { createLive, type Live } from './live/live';
import { type MessageList, messageList } from './messages/messageList';
import { Outbox } from './messages/outbox';
import { QueueController } from './messages/queue/queueController';
import { Reconciler } from './messages/reconciler';
import { Sender } from './messages/sender';
import { Settlement } from './messages/settlement';
import { Catalog } from './status/catalog';
import { Plans } from './status/plans';
import { Transcripts } from './status/transcripts';
import { Attachments } from './storage/attachments';
import { Drafts } from './storage/drafts';
import { Backlogs } from './tasks/backlogs';
import { createFiles, type FileSide } from './tasks/files';
import { Fixes } from './tasks/fixing/fixes';
import { RecordedSettings } from './tasks/recordedSettings';
import { createTasks, type TaskOptions, type TaskSide } from './tasks/tasks';
import { BacklogFactFinder } from './views/backlogFacts';
import { BacklogViews } from './views/backlogViews';

/** Only `threads.ts` and `lifecycle.ts` see all of these. Everything else names the few that it uses. */
export type AllParts = Live &
  FileSide &
  TaskSide & {
    attachments: Attachments;
    backlogFacts: BacklogFactFinder;
    backlogRunner: BacklogRunner;
    backlogs: Backlogs;
    backlogViews: BacklogViews;
    plans: Plans;
    catalog: Catalog;
    drafts: Drafts;
    pulls: Pulls;
    fixes: Fixes;
    list: MessageList;
    outbox: Outbox;
    queue: QueueController;
    reconciler: Reconciler;
    sender: Sender;
    settings: RecordedSettings;
    settlement: Settlement;
    transcripts: Transcripts;
    warn(text: string): void;
    landings: Landings;
    landingQueues: LandingQueues;
    queueRunner: QueueRunner;
    launches: UnfinishedLaunches;
    recordSettings(): Promise<void>;
  };

/** Builds the parts, with no I/O. The catalog's callbacks, `ofFolder`, `landingOf` and `gate` are the only calls into a later folder. */
export function wire(options: TaskOptions): AllParts {
  const settings = new RecordedSettings(options);
  // A workspace's check command counts as chosen, so an untrusted one's must not reach a keeper.
  const recordSettings = async (): Promise<void> => (options.trusted() ? settings.write(options) : undefined);
  const live: Live = createLive({ ...options, recordSettings }, (cwd) => files.ports.surroundings(cwd));
  const outbox = new Outbox(options.storage, options.warn);
  const catalog: Catalog = new Catalog(
    live,
    (threadId) => queue.facts(threadId),
    () => files.registry.groups(),
    () => files.rewinds.backups(),
  );
  const status = { ...live, outbox, catalog, transcripts: new Transcripts(live, catalog), warn: options.warn };
  const files = createFiles(options, status);
  const below = {
    ...status,
    ...files,
    ...createTasks(options, { ...status, ...files, settings, landingOf: (task, tree) => landings.viewOf(task, tree) }),
    settings,
    recordSettings,
    settlement: new Settlement(status),
  };
  const queue: QueueController = new QueueController(below);
  const parts = { ...below, queue, list: messageList({ ...below, queue }) };
  const launches = new UnfinishedLaunches(parts, options);
  const queues = new LandingQueues(options.storage, options.warn);
  const landing = { ...parts, queues, storage: options.storage, trusted: options.trusted };
  const landings: Landings = new Landings(landing);
  landings.onDidChange.on((threadId) => parts.taskViews.noticeLanding(threadId));
  const sender = new Sender(parts);
  const drafts = new Drafts(options.storage, options.warn);
  const backlogs = new Backlogs(options);
  const orders = (): Order[] => backlogs.all().flatMap(({ entries }) => entries.map(({ order }) => order));
  const attachments = new Attachments(options.storage, { all: () => [...outbox.all(), ...drafts.all(), ...orders()] });
  const pulls = createPulls({ ...landing, attachments, sender, env: options.env });
  const slots = (): number => options.tasksAtOnce?.() ?? DEFAULT_TASKS_AT_ONCE;
  const plans = new Plans(parts);
  const backlog = { plans, backlogs, backlogFacts: new BacklogFactFinder({ ...parts, plans, slots }) };
  return {
    ...parts,
    ...backlog,
    attachments,
    drafts,
    pulls,
    backlogRunner: new BacklogRunner({ ...landing, ...backlog, landings, launches, sender }, options),
    backlogViews: new BacklogViews({ ...parts, ...backlog }),
    fixes: new Fixes({ ...parts, landings, pulls, sender, trusted: options.trusted }),
    landingQueues: queues,
    landings,
    queueRunner: new QueueRunner(landing),
    launches,
    sender,
    reconciler: new Reconciler(parts),
  };
}
