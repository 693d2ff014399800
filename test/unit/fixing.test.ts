import { expect, test } from 'vitest';
import { FIX_PREFIX, type Fixing, fixViewOf, fixWords, newFixing, nextFix } from '../../src/model/forks/fixing';

const OURS = `${FIX_PREFIX}1`;
const turn = (clientIds: (string | null)[], more = {}) => ({
  turn: { id: 'next', status: 'completed', items: clientIds.map((clientId) => ({ type: 'user', clientId })), ...more },
});
const FRESH = newFixing(2, 'shop', { turnId: 'last', landingId: null });
const TRIED = { tries: 1, files: 'older', sent: { id: OURS, pid: null } };
const SPENT = { tries: 2, files: 'now', stopped: 'spent' } as const;
const LIMIT = { status: 'failed', failure: { cause: 'usageLimit' } };

test.for<[string, Partial<Fixing>, object, string]>([
  ['a failure is sent', {}, {}, 'sends 1'],
  ['with no failure, nothing is', {}, { found: 'nothing' }, 'rests 0'],
  ["the user's waiting messages come first", {}, { isFree: false }, 'rests 0'],
  ['a try that is on its way is not sent again', TRIED, {}, 'rests 1'],
  ['a try that left a failure is followed by another', TRIED, turn([OURS]), 'sends 2'],
  ['the last try is the last', { ...TRIED, tries: 2 }, turn([OURS]), 'spent 2'],
  ['a try that changes nothing ends it', { ...TRIED, files: 'now' }, turn([OURS]), 'unchanged 1'],
  ['so does a usage limit', TRIED, turn([OURS], LIMIT), 'limit 1'],
  ["also in the user's own turn", {}, turn(['own'], LIMIT), 'limit 0'],
  ['so does Stop', TRIED, turn([OURS], { status: 'interrupted' }), 'stop 1'],
  ['a turn that was cut off is no Stop', TRIED, turn([OURS], { status: 'interrupted', cutOff: true }), 'failed 1'],
  ['a try that was rewound is not repeated', TRIED, { ...turn(['own']), isRewound: true }, 'stop 0'],
  ['once it has ended, other files do not start it', SPENT, { files: 'edited' }, 'spent 2'],
  ['nor does a turn with no message', SPENT, turn([]), 'spent 2'],
  ["the user's message starts the count again", SPENT, turn([null]), 'sends 1'],
  ['so does their steer', { ...TRIED, tries: 2 }, turn([OURS, 'own']), 'sends 1'],
  ['so does Land', { ...SPENT, stopped: 'stop' }, { landingId: 'new' }, 'sends 1'],
  ['but only once', { ...SPENT, landingId: 'old' }, { landingId: 'old' }, 'spent 2'],
  [
    'a try whose process died before saving it is sent',
    { ...TRIED, files: 'now' },
    { message: 'abandoned' },
    'sends 1',
  ],
  ['one that was refused or cancelled is not', TRIED, { message: 'lost' }, 'unsent 1'],
])('%s', ([, record, changes, expected]) => {
  const usual = { turn: { id: 'last', status: 'completed', items: [], failure: null }, landingId: null } as const;
  const { fixing, sends } = nextFix(
    { ...FRESH, ...record },
    { ...usual, isRewound: false, message: 'onItsWay', isFree: true, files: 'now', found: 'trouble', ...changes },
  );
  expect(`${sends ? 'sends' : (fixing.stopped ?? 'rests')} ${fixing.tries}`).toBe(expected);
});

test('the words name the try while it runs or is checked, and why it ended while the failure is there', () => {
  const words = (record: Partial<Fixing>, isChecking: boolean, hasTrouble: boolean) =>
    fixWords(fixViewOf({ ...FRESH, ...record }, isChecking), hasTrouble);
  expect([words(TRIED, false, true), words({ ...TRIED, sent: null }, true, false)]).toEqual([
    'fixing, try 1 of 2',
    'fixing, try 1 of 2',
  ]);
  expect([words(SPENT, false, true), words(SPENT, false, false), words({ tries: 1 }, true, false)]).toEqual([
    'not fixed in 2 tries',
    null,
    null,
  ]);
});
