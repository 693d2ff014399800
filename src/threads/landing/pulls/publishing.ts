// Commits a task's work, pushes it, and opens its pull request.
import fs from 'node:fs/promises';
import path from 'node:path';
import { withLock } from '../../../base/disk/lock';
import { messageOf } from '../../../base/log';
import { ownerAndName, remotesOf, settingOf } from '../../../git/branch/remotes';
import { GitHubError } from '../../../github/gh';
import type { GitHub, Repository } from '../../../github/github';
import { isSameRepository } from '../../../model/pulls/issue';
import type { Hosted, PullFacts } from '../../../model/pulls/pullRequest';
import { checkPullText, type PullText } from '../../../model/pulls/pullText';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Operations } from '../../changes/operations';
import type { Task } from '../../storage/fileFormats';
import { TASK_PULL, type TaskPull } from '../../storage/pullFormat';
import type { Commit, CommitChoices } from '../../tasks/branch/commit';
import { requireSettled } from '../../tasks/branch/settled';
import type { Update } from '../../tasks/branch/update';
import type { Inspections } from '../../tasks/state/inspections';
import type { Standing } from '../../tasks/state/standings';
import { type Destination, destinationOf, pushBranch } from './branchPush';
import type { Following } from './following';
import { type Base, type BaseParts, baseOf } from './pullBase';

const PATCH_CHARACTERS = 20_000;

export type PublishParts = BaseParts & {
  files: Commit & Pick<Update, 'update'>;
  following: Following;
  github: GitHub;
  guard: FolderGuard;
  inspections: Inspections;
  operations: Operations;
  storage: string;
};

export interface PushPreview {
  to: Destination;
  /** Some of its work has to be committed first. */
  isUncommitted: boolean;
  /** That commit concludes a merge. */
  isMerge: boolean;
  /** The tree of all its work. */
  work: string;
}

export interface OpenPreview extends PushPreview {
  repository: Repository;
  /** Whose repository the branch is pushed to. */
  owner: string;
  base: Base;
  /** The start of its diff, and the subjects of its commits, oldest first. */
  patch: string;
  subjects: string[];
}

export interface PushChoices extends Pick<CommitChoices, 'mixed' | 'signal'> {
  /** For the commit, if one is needed. */
  message: string;
  /** A new name for the branch. */
  branch?: string;
  /** That of a preview. It rejects if the work is no longer that. */
  work?: string;
}

export interface Publishing {
  /** These reject as the deed would for anything that can be known beforehand. */
  previewPush(threadId: string, branch?: string): Promise<PushPreview>;
  previewOpen(threadId: string, branch?: string): Promise<OpenPreview>;
  /** `url` is that of its pull request, or else the link that the remote printed. */
  push(threadId: string, choices: PushChoices): Promise<{ branch: string; url: string | null }>;
  /** If the branch has an open pull request, whoever opened it, the work is pushed to that. */
  open(threadId: string, choices: PushChoices & PullText & { draft?: boolean }): Promise<PullFacts>;
  /** Follows the open pull request that somebody has opened for the task's branch. False if there is none. */
  adopt(task: Task): Promise<boolean>;
}

export const newPull = (taskId: string, hosted: Hosted, head: TaskPull['head']): TaskPull => ({
  ...{ taskId, head, hosted: { host: hosted.host, owner: hosted.owner, name: hosted.name } },
  ...{ opening: null, facts: null, askedAt: 0, pushed: null, heard: [], foreignSince: null },
});

function requireShown(shown: string | undefined, work: string): void {
  if (shown && shown !== work) throw new Error('Its files have changed since they were shown, so nothing was pushed.');
}

