import type { Job, Unseen } from '../../model/forks/job';
import type { MendingChange } from '../../model/forks/mending';
import type { Message } from '../../model/messages/message';
import type { Sender } from '../messages/sender';
import { type AppParts, type Apps, apps } from './app/apps';
import type { Fixes } from './fixing/fixes';
import { checkTrouble, conflictTrouble, type TroubleParts } from './fixing/troubles';
import type { Checks } from './jobs/checks';
import type { Jobs } from './jobs/jobs';
import type { SetUp } from './jobs/setUp';
import type { Registry } from './registry';
import type { Comments } from './review/comments';
import type { Drops } from './review/drops';
import { type MendingParts, mendingChanges } from './review/mending';
import type { Seen } from './review/seen';
import { readEnvironment } from './scripts/environment';
import { type ProjectScripts, scriptFolders } from './scripts/projectScripts';
import type { ScriptRunner } from './scripts/scriptRunner';
import { type ListedTask, type ListParts, listTasks } from './state/taskList';
import type { TaskViews } from './state/taskViews';
import type { Tidying } from './tidying';
import type { TaskProcesses } from './worktrees/taskProcesses';

/** One of a repository's actions, or its check, as a terminal is to run it. */
export interface TerminalScript {
  script: string;
  cwd: string;
  env: Record<string, string>;
}

/** What the editor can do with a thread that has a worktree, other than to its files. */
export interface Tasks extends Tidying {
  apps: Apps;
  views: TaskViews;
  list(folders: string[]): Promise<ListedTask[]>;
  setUp: Omit<SetUp, 'approvedFor' | 'begin' | 'offerFor'>;
  comments: Comments;
  seen: Seen;
  drops: Drops;
  mendingChanges(threadId: string): Promise<MendingChange[]>;
  jobs: Pick<Jobs, 'cancel' | 'ended' | 'of' | 'onDidMove'>;
  /** `typed` becomes the project's command, unless a setting names one. */
  startCheck(threadId: string, typed?: string): Promise<Job>;
  /** Null for a project that has none. */
  checkCommand(threadId: string): Promise<(TerminalScript & { isSetting: boolean; chosen: boolean }) | null>;
  sendCheck(threadId: string): Promise<Message>;
  /** Overrules the guess that the sandbox caused the check's failure. */
  blameCode(threadId: string): Promise<void>;
  chooseFix: Fixes['choose'];
  checksAreOnline(threadId: string): Promise<boolean>;
  chooseCheckNetwork(threadId: string, online: boolean): Promise<void>;
  sendConflicts(threadId: string): Promise<Message>;
  actions(threadId: string): Promise<(TerminalScript & { name: string; agreed: boolean })[]>;
  /** What the user must see before this script runs in the worktree, outside the sandbox. */
  unseen(threadId: string, script: string): Promise<Unseen | null>;
  agreeTo(threadId: string, script: string, unseen?: Unseen | null): Promise<void>;
  /** Makes the shell of an action's terminal the task's, so that it ends with the task. */
  adoptTerminal(folder: string, pid: number | undefined): Promise<void>;
  /** Fires with a worktree's folder before its processes are ended. */
  onWillEnd: TaskProcesses['onWillEndAll'];
}

type Parts = AppParts &
  ListParts &
  MendingParts &
  TroubleParts & {
    checks: Checks;
    fixes: Fixes;
    landings: { ended(threadId: string): Promise<unknown> };
    registry: Registry;
    jobs: Jobs;
    processes: TaskProcesses;
    scriptRunner: ScriptRunner;
    scripts: ProjectScripts;
    seen: Seen;
    drops: Drops;
    sender: Sender;
    setUp: SetUp;
    taskViews: TaskViews;
    tidying: Tidying;
  };

export function taskControls(parts: Parts, comments: Comments): Tasks {
  const { checks, landings, registry, jobs, processes, scriptRunner, scripts, sender, setUp, taskViews, tidying } =
    parts;
  const siteOf = (threadId: string): ReturnType<typeof scripts.siteOf> =>
    scripts.siteOf(registry.requirePresent(threadId));

  async function send(threadId: string, find: typeof checkTrouble): Promise<Message> {
    // A task that has just been handed back gets the clash into its files a moment later.
    if (landings.of(threadId)?.stage.type === 'returned') await landings.ended(threadId);
    const trouble = await find(parts, registry.requirePresent(threadId));
    if ('refusal' in trouble) throw new Error(trouble.refusal);
    return sender.submit('send', { threadId, text: trouble.text, messageId: trouble.messageId });
  }

  return {
    ...tidying,
    apps: apps(parts),
    views: taskViews,
    list: (folders) => listTasks(parts, folders),
    setUp,
    comments,
    seen: parts.seen,
    drops: parts.drops,
    mendingChanges: (threadId) => mendingChanges(parts, threadId),
    jobs,
    startCheck: (threadId, typed) => checks.start(threadId, typed),
    blameCode: (threadId) => checks.blameCode(threadId),
    chooseFix: (threadId, most) => parts.fixes.choose(threadId, most),
    checksAreOnline: async (threadId) => scripts.checksAreOnline(await siteOf(threadId)),
    chooseCheckNetwork: (threadId, online) => checks.chooseNetwork(threadId, online),
    unseen: async (threadId, script) => scriptRunner.unseen(await siteOf(threadId), script),
    agreeTo: async (threadId, script, unseen) =>
      scripts.answer(await siteOf(threadId), [script, unseen?.key ?? ''], true),
    adoptTerminal: (folder, pid) => processes.adopt(folder, 'action', pid),
    onWillEnd: processes.onWillEndAll,

    async checkCommand(threadId) {
      const site = await siteOf(threadId);
      const command = scripts.checkCommand(site);
      return command && { ...command, env: site.env };
    },

    sendCheck: (threadId) => send(threadId, checkTrouble),
    sendConflicts: (threadId) => send(threadId, conflictTrouble),

    async actions(threadId) {
      const site = await siteOf(threadId);
      const { source, cwd } = scriptFolders(site);
      return (readEnvironment(source)?.actions ?? []).map(({ name, command: script }) => ({
        name,
        script,
        cwd,
        env: { ...site.env, ...processes.markOf(site.task.worktree.folder, 'action') },
        agreed: scripts.mayRun(site, script),
      }));
    },
  };
}
