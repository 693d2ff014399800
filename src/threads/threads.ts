// All that the editor sees of threads/.

import { setTimeout as sleep } from 'node:timers/promises';
import { Signal } from '../base/signal';
import { groupOf } from '../model/board/stand';
import type { Message } from '../model/messages/message';
import type { NamedLimit } from '../model/thread/limit';
import type { News } from '../model/thread/run';
import { isBusy, type ThreadStatus } from '../model/thread/thread';
import { type Actions, createActions } from './actions/actions';
import { HeadlessRuns } from './actions/forks/headless';
import { type Installation, installation } from './actions/installation';
import { type Moves, moves } from './actions/move/move';
import { NewThreads } from './actions/starting/newThreads';
import { type Tidy, tidy } from './actions/tidy';
import { BacklogControls } from './backlog/backlogControls';
import type { Landings } from './landing/landings';
import type { Pulls } from './landing/pulls/pulls';
import { Lifecycle } from './lifecycle';
import { keeperLogFile } from './live/keepers/keepers';
import type { Account } from './live/servers/account';
import { type Continuation, continuation } from './messages/continuation';
import { type DataRequest, sendAsData } from './messages/dataMessage';
import { type MessageActions, messageActions } from './messages/messageActions';
import type { MessageList } from './messages/messageList';
import type { QueueController } from './messages/queue/queueController';
import type { Sender } from './messages/sender';
import { type Alert, Attention, type Viewer } from './status/attention';
import type { Catalog } from './status/catalog';
import { hasNews, takeNews } from './status/news';
import type { Plans } from './status/plans';
import type { Transcripts } from './status/transcripts';
import type { Attachments } from './storage/attachments';
import type { Drafts } from './storage/drafts';
import type { Files } from './tasks/files';
import { Comments } from './tasks/review/comments';
import { type Tasks, taskControls } from './tasks/taskControls';
import type { TaskOptions } from './tasks/tasks';
import { Authors } from './views/authors';
import type { BacklogViews } from './views/backlogViews';
import { Board } from './views/board';
import { Comparison } from './views/comparison';
import { FamilyGraph } from './views/familyGraph';
import { type BoardViewer, type Facts, factsOf, Overview } from './views/overview';
import { type Patience, type Rest, waitForRest } from './views/rest';
import { Stands } from './views/stands';
import { UnstartedThread } from './views/unstartedThread';
import { Usage } from './views/usage';
import { WatchedThread } from './views/watchedThread';
import { wire } from './wiring';

export { ExecError, type ExecResult } from '../codex/exec/execRun';
export { NoRepositoryError } from '../git/git';
export type { RemainingBranch } from '../git/removal/removal';
export { GitHubError } from '../github/gh';
export { type Agent, type Claim, NotAllowedError } from './actions/agency';
export type { CodexReviewRequest } from './actions/codexReview';
export type { ForkRequest } from './actions/forks/fork';
export type { HeadlessRequest } from './actions/forks/headlessRequest';
export { CannotRevertError, type Rewound } from './actions/rewind/rewind';
export type { Launched as ForkResult, Variant } from './actions/starting/launch';
export type { FirstMessage } from './actions/starting/newThreads';
export type { ListedWorktree, Tidy, TidyPlan } from './actions/tidy';
export type { Unagreed } from './backlog/backlogControls';
export { hasToWait } from './backlog/terms';
export { FolderBusyError } from './changes/folderGuard';
export type { Merge, Resolution } from './changes/keep';
export type { Reversal } from './changes/reversal';
export type { Landed, LandPreview } from './landing/landings';
export { BranchMovedError } from './landing/pulls/branchPush';
export type { OpenPreview, PushPreview } from './landing/pulls/publishing';
export { ProviderMissingError } from './live/missingProvider';
export { FolderMissingError } from './live/routes';
export type { MessageRef } from './messages/messageActions';
export { CannotSteerError, NotSentError } from './messages/sender';
export { DEFAULT_FORK_SETTINGS, type ForkSettings } from './snapshots/settings';
export { NoThreadError } from './status/catalog';
export type { Family } from './status/family';
export { Projects } from './status/projects';
export { type SearchChoices, searchOptions } from './status/searchOptions';
export { folderInUse, moveRecords } from './storage/move/move';
export { homeFrom, recordsFolder, storageFor } from './storage/places';
export type { CheckSettings } from './storage/settingsFormat';
export type { AppQuestion } from './tasks/app/apps';
export { CommitRefusedError } from './tasks/branch/commit';
export type { Updated } from './tasks/branch/update';
export { DEFAULT_CHECK_SECONDS, RecordedSettings } from './tasks/recordedSettings';
export type { TerminalScript } from './tasks/taskControls';
export { CleanUpError } from './tasks/tidying';
export { NoSnapshotError } from './tasks/worktrees/origins';
export { NoCopyError } from './tasks/worktrees/removal';
export type { Authorship } from './views/authors';
export type { ThreadStand } from './views/stands';
export type {
  Alert,
  Attention,
  Board,
  BoardViewer,
  Catalog,
  Comparison,
  Drafts,
  Facts,
  FamilyGraph,
  Files,
  Installation,
  Overview,
  TaskOptions as ThreadsOptions,
  Tasks,
  UnstartedThread,
  WatchedThread,
};

