import { existsSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as vscode from 'vscode';
import { Disposables } from '../base/disposables';
import { messageOf } from '../base/log';
import { openThreads, type Projects, type Threads } from '../threads/threads';
import { showAlerts } from './attention/alerts';
import { reportBacklog } from './attention/backlogNews';
import { showCounters } from './attention/counters';
import { reportLandings } from './attention/landingNews';
import { NewsNotice } from './attention/news';
import { reportPulls } from './attention/pullNews';
import { backlogHandlers } from './board/backlogHandlers';
import { boardHandlers } from './board/boardHandlers';
import { Boards } from './board/boards';
import { changeHandlers } from './changes/changeHandlers';
import { Comparisons } from './changes/comparisons';
import { conflictHandlers } from './changes/conflictHandlers';
import { Diffs } from './changes/diffs';
import { keepHandlers, reportUnfinished } from './changes/keepHandlers';
import { rewindHandlers } from './changes/rewindHandlers';
import { shareSaves } from './changes/unsavedFiles';
import { archiveHandlers } from './commands/handlers/archive';
import { browsingHandlers } from './commands/handlers/browsing';
import { codexReviewHandlers } from './commands/handlers/codexReview';
import { configureHandlers } from './commands/handlers/configure';
import { contextHandlers, registerProblemActions } from './commands/handlers/context';
import { goalHandlers } from './commands/handlers/goal';
import { messageHandlers } from './commands/handlers/messages';
import { newThreadHandlers } from './commands/handlers/newThread';
import { otherClientHandlers, trackOpenAiExtension } from './commands/handlers/otherClients';
import { turnHandlers } from './commands/handlers/turns';
import { unattendedHandlers } from './commands/handlers/unattended';
import { trackPalette } from './commands/paletteKey';
import { registerCommands } from './commands/registration';
import { Submission } from './commands/submission';
import { ThreadChoice } from './commands/threadChoice';
import { threadsOptions } from './environment';
import { fanOutHandler } from './forks/fanOutHandler';
import { forkHandlers } from './forks/forkHandlers';
import { headlessHandlers } from './forks/headlessHandlers';
import { accountHandlers, reportBrokenFiles } from './installation/account';
import { installCommandLineHandler, offerCommandLine } from './installation/commandLine';
import { installationHandlers } from './installation/installationHandlers';
import { Readiness } from './installation/readiness';
import type { LandQuestion } from './pages/landQuestion';
import { trackActiveThread } from './panel/activeThreadKey';
import { Panels } from './panel/panels';
import type { SideSlot } from './panel/sideSlot';
import { showTabIcons } from './panel/tabIcons';
import { commentHandlers } from './review/commentHandlers';
import { CommentThreads } from './review/commentThreads';
import { dropHandlers } from './review/dropHandlers';
import { DropTargets } from './review/dropTargets';
import { OpenReviews } from './review/openReviews';
import { reviewHandlers } from './review/reviewHandlers';
import { searchHandlers } from './search/searchHandlers';
import { registerAuthorHover, whoWroteHandler } from './search/whoWrote';
import { appHandlers } from './tasks/appHandlers';
import { commitHandlers } from './tasks/commitHandlers';
import { jobHandlers, reportSetups } from './tasks/jobHandlers';
import { landHandlers } from './tasks/landHandlers';
import { COMMIT_MESSAGE, MessageEditors, PULL_TEXT } from './tasks/messageEditors';
import { pullHandlers } from './tasks/pullHandlers';
import { sourceHandler } from './tasks/sourceHandler';
import { tidyHandlers } from './tasks/tidyHandlers';
import { updateHandlers } from './tasks/updateHandlers';
import { followUserChanges } from './tasks/userChanges';
import { offerLeftovers, worktreeHandlers } from './tasks/worktreeHandlers';
import { OutboxView } from './tree/outboxView';
import { Pins } from './tree/pins';
import { ThreadsView } from './tree/threadsView';
import { CodeEditor } from './ui/codeEditor';
import { Documents } from './ui/documents';
import { Workspace } from './workspace';

/** The key carries the format's version. */
const UNREAD = 'unread.v1';
const DISMISSED = 'dismissedPlans.v1';

/** Everything that the extension adds to a window for one Codex home. */
export class Workbench {
  readonly threads: Threads;
  readonly panels: Panels;
  private readonly owned = new Disposables();

  constructor(
    context: vscode.ExtensionContext,
    channel: vscode.LogOutputChannel,
    side: SideSlot,
    switching: () => Promise<void> | null,
  ) {
    const { owned } = this;
    const threads = openThreads(threadsOptions(context, channel));
    const workspace = owned.add(new Workspace(threads.files.homeOf));
    const pins = new Pins(context.globalState);
    const documents = owned.add(new Documents());
    const codeEditor = owned.add(new CodeEditor());
    const pageHost = { threads, documents, codeEditor, pins, extensionUri: context.extensionUri };
    const panels = owned.add(new Panels(pageHost, side));
    const comparisons = owned.add(new Comparisons(pageHost));
    const attention = threads.views.attention({
      inPanel: (id) => panels.isVisible(id),
      inComparison: (id) => comparisons.isVisible(id),
      inWorkspace: (cwd) => workspace.projects.of(cwd).inWorkspace,
      unread: context.workspaceState.get(UNREAD, []),
      saveUnread: (ids) => context.workspaceState.update(UNREAD, ids),
      dismissed: context.workspaceState.get(DISMISSED, []),
      saveDismissed: (ids) => context.workspaceState.update(DISMISSED, ids),
    });
    owned.add(attention);
    const viewer = {
      attention,
      get projects(): Projects {
        return workspace.projects;
      },
    };
    const overview = owned.add(threads.views.overview(viewer));
    const boards = owned.add(new Boards(pageHost, viewer));
    const readiness = owned.add(new Readiness(threads.installation));
    const tree = owned.add(new ThreadsView(threads, workspace, pins, attention));
    const choice = new ThreadChoice(threads, panels, tree, workspace, documents);
    const submission = new Submission(threads, choice, panels);
    const diffs = owned.add(new Diffs(threads.files, documents));
    const reviews = owned.add(new OpenReviews(threads, diffs, context.workspaceState));
    const comments = owned.add(new CommentThreads(threads, reviews));
    const commits = path.join(context.globalStorageUri.fsPath, 'commits');
    const messageEditors = owned.add(new MessageEditors(commits, threads.messages.drafts, COMMIT_MESSAGE));
    const pullTexts = path.join(context.globalStorageUri.fsPath, 'pull-requests');
    const pullEditors = owned.add(new MessageEditors(pullTexts, threads.messages.drafts, PULL_TEXT));
    const news = owned.add(new NewsNotice(threads, attention, choice, panels, channel));
    const showLog = (): void => {
      if (existsSync(threads.keeperLog)) channel.info(`The keeper's log: ${pathToFileURL(threads.keeperLog)}`);
      channel.show();
    };
    /** In the page where Land was chosen, or else on the board, which then shows how it goes. */
    const landQuestionFor = async ([id = '', ...others]: string[]): Promise<LandQuestion> => {
      const inUse = [...boards.all, ...comparisons.all].find(({ tab }) => tab.active);
      const own = panels.activeThreadId === id || !inUse ? panels.inView(id) : undefined;
      return ((others.length === 0 ? (own ?? inUse) : undefined) ?? (await boards.open())).landQuestion;
    };
    const commands = [
      ...browsingHandlers(choice, panels, tree, overview, threads.messages.drafts, showLog),
      ...boardHandlers(threads, choice, boards, diffs, workspace, attention),
      ...backlogHandlers(threads, boards, workspace),
      ...searchHandlers(threads, choice, panels, workspace, codeEditor),
      whoWroteHandler(threads, panels, codeEditor),
      ...newThreadHandlers(threads, panels, workspace),
      ...turnHandlers(choice, submission),
      ...unattendedHandlers(threads),
      ...goalHandlers(threads, choice),
      ...codexReviewHandlers(threads, choice, panels),
      ...accountHandlers(threads),
      ...messageHandlers(threads, choice, panels),
      ...forkHandlers(threads, choice, panels),
      fanOutHandler(threads, choice, panels, workspace),
      ...jobHandlers(threads, choice),
      ...appHandlers(threads, choice, documents),
      ...reviewHandlers(threads, choice, reviews, { attention, overview }, owned),
      ...commentHandlers(threads, choice, submission, comments),
      ...dropHandlers(threads, choice, owned.add(new DropTargets(threads, reviews))),
      ...commitHandlers(threads, choice, documents, messageEditors),
      ...landHandlers(threads, choice, workspace, landQuestionFor),
      ...pullHandlers(threads, choice, documents, pullEditors),
      sourceHandler(threads, panels, workspace),
      ...updateHandlers(threads, choice, workspace),
      ...tidyHandlers(threads, choice),
      ...changeHandlers(threads, choice, diffs, comparisons),
      ...keepHandlers(threads, choice, diffs),
      ...rewindHandlers(threads, choice, panels, diffs),
      ...conflictHandlers(threads, choice, diffs, path.join(context.globalStorageUri.fsPath, 'merges'), owned),
      ...worktreeHandlers(threads, choice, comparisons),
      ...otherClientHandlers(threads, choice, submission, codeEditor),
      ...headlessHandlers(threads, choice, panels),
      ...contextHandlers(threads, submission, codeEditor),
      ...configureHandlers(threads, choice, panels),
      ...installationHandlers(threads.installation, readiness, documents),
      installCommandLineHandler(context),
      ...archiveHandlers(threads, choice, pins),
    ];
    owned.add(new OutboxView(threads));
    owned.add(
      registerCommands(commands, {
        threads,
        choice,
        workspace,
        switching,
        before(argument) {
          threads.wake();
          if (argument instanceof vscode.Uri && argument.scheme === 'webview-panel') panels.leaveSideView();
        },
      }),
    );
    owned.add(registerProblemActions());
    owned.add(registerAuthorHover(threads, (error) => channel.warn(`No author was found: ${messageOf(error)}`)));
    owned.add(reportUnfinished(threads, choice));
    owned.add(reportSetups(threads, (id) => panels.isVisible(id) || comparisons.isVisible(id)));
    const isInSight = (id: string): boolean => [panels, comparisons, boards].some((pages) => pages.isVisible(id));
    const listener = { workspace, memento: context.workspaceState, isVisible: isInSight };
    owned.add(reportLandings(threads, choice, listener));
    owned.add(reportPulls(threads, choice, listener));
    owned.add(
      reportBacklog(threads, workspace, context.workspaceState, () => boards.all.some(({ tab }) => tab.visible)),
    );
    owned.add(followUserChanges(threads, (error) => channel.warn(messageOf(error))));
    owned.add(shareSaves(threads.files, (error) => channel.warn(messageOf(error))));
    owned.add(trackOpenAiExtension());
    owned.add(trackPalette(threads, choice, pins));
    owned.add(trackActiveThread(threads, panels, pins));
    owned.add(showTabIcons(threads.views, overview, attention, panels, context));
    owned.add(
      showAlerts(threads.catalog, attention, panels, (id) => boards.isVisible(id), context.globalState, news.named),
    );
    owned.add(showCounters(overview, threads.account, tree.view));
    owned.add(reportBrokenFiles(threads));
    owned.add(panels.onDidActivate.on((threadId) => tree.select(threadId)));
    owned.add(tree.onDidList.on(() => void readiness.check(threads.catalog.threads.size === 0)));
    for (const { onDidChange } of [panels, comparisons]) owned.add(onDidChange.on(() => attention.noticeScreen()));
    offerLeftovers(threads).catch((error: unknown) =>
      channel.warn(`Unfinished forks were not looked for: ${messageOf(error)}`),
    );
    offerCommandLine(context).catch((error: unknown) =>
      channel.warn(`Terminals will lack codex-threads: ${messageOf(error)}`),
    );
    this.threads = threads;
    this.panels = panels;
  }

  dispose(): Promise<void> {
    this.owned.dispose();
    return this.threads.dispose();
  }
}
