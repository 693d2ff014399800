import { expect, test } from 'vitest';
import { linkIn, ownerAndName, siblingUrl } from '../../src/git/branch/remotes';
import { standOf } from '../../src/model/board/stand';
import { referenceIn } from '../../src/model/pulls/issue';
import { nextPause, type PullFacts, pullViewOf, type Sync } from '../../src/model/pulls/pullRequest';
import { checkPullText, splitText } from '../../src/model/pulls/pullText';
import { lastStepOf, pullActions, pullWords } from '../../src/model/pulls/pullWords';
import { foreignSince } from '../../src/threads/tasks/scripts/unseenChanges';
import { boardRow, boardTask } from '../webview/boardSamples';
import { branch } from '../webview/taskSamples';

const FACTS = {
  number: 42,
  state: 'open',
  base: 'main',
  commit: 'a',
  checks: [],
  comments: [],
  review: null,
  queue: 'none',
  conflicts: false,
  isDraft: false,
};
const checks = (...states: string[]) => ({ checks: states.map((state) => ({ id: state, state })) });
const comment = (place: object | null, isOwn = false) => ({ comments: [{ place, remarks: [{ id: 'c', isOwn }] }] });

test.for<[Partial<PullFacts>, Sync, string[], string, string, string]>([
  [checks('passed', 'pending'), 'same', [], 'inReview', 'CI running', 'Merge…'],
  [{ ...checks('passed'), review: 'approved' }, 'same', [], 'inReview', 'CI passed, approved', '*Merge…'],
  [checks('pending', 'failed'), 'same', [], 'feedback', 'CI failed', '*Send to Codex, Dismiss'],
  [checks('failed'), 'same', ['failed'], 'inReview', 'CI failed', 'Merge…, Send to Codex'],
  [checks('failed'), 'ahead', [], 'unpushed', 'CI failed on earlier work', '*Push'],
  [checks('failed'), 'behind', [], 'feedback', 'CI failed', '*Update from Pull Request, Send to Codex, Dismiss'],
  [comment({}), 'ahead', [], 'feedback', '1 comment', '*Send to Codex, Push, Dismiss'],
  [comment({}), 'ahead', ['c'], 'unpushed', '1 comment', '*Push, Send to Codex'],
  [comment({}, true), 'same', [], 'inReview', '1 comment', '*Merge…, Send to Codex'],
  [comment(null), 'same', ['c'], 'inReview', '', '*Merge…'],
  [{ conflicts: true }, 'same', [], 'feedback', 'conflicts with main', '*Update from main, Dismiss'],
  [{ isDraft: true }, 'same', [], 'inReview', 'draft', ''],
  [{ queue: 'joined' }, 'same', [], 'inReview', 'in the merge queue', ''],
])('%j, with the task %s and %j heard, stands as %s', ([facts, sync, heard, stand, words, buttons]) => {
  const pull = pullViewOf({ ...FACTS, ...facts }, heard, sync);
  const { actions, isUrged } = pullActions(pull);
  expect(standOf(boardRow('tax', { task: boardTask({ pull, branch: branch({ place: 'pushed' }) }) }))).toBe(stand);
  expect(pullWords(pull).join(', ')).toBe(words);
  expect((isUrged ? '*' : '') + actions.map(([label]) => label).join(', ')).toBe(buttons);
});

test('a task whose pull request was closed is ready again, whatever its CI said', () => {
  const pull = pullViewOf({ ...FACTS, ...checks('failed'), state: 'closed' }, [], 'same');
  expect(standOf(boardRow('tax', { task: boardTask({ pull, branch: branch({ place: 'pushed' }) }) }))).toBe('ready');
});

test('a review ends in Land only for a task that does not go through a pull request', () => {
  const pull = (sync: Sync, state = 'open') => ({ pull: pullViewOf({ ...FACTS, state }, [], sync) });
  const tasks = [{}, { prefersPull: true }, pull('ahead'), pull('same'), pull('same', 'closed')];
  expect(tasks.map((task) => lastStepOf(task)[0])).toEqual(['Land…', 'Open Pull Request…', 'Push', 'Merge…', 'Land…']);
});

test("a task that stands on another author's pull request has code that is not the user's too", () => {
  const tasks = Object.entries({ theirs: [], above: ['theirs'], mine: [], next: ['mine'] }).map(([id, after]) => ({
    id,
    worktree: { folder: id, commit: `start of ${id}` },
    stack: { after: after.map((id) => ({ id })) },
  }));
  const parts = { registry: { known: () => tasks }, records: { pulls: new Map([['theirs', { foreignSince: 'a' }]]) } };
  expect(tasks.map((task) => foreignSince(parts, task))).toEqual(['a', 'start of above', null, null]);
});

test('GitHub is asked less often while nothing changes, but not much less while CI runs', () => {
  const after = (looks: number, isRunning: boolean): number =>
    looks === 0 ? 1 : nextPause(after(looks - 1, isRunning), { hasChanged: false, isRunning });
  expect([after(1, false), after(9, false), after(9, true)]).toEqual([2, 20, 4]);
  expect(nextPause(20, { hasChanged: true, isRunning: false })).toBe(1);
});

test('an issue is named by its number or by its link, as people paste it', () => {
  const of = { host: 'github.com', owner: 'acme', name: 'shop' };
  for (const typed of [12, '12', ' #12\n']) expect(referenceIn(typed)).toEqual({ number: 12, of: null });
  for (const typed of ['github.com/acme/shop/issues/12', '<https://www.GitHub.com/acme/shop/pull/12/files?w=1#diff>'])
    expect(referenceIn(typed)).toEqual({ number: 12, of });
  for (const typed of ['', '0', '-1', 1.5, '12 tax', 'https://github.com/acme/shop'])
    expect(referenceIn(typed)).toBeNull();
});

test("a pull request's text has its title on the first line, and is refused before GitHub would refuse it", () => {
  expect(splitText('\r\n# Add tax \r\n\r\n## Why\r\nLaw\r\n')).toEqual({ title: 'Add tax', body: '## Why\nLaw' });
  expect(splitText('#12 is fixed')).toEqual({ title: '#12 is fixed', body: '' });
  expect(() => checkPullText({ title: 'x'.repeat(257), body: '' })).toThrow('256 characters');
});

test("a remote's address names its repository, and its output the link to offer", () => {
  for (const url of [
    'git@work:acme/shop.git',
    'https://github.com/acme/shop/',
    'ssh://git@github.com:22/acme/shop.git',
  ])
    expect(ownerAndName(url)).toEqual({ owner: 'acme', name: 'shop' });
  expect(siblingUrl('git@work:acme/shop', { owner: 'grace', name: 'store' })).toBe('git@work:grace/store.git');
  const link = 'https://gitlab.test/a/b/-/merge_requests/new?merge_request%5Bsource_branch%5D=tax';
  expect(linkIn(`hook: https://a.test/pull\nremote: See https://a.test/news\nremote:   ${link}    \n`)).toBe(link);
  expect(linkIn('remote: https://github.com/a/b/security/dependabot')).toBeNull();
});