export function publishing(parts: PublishParts): Publishing {
  const { catalog, files, following, git, github, guard, inspections, operations, records, registry, standings } =
    parts;

  async function read(task: Task, branch: string | undefined): Promise<[PushPreview, Standing]> {
    await guard.requireIdle(task.worktree.folder, 'pushing');
    const [standing, to] = await Promise.all([standings.of(task), destinationOf(parts, task, branch)]);
    const { head, conflicts, place, work } = standing;
    requireSettled(operations.all(task), head, conflicts);
    if (place === 'empty' || place === 'landed')
      throw new Error(`“${catalog.title(task.threadId)}” has no work that its target lacks, so nothing was pushed.`);
    return [{ to, work, isUncommitted: place === 'uncommitted', isMerge: head.merging !== null }, standing];
  }

  async function locate(task: Task, { remote }: Destination): Promise<Pick<OpenPreview, 'repository' | 'owner'>> {
    const { checkout: cwd } = await standings.targetOf(task);
    const known = records.pulls.get(task.id);
    if (known && (known.opening || known.facts?.state === 'open'))
      return { repository: await github.repository(known.hosted), owner: known.head.owner };
    const repository = await github.repository(await github.hostedFor(cwd));
    const url = (await settingOf(git, cwd, `remote.${remote}.pushurl`)) ?? (await remotesOf(git, cwd)).get(remote);
    const pushedTo = { ...repository, ...ownerAndName(url ?? '') };
    // The address can be from before the repository was renamed or transferred.
    const { owner } = isSameRepository(pushedTo, repository) ? repository : await github.repository(pushedTo);
    return { repository, owner };
  }

  async function previewOpen(threadId: string, branch?: string): Promise<OpenPreview> {
    const task = registry.requirePresent(threadId);
    const [preview, standing] = await read(task, branch);
    const { repository, owner } = await locate(task, preview.to);
    const base = await baseOf(parts, task, standing, owner !== repository.owner);
    const diff = ['diff-tree', '-p', '--stat', '--find-renames', '--irreversible-delete', base.since, standing.work];
    const log = [
      'log',
      '--reverse',
      '--no-merges',
      '--no-show-signature',
      '--format=%s',
      standing.head.commit,
      `^${base.since}`,
      '--',
    ];
    const [patch = '', listed = ''] = await Promise.all([diff, log].map((args) => git.text(args, standing.trial)));
    const subjects = listed.split('\n').filter(Boolean);
    return { ...preview, repository, owner, base, subjects, patch: patch.slice(0, PATCH_CHARACTERS) };
  }

  async function commitAndPush(
    task: Task,
    choices: PushChoices,
  ): Promise<{ to: Destination; commit: string; link: string | null }> {
    const { message, mixed, signal, work } = choices;
    const [{ to, isUncommitted }, standing] = await read(task, choices.branch);
    requireShown(work, standing.work);
    const { commit } = isUncommitted ? await files.commit(task.threadId, message, { mixed, signal }) : standing.head;
    const link = await pushBranch(parts, task, to, commit, signal);
    await records.pulls.update(task.id, (now) => {
      if (now?.facts?.state !== 'open' || now.facts.commit === commit) return undefined;
      const [facts, at] = [{ ...now.facts, commit, checks: [], conflicts: false }, Date.now()];
      return { ...now, facts, askedAt: at, pushed: { commit, over: now.facts.commit, at } };
    });
    return { to, commit, link };
  }

  /** Puts the task on the commits of its pull request's base, and gives the tree of its work there. */
  async function moveToBase(task: Task, { base, work }: OpenPreview): Promise<string> {
    if (!base.mustMove) return work;
    const { isMade, conflicts } = await files.update(task.threadId, [], { currentFiles: false, onPushed: true });
    if (!isMade && conflicts[0])
      throw new Error(`${conflicts[0].path} is unsaved or in the way of ${base.name}, so nothing was pushed.`);
    return (await standings.of(registry.require(task.threadId))).work;
  }

  /** One push or opening of a task runs at a time, in whichever window. */
  async function alone<T>(task: Task, work: () => Promise<T>): Promise<T> {
    const folder = path.join(parts.storage, TASK_PULL.folder);
    await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    return withLock(path.join(folder, `${task.id}.push`), work, { retries: 0 })
      .catch((error: NodeJS.ErrnoException) => {
        throw error.code === 'ELOCKED'
          ? new Error(`“${catalog.title(task.threadId)}” is being pushed already.`)
          : error;
      })
      .finally(() => inspections.read(registry.require(task.threadId)));
  }

  const factsOf = (task: Task): PullFacts | null => records.pulls.get(task.id)?.facts ?? null;

  /** Puts on record where a pull request is, or is about to be. */
  async function expect(task: Task, { hosted, head }: TaskPull, commit: string): Promise<void> {
    const at = Date.now();
    await records.pulls.update(task.id, (now) => ({
      ...(now ?? newPull(task.id, hosted, head)),
      ...{ hosted, head, opening: { commit, at }, pushed: { commit, over: null, at } },
    }));
  }

  async function create(
    task: Task,
    preview: OpenPreview,
    commit: string,
    text: PullText,
    draft: boolean,
  ): Promise<PullFacts> {
    const { repository, owner, base, to } = preview;
    const settle = (facts: PullFacts | null): Promise<unknown> =>
      records.pulls.update(task.id, (now) =>
        now?.opening ? { ...now, opening: null, ...(facts && { facts, heard: [], askedAt: Date.now() }) } : undefined,
      );
    try {
      const made = await github.open(repository, { ...text, draft, owner, base: base.name, branch: to.branch });
      const facts: PullFacts = {
        ...{ ...made, commit, state: 'open', isDraft: draft, base: base.name },
        ...{ checks: [], comments: [], review: null, conflicts: false, queue: 'none' },
      };
      await settle(facts);
      return facts;
    } catch (error) {
      await following.refresh(task).catch(() => {});
      const now = records.pulls.get(task.id);
      if (now?.facts && !now.opening) return now.facts;
      const isUnknown = !(error instanceof GitHubError) || error.trouble === 'unanswered';
      if (!isUnknown) await settle(null);
      const outcome = isUnknown
        ? 'it is not known whether its pull request was opened. That will be looked up, and trying again opens no second one'
        : 'no pull request was opened';
      throw new Error(`${to.branch} was pushed, but ${outcome}. ${messageOf(error)}`, { cause: error });
    }
  }

  return {
    previewOpen,
    previewPush: async (threadId, branch) => (await read(registry.requirePresent(threadId), branch))[0],

    async push(threadId, choices) {
      const task = registry.requirePresent(threadId);
      return alone(task, async () => {
        const { to, link } = await commitAndPush(task, choices);
        const facts = factsOf(task);
        if (facts?.state === 'open') await following.hurry(task);
        return { branch: to.branch, url: facts?.state === 'open' ? facts.url : link };
      });
    },

    async open(threadId, choices) {
      const [task, text] = [registry.requirePresent(threadId), checkPullText(choices)];
      return alone(task, async () => {
        const known = records.pulls.get(task.id);
        // It may have been opened, merged or closed since the last look.
        if (known?.opening || known?.facts?.state === 'open') await following.refresh(task);
        const preview = await previewOpen(threadId, choices.branch);
        await following.prefer(task, true);
        requireShown(choices.work, preview.work);
        const work = await moveToBase(task, preview);
        const { to, commit } = await commitAndPush(registry.require(threadId), { ...choices, work });
        await following.hurry(task);
        const open = factsOf(task);
        if (open?.state === 'open') return open;
        const wanted = newPull(task.id, preview.repository, {
          remote: to.remote,
          owner: preview.owner,
          branch: to.branch,
        });
        const number = await following.lookUp(wanted).catch((error: unknown) => {
          throw new Error(`${to.branch} was pushed, but no pull request was opened. ${messageOf(error)}`);
        });
        await expect(task, wanted, commit);
        if (number) await following.refresh(task);
        const found = number ? factsOf(task) : null;
        return found ?? create(task, preview, commit, text, choices.draft ?? false);
      });
    },

    async adopt(task) {
      const to = await destinationOf(parts, task);
      if (!to.isPushed) return false;
      const { repository, owner } = await locate(task, to);
      const wanted = newPull(task.id, repository, { remote: to.remote, owner, branch: to.branch });
      const commit = (await standings.of(task)).head.commit;
      if (!(await following.lookUp({ ...wanted, facts: factsOf(task), opening: { commit, at: 0 } }))) return false;
      await expect(task, wanted, commit);
      return true;
    },
  };
}
