import { createHash } from 'node:crypto';
import { messageOf } from '../../../base/log';
import type { GitHub } from '../../../github/github';
import { feedbackData, feedbackRequest, logEnd } from '../../../model/pulls/feedback';
import type { CiCheck, Hosted, PullComment, PullFacts } from '../../../model/pulls/pullRequest';
import { dataPrompt } from '../../messages/dataMessage';
import type { Attachments } from '../../storage/attachments';

/** A matrix can fail in dozens of jobs, for one cause. */
const MOST_LOGS = 8;

export interface Feedback {
  hosted: Hosted;
  facts: PullFacts;
  failures: CiCheck[];
  comments: PullComment[];
}

const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

/** The same feedback gets the same id, which the outbox takes once. */
export const feedbackId = ({ facts, failures, comments }: Feedback): string =>
  `feedback-${hashOf([facts.url, facts.commit, failures, comments])}`;

/** Saves the feedback as a file, and gives the prompt that names it. A log that cannot be had holds nothing up. */
export async function feedbackPrompt(
  { attachments, github }: { attachments: Attachments; github: GitHub },
  { hosted, facts, failures, comments }: Feedback,
): Promise<string> {
  const logOf = async (check: CiCheck, at: number): Promise<string> =>
    at >= MOST_LOGS
      ? 'Its log was left out.'
      : logEnd((await github.logOf(hosted, check)) ?? 'Its log is not on GitHub.');
  const withLogs = failures.map(async (check, at) => ({
    ...check,
    log: await logOf(check, at).catch((error: unknown) => `Its log could not be read. ${messageOf(error)}`),
  }));
  const data = feedbackData(facts, await Promise.all(withLogs), comments);
  const notice = await dataPrompt(attachments, `feedback-${hashOf(data)}`, data);
  return `${feedbackRequest(facts.number, failures.length, comments.length)}\n\n${notice}`;
}
