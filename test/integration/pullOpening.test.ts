// Push and Open Pull Request, and what stands in their way.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { newEntry } from '../../src/model/backlog/entry';
import { landGreen } from '../../src/threads/backlog/greenLanding';
import { BranchMovedError } from '../../src/threads/threads';
import { pullBench } from '../support/pullBench';

const isOpening = (request: string) => request.includes('createPullRequest');

test("it commits only the task's work, renames the branch, and opens one pull request however often it is asked", async () => {
  const { hub, source, pulls, worked, propose, window, placeOf } = await pullBench();
  source.write({ secret: 'mine\n' });
  const task = await worked('tax', undefined, { currentFiles: true });
  await pulls.following.poll();
  expect(hub.requests).toEqual([]);
  for (const [branch, reason] of [
    ['main', "is the task's target"],
    ['a..b', 'Git does not take'],
    ['-x', 'Git does not take'],
  ])
    await expect(propose('tax', { branch })).rejects.toThrow(reason);
  await expect(propose('tax', { title: ' ' })).rejects.toThrow('The title is empty');
  expect(await placeOf('tax')).toBe('uncommitted');

  const text = { title: '@file $(id) "x"', body: '# Why\n\n--flag', branch: ' ada/sales tax ', draft: true };
  const both = await Promise.allSettled([propose('tax', text), propose('tax', text, window())]);
  expect(both.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  task.write({ tax: 'more\n' });
  expect(await propose('tax')).toMatchObject({ number: 41, url: 'https://github.test/acme/shop/pull/41' });
  expect(hub.pulls).toMatchObject([
    { title: text.title, body: text.body, branch: 'ada/sales-tax', base: 'main', isDraft: true },
  ]);
  expect(hub.git('diff', '--name-only', 'main', 'ada/sales-tax')).toBe('tax');
  expect(task.git('status', '--short', '--branch')).toBe('## ada/sales-tax...origin/ada/sales-tax\n?? secret');
});

test("a fork's branch goes to the fork, and its pull request to the upstream, beside a stranger's of the same name", async () => {
  const { hub, source, worked, propose, othersPush } = await pullBench({ isFork: true });
  const { branch } = await worked('tax');
  othersPush(branch, { other: '' });
  hub.addPull({ branch, author: 'grace' });
  expect(await propose('tax')).toMatchObject({ number: 42 });
  expect(hub.pulls[1]).toMatchObject({ from: 'ada/shop', branch, commit: source.git('rev-parse', branch) });
});

test("a task that stands on another targets that one's branch, and unpushed commits of the target are named", async () => {
  const { hub, source, pulls, files, worked, propose } = await pullBench();
  source.commit({ local: '' });
  const below = await worked('tax');
  await files.commit('tax', 'Add tax');
  await worked('report', undefined, { base: below.branch });
  await expect(propose('report')).rejects.toThrow('stands on work of “tax” that is not pushed');
  expect((await pulls.previewOpen('tax')).base.doubts).toEqual([
    'It also carries 1 commit of main that you have not pushed.',
  ]);
  await propose('tax');
  expect((await pulls.previewOpen('report')).patch).not.toContain('tax');
  await propose('report');
  expect(hub.pulls.map(({ base }) => base)).toEqual(['main', below.branch]);
});

test('a task with an open pull request no longer lands when green', async () => {
  const bench = await pullBench();
  await bench.worked('tax');
  await bench.propose('tax');
  const entry = newEntry('tax', { cwd: bench.source.root, text: 'tax', images: [] }, { landWhenGreen: true });
  const backlogs = { amend: async (_repository, _id, change) => Object.assign(entry, change(entry)) };
  await landGreen({ ...bench, backlogs }, entry, bench.registry.require('tax'), 'files');
  expect(entry.landWhenGreen).toBe(false);
});

test("a task that comes after another is put on that one's pushed commits, and keeps its work once that is merged", async () => {
  const { hub, source, pulls, files, registry, task, worked, propose, othersPush } = await pullBench();
  const update = () => files.update('report', [], { currentFiles: false });
  const below = await worked('tax');
  const report = await task('report', { after: [registry.require('tax').id] });
  await update();
  report.write({ report: 'r\n' });
  await expect(propose('report')).rejects.toThrow('stands on work of “tax” that is not pushed');
  await propose('tax');
  await propose('report');
  await update();
  expect(hub.pulls.map(({ base }) => base)).toEqual(['main', below.branch]);
  expect(report.git('log', '--format=%s', 'main..')).toBe('Add report\nAdd tax');
  othersPush(hub.pulls[1].branch, { report: 'theirs\n' });
  await pulls.pullBranch('report', []);
  expect(registry.require('report').stack?.after).toHaveLength(1);

  source.commit({ local: '' });
  await pulls.merge('tax', undefined, 'squash');
  await expect(update()).rejects.toThrow('“tax” was merged into origin/main, from which main has diverged');
  source.git('pull', '--rebase');
  await update();
  expect(report.git('diff', '--name-only', 'main')).toBe('report');
});

test("signed out, on another host or with no gh, nothing is committed, and Push gives the remote's link", async () => {
  const { hub, root, source, pulls, worked, propose, window, placeOf } = await pullBench();
  const { branch } = await worked('tax');
  hub.signIn(false);
  await expect(propose('tax')).rejects.toThrow('Run "gh auth login"');
  hub.signIn();
  hub.fault = () => ({ status: 401, message: 'Bad credentials' });
  await expect(propose('tax')).rejects.toThrow('is not signed in');
  hub.fault = () => 'drop';
  await expect(propose('tax')).rejects.toThrow('Check that you are online');
  hub.fault = () => 'hang';
  await expect(propose('tax', {}, window({ githubMs: 300 }))).rejects.toThrow('"gh" gave no answer');
  await expect(propose('tax', {}, window({ PATH: root }))).rejects.toThrow('"gh", is not installed');
  source.git('remote', 'set-url', 'origin', 'git@gitlab.test:acme/shop.git');
  await expect(propose('tax')).rejects.toThrow('has no remote on a GitHub host');
  expect(await placeOf('tax')).toBe('uncommitted');

  hub.requests.length = 0;
  const url = `https://github.test/acme/shop/pull/new/${branch}`;
  expect(await pulls.push('tax', { message: 'Add tax' })).toEqual({ branch, url });
  await pulls.following.poll();
  expect([await placeOf('tax'), hub.requests]).toEqual(['pushed', []]);
});

test("a refused push says why and loses nothing, runs only the user's hook, and overwrites nobody's commit", async () => {
  const { hub, source, pulls, worked, propose, othersPush } = await pullBench();
  const task = await worked('tax');
  const push = (branch?: string) => pulls.push('tax', { message: 'Work', branch });
  hub.refuseGit('git@github.test: Permission denied (publickey).');
  await expect(push()).rejects.toThrow('Git wants a password or a key');
  hub.refuseGit('ssh: Could not resolve hostname github.test');
  await expect(propose('tax')).rejects.toThrow('origin could not be reached');
  hub.refuseGit(null);
  await expect(push('release')).rejects.toThrow('origin protects release');
  hub.git('branch', 'theirs', 'main');
  await expect(push('theirs')).rejects.toThrow("already has a branch theirs that is not this task's");
  source.git('config', 'core.hooksPath', 'hooks');
  for (const [{ root, write }, words] of [
    [source, 'the user says no'],
    [task, 'a model says no'],
  ] as const) {
    write({ 'hooks/pre-push': `#!/bin/sh\necho ${words} >&2; exit 1` });
    fs.chmodSync(path.join(root, 'hooks/pre-push'), 0o755);
  }
  await expect(push('tax')).rejects.toThrow('the user says no');
  source.write({ hooks: null });
  expect([hub.pulls, hub.tipOf(hub.name, 'theirs')]).toEqual([[], hub.tipOf(hub.name, 'main')]);

  await propose('tax');
  const theirs = othersPush('tax', { suggestion: 'theirs\n' });
  expect(await pulls.refresh('tax', false)).toMatchObject({ sync: 'behind' });
  task.write({ tax: 'fixed\n' });
  await expect(push()).rejects.toThrow(BranchMovedError);
  expect(hub.tipOf(hub.name, 'tax')).toBe(theirs);
  expect(await pulls.pullBranch('tax', [])).toMatchObject({ isMade: true, onto: 'origin/tax' });
  await push();
  expect([hub.git('rev-parse', 'tax^'), hub.git('show', 'tax:tax')]).toEqual([theirs, 'fixed']);
});

test('a request whose answer is lost is looked up, also by a later window, and never repeated', async () => {
  const { hub, worked, propose, window, pulls } = await pullBench();
  for (const id of ['lost', 'offline', 'refused']) await worked(id);
  hub.fault = (request) => (isOpening(request) ? 'lose' : undefined);
  expect(await propose('lost')).toMatchObject({ number: 41 });

  hub.fault = (request) => (isOpening(request) ? 'lose' : hub.pulls.length > 1 ? 'drop' : undefined);
  await expect(propose('offline')).rejects.toThrow('it is not known whether its pull request was opened');
  hub.fault = () => undefined;
  hub.merge(hub.pulls[1]);
  await window({ pullsMs: 1 }).catchUp();
  await expect.poll(() => pulls.view('offline')).toMatchObject({ number: 42, state: 'merged' });
  expect(hub.requests.filter(isOpening)).toHaveLength(2);

  hub.fault = (request) => (isOpening(request) ? { status: 403, message: 'Not for you' } : undefined);
  await expect(propose('refused')).rejects.toThrow(
    'was pushed, but no pull request was opened. GitHub said: Not for you',
  );
  hub.addPull({ branch: hub.git('branch', '--list', '*refused*').trim() });
  await expect(pulls.refresh('refused', false)).rejects.toThrow('has no pull request');
  expect(await pulls.refresh('refused', true)).toMatchObject({ number: 43, sync: 'same' });
});
