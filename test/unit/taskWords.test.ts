import { expect, test } from 'vitest';
import { taskFactsOf } from '../../src/model/board/stand';
import { withNotes, withoutNotes } from '../../src/model/forks/commitMessage';
import { failureMessage, type Job } from '../../src/model/forks/job';
import { landingNews, newsKey } from '../../src/model/forks/landingWords';
import { commentsMessage, type PlacedComment } from '../../src/model/forks/reviewComment';
import { taskState } from '../../src/model/forks/taskState';
import { conflictsMessage, withSide } from '../../src/model/forks/updateConflict';
import { CONTINUE, IMPLEMENT, isOurPrompt } from '../../src/model/messages/ourPrompts';
import { titleOf } from '../../src/model/thread/prompt';
import { ASKING, branch, exited, job, task } from '../webview/taskSamples';

const IDLE = { need: null, working: false, goesOn: null, lastTurn: 'completed', reading: null };
const stateOf = (fields: object, thread: object = {}, keep: object | null = null) =>
  taskState({ ...IDLE, task: taskFactsOf(task(fields), keep), ...thread }, task(fields));

test('each prompt of ours is known as ours, also as a title', () => {
  const remarks = [{ author: { type: 'user' }, text: 'Why?', isDue: true }];
  const comment = { path: 'a', line: 1, endLine: 1, quote: 'x', remarks } as PlacedComment;
  const ours = [
    CONTINUE,
    IMPLEMENT,
    failureMessage({ script: 'false', output: '', stage: { type: 'exited', exitCode: 1 } } as Job),
    conflictsMessage('main', [{ path: 'a', reason: 'deleted', ours: null }]),
    ...[[comment], [comment, comment]].map((comments) => commentsMessage(comments, String)),
  ];
  expect([...ours, ...ours.map(titleOf)].filter((text) => !isOurPrompt(text))).toEqual([]);
  expect(isOurPrompt('Implement the plan. Then add tax')).toBe(false);
});

test("a message keeps its lines that start with #, and takes none of the notes'", () => {
  expect(withoutNotes(withNotes('Fix it\n\n#12 has more', ['a\nb']))).toBe('Fix it\n\n#12 has more');
});

test('taking a side settles each conflict, and leaves the rest of the text', () => {
  const text = 'Title\r\n=======\r\n<<<<<<< Yours\r\na\r\n||||||| Base\r\nb\r\n=======\r\nc\r\n>>>>>>> Incoming\r\nend';
  expect([withSide(text, 'ours'), withSide(text, 'theirs')]).toEqual(
    ['a', 'c'].map((line) => `Title\r\n=======\r\n${line}\r\nend`),
  );
  expect(['plain\n', '<<<<<<< Yours\na\n'].map((each) => withSide(each, 'ours'))).toEqual([null, null]);
});

test.for([
  ['settingUp', { setup: job({ type: 'waiting' }) }],
  ['needsYou', { setup: ASKING }],
  ['needsYou', { branch: branch({ underWay: 'rebase' }) }],
  ['needsYou', { check: exited(1) }],
  ['ready', { check: exited(1, { outdated: true }) }],
  ['ready', { branch: branch({ place: 'pushed', behind: 2 }) }],
  ['working', { check: job({ type: 'waiting' }) }],
  ['empty', { branch: branch({ place: 'empty' }) }],
  ['landed', { branch: branch({ place: 'landed' }), check: exited(1) }],
] as const)('an idle task is %s: %j', ([state, fields]) => {
  expect(stateOf(fields).state).toBe(state);
});

test("a task's state for programs follows its Keep, its rewind and its plan, as the board does", () => {
  expect([
    stateOf({}, {}, { type: 'conflicts', count: 1 }),
    stateOf({}, { rewindCutOff: true }),
    stateOf({}, { need: 'plan' }),
    stateOf({ check: exited(1) }, {}, { type: 'kept' }),
  ]).toMatchObject([
    { state: 'needsYou', stand: 'keepOpen', reason: expect.stringContaining('conflict') },
    { state: 'needsYou', stand: 'rewindCutOff', reason: 'Its rewind was cut off' },
    { state: 'needsYou', stand: 'plan' },
    { state: 'ready', stand: 'kept', group: 'done' },
  ]);
});

test('a landing is news once it has ended or come to wait, and one notice tells of all', () => {
  const of = (title: string, stage: object, isSettled = true) => ({
    title,
    reason: 'It conflicts.',
    landing: { id: title, target: 'main', stage, isSettled },
  });
  const news = [
    of('A', { type: 'landed' }),
    of('B', { type: 'landed' }),
    of('C', { type: 'returned', setback: { type: 'conflict' } }),
    of('D', { type: 'queued', waitsFor: 'A rebase is under way.' }, false),
    of('unsettled', { type: 'landed' }, false),
    of('cancelled', { type: 'returned', setback: { type: 'cancelled' } }),
    of('queued', { type: 'queued', waitsFor: null }, false),
  ].filter(({ landing }) => newsKey(landing));
  expect(landingNews(news)).toBe(
    '2 tasks landed on main. C was handed back. It conflicts. D is waiting to land. A rebase is under way.',
  );
});
