// The open comments on a task's pull request. GitHub owns them, so they are only shown, and never stored with the user's.
import type { Git } from '../../../git/git';
import { type PlacedComment, placeOf } from '../../../model/forks/reviewComment';
import type { PullComment } from '../../../model/pulls/pullRequest';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import { fileOf, nameWithin, type ShownText } from './commentFiles';

export function commentsOnLines({ pulls }: FileRecords, task: Task): PullComment[] {
  const facts = task.last ? null : pulls.get(task.id)?.facts;
  return facts?.state === 'open' ? facts.comments.filter(({ place }) => place) : [];
}

/** Each is found by the lines that it quotes. */
export async function placeReviewers(
  { git, records }: { git: Git; records: FileRecords },
  task: Task,
  shown?: ShownText,
): Promise<PlacedComment[]> {
  const root = task.worktree.folder;
  const placed: PlacedComment[] = [];
  for (const { id, place, remarks } of commentsOnLines(records, task)) {
    if (!place || (await nameWithin(root, place.path)) === null) continue;
    const { path, line, endLine, quote, isOld } = place;
    const comment = { id, path, line, endLine, quote, renamed: null, old: null, anchor: null, remarks: [] };
    const now = placeOf(comment, await fileOf(git, root, comment, shown));
    placed.push({
      ...{ ...now, id, quote, old: null, made: { path, line, endLine } },
      code: now.code === 'fileGone' ? now.code : isOld ? 'deleted' : quote ? now.code : 'same',
      remarks: remarks.map(({ id, author: name, text }) => ({
        ...{ id, text, author: { type: 'reviewer', name } },
        ...{ delivery: { type: 'none' }, state: 'finding', isDue: false },
      })),
    });
  }
  return placed;
}