export interface Messages
  extends MessageList,
    MessageActions,
    Continuation,
    Pick<Sender, 'submit' | 'submitAndConfirm'> {
  drafts: Drafts;
  saveImage: Attachments['saveImage'];
  sendAsData(request: DataRequest): Promise<Message>;
  /** Looks at the thread and at Codex's queue afresh. */
  status(threadId: string): Promise<{ status: ThreadStatus; messages: Message[] }>;
  /** Finds messages that other clients have queued to threads which are not open here. */
  sweep(): Promise<void>;
}

/** What screens follow. */
export interface Views {
  watch(threadId: string): Promise<WatchedThread>;
  /** The next thread in a folder, or the forks of a Fan Out. */
  watchNew(key: string): UnstartedThread;
  compare(threadIds: string[]): Promise<Comparison>;
  backlog: BacklogViews;
  board(viewer: BoardViewer): Board;
  overview(viewer: BoardViewer): Overview;
  factsOf(threadId: string, attention?: Attention): Facts;
  plans: Pick<Plans, 'of' | 'onDidChange'>;
  graph(threadId: string): FamilyGraph;
  attention(viewer: Viewer): Attention;
  /** What has happened to this workspace's threads unseen, and has not been told yet. */
  news(): Promise<News>;
  /** Fires when there may be some. */
  onNews: Signal<void>;
}

/** One window's threads. */
export interface Threads {
  catalog: Catalog;
  transcripts: Transcripts;
  messages: Messages;
  queues: Pick<QueueController, 'onDidChange' | 'pause' | 'resume' | 'resumeAtReset' | 'retry'>;
  files: Files;
  tasks: Tasks;
  landings: Landings;
  pulls: Pulls;
  backlog: BacklogControls;
  tidy: Tidy;
  moves: Moves;
  actions: Actions;
  newThreads: Pick<NewThreads, 'choices' | 'choose' | 'defaults' | 'forgetFullAccess' | 'prepare' | 'start'>;
  views: Views;
  authors: Authors;
  usage: Pick<Usage, 'total'>;
  stands: Pick<Stands, 'list' | 'of'>;
  /** Resolves once the thread is at rest or needs the user, or when the time is up. */
  wait(threadId: string, patience: Patience): Promise<Rest>;
  installation: Installation;
  account: Pick<Account, 'dismiss' | 'limits' | 'onBrokenFile' | 'onDidChange'>;
  /** Asks Codex afresh. */
  readLimits(): Promise<NamedLimit[]>;
  /** The log of this workspace's keepers, which is not there before the first. */
  keeperLog: string;
  /** Puts this window's settings on record, for keepers. Call it whenever they may have changed. */
  recordSettings(): Promise<void>;
  /** Starts following the files, the daemon and the outbox. It is safe to repeat. */
  wake(): void;
  /** As much of `wake` as a caller that only looks needs. */
  watchRecords(): void;
  /** For a window whose process is about to exit. Call it before `dispose`. */
  handOver(hasActed: boolean): Promise<void>;
  dispose(): Promise<void>;
}

/** `status` answers with what is known if a slow action keeps the thread's lane busy for longer than this. */
export const STATUS_PATIENCE_MS = 5000;

