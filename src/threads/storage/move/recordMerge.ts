// What becomes of a record that two editors each have. With no rule here, the one that was written last stays.

import { isDeepStrictEqual } from 'node:util';
import { parseJson } from '../../../base/json';
import type { Draft } from '../../../model/messages/draft';
import { entryIdOf, type OutboxMessage } from '../../../model/messages/outboxMessage';
import { COMMENTS } from '../commentFormat';
import { SCRIPT_CHOICES, TASK, type Task, TURN_FILES } from '../fileFormats';
import { DRAFT, MESSAGE, QUEUE_OPTIONS, RECEIPTS } from '../formats';
import { OPERATIONS, type Operation, operationsIn, stepOf } from '../operationFormat';
import { TASK_PROCESSES } from '../processFormat';
import { decode, encode, type Format } from '../recordStore';

type Rule = [folder: string, merge: (newer: string, older: string) => string];

function rule<T>(format: Format<T>, merge: (newer: T, older: T) => T): Rule {
  const mergeTexts = (newer: string, older: string): string => {
    const [a, b] = [decode(format, newer), decode(format, older)];
    if (!('value' in a && 'value' in b)) return 'value' in a ? older : newer;
    const value = merge(a.value, b.value);
    if (isDeepStrictEqual(value, a.value)) return newer;
    return isDeepStrictEqual(value, b.value) ? older : encode(format, a.key, value);
  };
  return [format.folder, mergeTexts];
}

/** The older side's come first. */
function union<T>(newer: T[], older: T[], idOf: (item: T) => unknown = (item) => JSON.stringify(item)): T[] {
  const ids = new Set(newer.map(idOf));
  return [...older.filter((item) => !ids.has(idOf(item))), ...newer];
}

function joinTexts(newer: string, older: string): string {
  if (newer.includes(older)) return newer;
  return older.includes(newer) ? older : `${older}\n\n${newer}`;
}

function mergeDrafts(newer: Draft, older: Draft): Draft {
  // A draft has room for one open edit, so the words of a second go to the composer.
  const displaced = newer.edit && older.edit && newer.edit.text !== older.edit.text ? older.edit.text : '';
  return {
    text: joinTexts(joinTexts(newer.text, older.text), displaced),
    images: union(newer.images, older.images),
    edit: newer.edit ?? older.edit,
    answers: union(newer.answers, older.answers, ({ questionId, question }) => `${questionId} ${question}`),
    variants: union(newer.variants, older.variants, ({ id }) => id),
    place: newer.place ?? older.place,
  };
}

const mayHaveReachedCodex = (message: OutboxMessage): boolean =>
  Boolean(entryIdOf(message)) || ['sending', 'accepted', 'unconfirmed'].includes(message.stage.state);

const timeOf = (operation: Operation): number => stepOf(operation)?.at ?? 0;

/**
 * Both have a worktree's record only if one storage began as a copy of the other. A last Keep that only the older side has
 * may have been undone since, and to bring it back would make the next Keep skip its changes. Earlier ones are safe.
 */
function mergeWorktrees(newer: Task, older: Task): Task {
  const [ours, theirs] = [newer.unlogged ?? [], older.unlogged ?? []];
  if (!isDeepStrictEqual(operationsIn(ours, 'update'), operationsIn(theirs, 'update'))) return newer;
  const earlier = operationsIn(theirs, 'keep').filter(({ at }) => at < (operationsIn(ours, 'keep').at(-1)?.at ?? 0));
  const unlogged = union(ours, earlier, timeOf).sort((a, b) => timeOf(a) - timeOf(b));
  return earlier.length > 0 ? { ...newer, unlogged } : newer;
}

const RULES = new Map([
  // One id is one message, and the side that still waits must not send it a second time.
  rule(MESSAGE, (newer, older) => (mayHaveReachedCodex(older) && !mayHaveReachedCodex(newer) ? older : newer)),
  rule(DRAFT, mergeDrafts),
  rule(TASK, mergeWorktrees),
  rule(QUEUE_OPTIONS, (newer, older) => ({ ...newer, paused: newer.paused || older.paused })),
  rule(RECEIPTS, (newer, older) => union(newer, older, ({ clientId }) => clientId)),
  rule(TASK_PROCESSES, union),
  rule(COMMENTS, (newer, older) => ({ ...newer, comments: union(newer.comments, older.comments, ({ id }) => id) })),
  rule(OPERATIONS, (newer, older) => ({
    ...newer,
    operations: union(newer.operations, older.operations, (each) =>
      each.kind === 'rewind' ? `${each.turnIds} ${each.wholeId} ${timeOf(each)}` : timeOf(each),
    ),
  })),
  rule(TURN_FILES, (newer, older) => ({
    ...older,
    ...newer,
    start: older.start && (!newer.start || newer.start.approximate) ? older.start : newer.start,
    end: older.end && (!newer.end || newer.end.approximate) ? older.end : newer.end,
  })),
  rule(SCRIPT_CHOICES, (newer, older) => ({
    answers: { ...older.answers, ...newer.answers },
    checks: { ...older.checks, ...newer.checks },
  })),
]);

/** Takes and returns the text of a record's file. To merge the result with either side again changes nothing. */
export function mergeRecords(folder: string, newer: string, older: string): string {
  try {
    return RULES.get(folder)?.(newer, older) ?? newer;
  } catch {
    // One side is damaged.
    return parseJson(newer) ? newer : older;
  }
}
