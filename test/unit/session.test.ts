import { expect, test } from 'vitest';
import { Session } from '../../src/threads/live/session';

test("the output of an earlier turn's server does not make that turn look like the running one", () => {
  const session = new Session('thread');
  session.apply({ type: 'delta', of: 'command', turnId: 'first', itemId: 'server', text: 'up\n' }, true);
  expect(session.running).toBeNull();
  session.apply({ type: 'delta', of: 'agent', turnId: 'second', itemId: 'answer', text: 'Working' }, true);
  expect(session.running?.id).toBe('second');
});

test('a review that was joined between its two announcements ends with its first id', () => {
  const session = new Session('thread');
  session.apply({ type: 'turnStarted', turnId: 'inner', rootTurnId: 'review', at: 1 }, true);
  session.apply({ type: 'turnEnded', turnId: 'review', status: 'interrupted' }, false);
  expect(session.turns.map(({ id, status }) => [id, status])).toEqual([['review', 'interrupted']]);
});

test('a turn that was joined by one of its events learns later when it began', () => {
  const session = new Session('thread');
  session.apply({ type: 'delta', of: 'agent', turnId: 'turn', itemId: 'answer', text: 'Working' }, true);
  for (const [turnId, at] of [
    ['earlier', 1],
    ['turn', 2],
    ['turn', null],
  ] as const)
    session.join(turnId, at);
  expect(session.turns).toMatchObject([{ id: 'turn', startedAt: 2, items: [{ id: 'answer' }] }]);
});