/** Reads only our own records, and wakes the rest if an earlier window left something. */
export function openThreads(options: TaskOptions, parts = wire(options)): Threads {
  const { storage } = options;
  const { catalog, files, lanes, list, queue, reconciler, runs, sender, servers, transcripts } = parts;
  const { attachments, drafts } = parts;
  const continuing = continuation(parts);
  const headless = new HeadlessRuns(parts);
  const comments = new Comments(parts, options);
  const actions = createActions({ ...parts, attachments, comments, drafts }, headless);
  const newThreads = new NewThreads(parts, actions, storage);
  const usage = new Usage(parts);
  const watch = async (id: string): Promise<WatchedThread> =>
    new WatchedThread(
      { ...parts, comments, usage, groupOf: (other) => groupOf(factsOf(shown, other)) },
      id,
      await transcripts.open(id),
    );
  const lifecycle = new Lifecycle(parts, drafts);
  const wake = (): void => lifecycle.wake();
  if (!options.isGuest && lifecycle.hasLeftovers) wake();
  const onNews = new Signal();
  runs.onDidChange.on(() => hasNews(runs.open()) && onNews.fire());
  const withNews = { threadIds: () => [...list.threadIds(), ...continuing.cutOff()], onDidChange: queue.onDidChange };
  const shown = { ...parts, usage };
  const stands = new Stands({ ...shown, status });

  async function status(threadId: string): ReturnType<Messages['status']> {
    await servers.discover();
    const looking = reconciler.look(threadId, true);
    const delayed = lanes.length(threadId) > 1;
    await (delayed ? Promise.race([looking, sleep(STATUS_PATIENCE_MS, null, { ref: false })]) : looking);
    if (!catalog.state(threadId).working) await parts.recorder.afterTurn(threadId);
    const [{ status }, messages] = [catalog.state(threadId), list.undelivered(threadId)];
    // A message leaves the list once the file has it, which can be before its turn is announced.
    return { status: !isBusy(status) && (await transcripts.hasBegun(threadId)) ? 'running' : status, messages };
  }

  return {
    catalog,
    transcripts,
    queues: queue,
    wake,
    watchRecords: () => lifecycle.watchRecords(),
    files,
    tasks: taskControls({ ...parts, factsOf: (threadId) => stands.facts(threadId) }, comments),
    stands,
    authors: new Authors(parts),
    usage,
    wait: (threadId, patience) => waitForRest({ ...parts, stands, wake }, threadId, patience),
    handOver: (hasActed) => lifecycle.handOver(hasActed),
    landings: parts.landings,
    pulls: parts.pulls,
    backlog: new BacklogControls({ ...parts, queues: parts.landingQueues, storage, trusted: options.trusted }, wake),
    tidy: tidy(parts, actions, comments),
    moves: moves(parts),
    actions,
    newThreads,
    installation: installation(parts),
    account: parts.account,
    readLimits: async () => parts.account.read(await servers.for(null)),
    recordSettings: parts.recordSettings,
    keeperLog: keeperLogFile(storage, options.workspace),
    messages: {
      ...list,
      ...messageActions(parts),
      ...continuing,
      drafts,
      submit: sender.submit,
      submitAndConfirm: sender.submitAndConfirm,
      saveImage: (mime, content) => attachments.saveImage(mime, content),
      sendAsData: (request) => sendAsData(attachments, sender, request),
      sweep: () => reconciler.sweep(),
      status,
    },
    views: {
      watch,
      watchNew: (key) => new UnstartedThread(newThreads, parts, key),
      attention(viewer) {
        const attention = new Attention(catalog, parts, withNews, viewer);
        stands.marks = attention;
        return attention;
      },
      backlog: parts.backlogViews,
      board: (viewer) => new Board(shown, viewer),
      overview: (viewer) => new Overview(shown, viewer),
      factsOf: (threadId, attention) => factsOf(shown, threadId, attention),
      plans: shown.plans,
      graph: (threadId) => new FamilyGraph(parts, threadId),
      onNews,
      news: () => reconciler.lookAtAll().then(() => takeNews(parts)),
      async compare(threadIds) {
        const ids = await Promise.all(threadIds.map((id) => catalog.require(id)));
        return new Comparison(await Promise.all(ids.map(watch)), files);
      },
    },
    async dispose() {
      await Promise.all([headless, lifecycle, drafts, newThreads, comments].map((part) => part.dispose()));
    },
  };
}
