import { expect, test } from 'vitest';
import { COMMAND_NAMES, rowOf } from '../../src/commands/table';
import { lacking } from '../../src/model/thread/applies';

const offered = (flags: string[], isInView = true) =>
  COMMAND_NAMES.filter((name) => !lacking(flags, isInView).some((need) => need === rowOf(name).palette));
const among = (names: string[], flags: string[], isInView = true) =>
  names.filter((name) => offered(flags, isInView).includes(name));

test('the palette offers a command only for a thread that it applies to', () => {
  const names = ['send', 'unarchive', 'keep', 'commit', 'resumeQueue'];
  expect(among(names, ['idle', 'unarchived'])).toEqual(['send']);
  expect(among(names, ['archived', 'task'])).toEqual(['unarchive', 'keep']);
  expect(among(names, ['idle', 'unarchived', 'task', 'worktree', 'held'])).toEqual([
    'send',
    'keep',
    'commit',
    'resumeQueue',
  ]);
});

test('with no thread in view, it leaves out only what no thread on record could use', () => {
  const names = ['send', 'unarchive', 'commit', 'undoUpdate', 'editMessage'];
  expect(among(names, [], false)).toEqual(['send', 'unarchive']);
  expect(among(names, ['task', 'worktree'], false)).toEqual(['send', 'unarchive', 'commit', 'undoUpdate']);
});
