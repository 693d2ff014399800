// What a thread is given of CI and of reviewers. All of it is strangers' text, so it goes in a file and never in the prompt.
import { inert } from '../../base/words/inert';
import { lineRange } from '../forks/reviewComment';
import { FEEDBACK } from '../messages/ourPrompts';
import type { CiCheck, PullComment, PullFacts } from './pullRequest';

const LOG_LINES = 120;
const LOG_CHARACTERS = 12_000;
const TIMESTAMP = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;

/** An Actions log goes on after the failure, with the job's clean-up, so it is cut after its last error. */
export function logEnd(log: string): string {
  const lines = log.split(/\r?\n/).map((line) => line.replace(TIMESTAMP, ''));
  const end = lines.findLastIndex((line) => line.startsWith('##[error]')) + 1 || lines.length;
  return inert(lines.slice(Math.max(0, end - LOG_LINES), end).join('\n'))
    .trim()
    .slice(-LOG_CHARACTERS)
    .toWellFormed();
}

export function feedbackData(
  { number, commit }: PullFacts,
  failures: (CiCheck & { log: string })[],
  comments: PullComment[],
): object {
  return {
    pullRequest: number,
    commit,
    failedChecks: failures.map(({ name, url, summary, log }) => ({ name, url, summary, endOfLog: log.split('\n') })),
    comments: comments.map(({ place, remarks }) => ({
      ...(place && { file: place.path, [place.isOld ? 'deletedLines' : 'lines']: lineRange(place), code: place.quote }),
      remarks: remarks.map(({ author, text }) => ({ author, text })),
    })),
  };
}

/** Our own words, which go before the notice of the file. */
export function feedbackRequest(number: number, failures: number, comments: number): string {
  const jobs = [
    failures > 0 && 'find why its checks failed and fix that',
    comments > 0 && "weigh its reviewers' comments, changing the code where they are right",
  ];
  return `${FEEDBACK} #${number}: ${jobs.filter(Boolean).join(', and ')}. Paths are from the repository's root. Do not push.`;
}
