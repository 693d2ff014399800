import { setTimeout as sleep } from 'node:timers/promises';
import { type Log, messageOf } from '../../base/log';
import { fields, type Git } from '../../git/git';
import { draftedMessage, draftQuestion, subjectFrom } from '../../model/forks/commitMessage';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import { someOf } from '../../model/forks/snapshot';
import { BODY_CHARACTERS, type PullText, pullQuestion, splitText, TITLE_CHARACTERS } from '../../model/pulls/pullText';
import type { Turn } from '../../model/transcript/transcript';
import type { OpenPreview } from '../landing/pulls/publishing';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import type { Files } from '../tasks/files';
import type { CodexReviewActions } from './codexReview';

const PATIENCE_MS = 20_000;
const EXAMPLES = 8;

export interface CommitMessages {
  /** A subject from the user's own first prompt or, after a commit, their latest. It asks no model. */
  proposeMessage(threadId: string): Promise<string>;
  /**
   * Has Codex write it from the diff, as a side question. If Codex cannot, or is slow, it is the proposed one. `patch`
   * is that of a preview which the caller has already.
   */
  draftMessage(threadId: string, patch?: string): Promise<string>;
  /** The same two for a pull request, whose proposed body is the repository's template. */
  proposePullText(threadId: string, preview: OpenPreview): Promise<PullText>;
  draftPullText(threadId: string, preview: OpenPreview): Promise<PullText>;
}

interface Parts {
  catalog: Catalog;
  files: Files;
  git: Git;
  log: Log;
  transcripts: Transcripts;
}

const promptsOf = (turns: Turn[]): string[] =>
  turns.flatMap(({ items }) => items.find((item) => item.type === 'user')?.text ?? []);

export async function proposedMessage(
  { catalog, files, transcripts }: Omit<Parts, 'git' | 'log'>,
  threadId: string,
): Promise<string> {
  const task = files.require(threadId);
  const turns = await transcripts.read(threadId, RECENT_TURNS);
  const own = promptsOf(turns.filter(({ inherited }) => !inherited));
  const earlier = promptsOf(turns.filter(({ inherited }) => inherited)).reverse();
  const subject = subjectFrom([...(task.commit ? own.reverse() : own), ...earlier, catalog.title(threadId)]);
  if (subject) return subject;
  const { changes } = await files.standings.of(task);
  return `Change ${someOf(
    changes.map(({ path }) => path),
    2,
  )}`;
}

export function commitMessages(parts: Parts, { ask }: Pick<CodexReviewActions, 'ask'>): CommitMessages {
  const { files, git, log } = parts;

  const proposeMessage = (threadId: string): Promise<string> => proposedMessage(parts, threadId);

  async function askCodex(threadId: string, patch: string | undefined): Promise<string | null> {
    const { checkout: cwd, target } = await files.standings.targetOf(files.require(threadId));
    const listing = ['log', '-z', `-${EXAMPLES}`, '--no-merges', '--no-show-signature', '--format=%B'];
    const recent = target ? fields(await git.bytes([...listing, target.onto.commit, '--'], { cwd })) : [];
    const diff = patch ?? (await files.previewCommit(threadId)).patch;
    return diff.trim() ? draftedMessage(await ask(threadId, draftQuestion(diff, recent))) : null;
  }

  async function proposePullText(
    threadId: string,
    { subjects, repository, isUncommitted }: OpenPreview,
  ): Promise<PullText> {
    const title = subjects[0] ?? (await proposeMessage(threadId));
    const listed = subjects.length + Number(isUncommitted) > 1 ? subjects.map((subject) => `- ${subject}`) : [];
    return { title, body: repository.template || listed.join('\n') };
  }

  function inTime(threadId: string, asking: Promise<string | null>): Promise<string | null> {
    const answer = asking.catch((error: unknown) => {
      log.info(`[${threadId}] Codex drafted no message: ${messageOf(error)}`);
      return null;
    });
    return Promise.race([answer, sleep(PATIENCE_MS, null, { ref: false })]);
  }

  return {
    proposeMessage,
    proposePullText,
    draftMessage: async (threadId, patch) =>
      (await inTime(threadId, askCodex(threadId, patch))) ?? proposeMessage(threadId),

    async draftPullText(threadId, preview) {
      const answer = await inTime(threadId, ask(threadId, pullQuestion(preview.patch, preview.repository.template)));
      const drafted = splitText(draftedMessage(answer ?? '', BODY_CHARACTERS) ?? '');
      return drafted.title && drafted.title.length <= TITLE_CHARACTERS ? drafted : proposePullText(threadId, preview);
    },
  };
}
