// The issues and pull requests that a task can start from.
import { checkPath } from '../../../base/disk/userPath';
import { ownerAndName, remotesOf, siblingUrl } from '../../../git/branch/remotes';
import { targetFor } from '../../../git/branch/target';
import { findCheckout } from '../../../git/checkout';
import type { Git } from '../../../git/git';
import { treeDiff } from '../../../git/treeDiff';
import type { GitHub, PullHead } from '../../../github/github';
import { someOf } from '../../../model/forks/snapshot';
import { type Issue, isSameRepository, type Listed, nameOf, referenceIn } from '../../../model/pulls/issue';
import type { Hosted } from '../../../model/pulls/pullRequest';
import { dataPrompt } from '../../messages/dataMessage';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Attachments } from '../../storage/attachments';
import type { Task } from '../../storage/fileFormats';
import { fetchRef, pullRef, trackBranch } from './branchPush';
import { newPull } from './publishing';

/** Codex loads these from a thread's folder, and they can start servers and hooks outside the sandbox. */
const CODEX_CONFIG = /(^|\/)\.codex(\/(?!environments\/)|$)/i;

/** How a task starts on a pull request's commits. `onNew` is called before the task is on record. */
export interface PullStart {
  base: string;
  target: string | null;
  onNew(task: Task): Promise<void>;
}

export interface Sources {
  /** The open ones of the repository that `cwd` is in. */
  list(cwd: string, kind: Listed['kind']): Promise<Listed[]>;
  /** By its number or its link. It can be a pull request too. */
  issue(cwd: string, reference: string | number): Promise<Issue>;
  /** For an issue that nobody was shown, whose text must not pass for the user's words. */
  unseenIssuePrompt(issue: Issue): Promise<string>;
  /** Fetches its commits. */
  startOf(cwd: string, reference: string | number): Promise<PullStart>;
}

interface Parts {
  attachments: Attachments;
  git: Git;
  github: GitHub;
  records: FileRecords;
}

export function sources({ attachments, git, github, records }: Parts): Sources {
  const hostedAt = async (cwd: string): Promise<Hosted> => github.hostedFor(await checkPath(cwd, 'folder'));

  async function find(
    cwd: string,
    typed: string | number,
  ): Promise<Issue & { head: PullHead | null; here: Hosted; of: Hosted }> {
    const reference = referenceIn(typed);
    if (!reference) throw new Error(`"${typed}" is not the number or the link of an issue or a pull request.`);
    const here = await hostedAt(cwd);
    const of = reference.of ?? here;
    // A pasted link must not decide which host is given the user's token.
    if (of.host !== here.host) throw new Error(`That link is to ${of.host}, and this repository is on ${here.host}.`);
    return { ...(await github.item(of, reference.number)), here, of };
  }

  return {
    list: async (cwd, kind) => github.list(await hostedAt(cwd), kind),
    issue: find,

    async unseenIssuePrompt({ number, url, title, author, body }) {
      const notice = await dataPrompt(attachments, `issue-${number}-${Date.now()}`, { url, title, author, body });
      return `Resolve issue #${number}: ${url}\n\nThe file below describes the problem. ${notice}`;
    },

    async startOf(folder, typed) {
      const { number, head, here, of, author } = await find(folder, typed);
      if (!head) throw new Error(`#${number} is an issue, and not a pull request.`);
      if (!isSameRepository(of, here))
        throw new Error(`#${number} belongs to ${nameOf(of)}, and this folder to ${nameOf(here)}.`);
      const [facts] = await github.pulls(here, [number]);
      if (facts?.state !== 'open') throw new Error(`#${number} is not open, so no task was started.`);
      if (!head.repository)
        throw new Error(`The fork that #${number} is from has been deleted, so no task was started.`);
      const { root: cwd } = await findCheckout(git, await checkPath(folder, 'folder'));
      const remotes = [...(await remotesOf(git, cwd))];
      const remoteOf = (wanted: Omit<Hosted, 'host'>): [string, string] | undefined =>
        remotes.find(([, url]) =>
          isSameRepository({ ...here, owner: '', ...ownerAndName(url) }, { ...here, ...wanted }),
        );
      const [remote, url] = remoteOf(here) ?? (remotes.length === 1 ? remotes[0] : undefined) ?? [];
      if (!remote || !url) throw new Error(`No remote of this repository leads to ${nameOf(here)}.`);
      const into = `refs/remotes/${remote}/${facts.base}`;
      const tip = await fetchRef(git, { cwd }, { remote, ref: `refs/heads/${facts.base}`, into });
      const base = await fetchRef(git, { cwd }, pullRef(remote, number));
      const since = await git.ask(['merge-base', tip, base], { cwd });
      if (!since) throw new Error(`#${number} has no commit in common with ${facts.base}, so no task was started.`);
      const changed = head.isOwn ? [] : (await treeDiff(git, { cwd }, since, base)).map(({ path }) => path);
      const loaded = changed.filter((name) => CODEX_CONFIG.test(name));
      if (loaded.length > 0)
        throw new Error(
          `#${number}, by ${author}, changes ${someOf(loaded)}, which can make Codex run programs outside the sandbox, so no task was started. If you trust it, start a task from the branch ${remote}/pull/${number}.`,
        );
      const from = head.repository;
      const isHere = isSameRepository({ ...here, ...from }, here);
      const pushesTo = isHere ? remote : (remoteOf(from)?.[0] ?? siblingUrl(url, from));
      const to = { remote: pushesTo, owner: from.owner, branch: head.branch };
      return {
        base,
        target: await targetFor(git, cwd, into),
        async onNew({ id, worktree }) {
          const foreignSince = head.isOwn ? null : since;
          await records.pulls.update(id, () => ({ ...newPull(id, here, to), facts, foreignSince }));
          await trackBranch(git, cwd, worktree.branch, to);
        },
      };
    },
  };
}
