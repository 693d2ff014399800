// The file, the lock and the server's notices each tell of a turn at their own moment.

import { expect, test } from 'vitest';
import { threadState } from '../../src/model/thread/threadState';
import { Session } from '../../src/threads/live/session';
import { continuation } from '../../src/threads/messages/continuation';
import { Transcripts } from '../../src/threads/status/transcripts';

const turn = (id: string, status: string) => ({ id, status, items: [], startedAt: null });

/** `files` is what each read of the rollout finds. The server, if there is one, has not said that it is active. */
function reading(files: object[][], session?: Session) {
  const server = session ? { holder: 'thisWindow', active: false } : null;
  const facts = { server, writer: null, requests: 0, queue: { messages: [], resumeAt: null } };
  const live = {
    sightings: { unrecorded: () => [] },
    connections: { loaded: new Map(server ? [['t', server]] : []) },
    home: { lookup: async () => true, readTurns: async () => (files.length > 1 ? files.shift() : files[0]) },
    runs: { of: () => null },
    sessions: { ephemeral: new Map(), peek: () => session, of: () => session },
    writers: { check: async () => {} },
  };
  const transcripts = new Transcripts(live, { state: (_id, known) => threadState({ ...facts, ...known }, 0) });
  return transcripts.read('t').then((turns) => turns.map(({ status }) => status));
}

test('a queued turn that is in the file before it is announced is running', async () => {
  const session = Object.assign(new Session('t'), { server: {} });
  session.apply({ type: 'turnStarted', turnId: 'a', at: null }, true);
  session.apply({ type: 'turnEnded', turnId: 'a', status: 'completed', at: null }, false);
  expect(await reading([[turn('a', 'completed'), turn('b', 'running')]], session)).toEqual(['completed', 'running']);
});

test('the first turn since a thread was loaded is running once it is announced', async () => {
  const session = Object.assign(new Session('t'), { server: {} });
  setImmediate(() => session.apply({ type: 'turnStarted', turnId: 'a', at: null }, true));
  expect(await reading([[turn('a', 'running')]], session)).toEqual(['running']);
});

test('a turn that ends between the look at its file and at its lock has not lost its writer', async () => {
  expect(await reading([[turn('a', 'running')], [turn('a', 'completed')]])).toEqual(['completed']);
  expect(await reading([[turn('a', 'running')]])).toEqual(['unfinished']);
});

test("Continue does not take another window's Continue, which ended as it looked, for a turn that was cut off", async () => {
  const { continueTurn } = continuation({
    lanes: { run: (_id, work) => work() },
    settlement: { refresh: async () => ({ lastTurn: turn('b', 'unfinished') }) },
    catalog: { state: () => ({ cutOff: true }) },
    transcripts: { read: async () => [turn('b', 'completed')] },
  });
  await expect(continueTurn('t')).rejects.toThrow('nothing to continue');
});
