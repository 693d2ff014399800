// The table's commands for pull requests, with the real Codex and a keeper.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { startHub } from '../support/github/hub';
import { type Files, repositoryAt } from '../support/repository';
import { callerOf } from '../support/table';
import { environment, startTask, taskProject } from '../support/tasks';
import { test, type World } from '../support/world';

async function hosted(world: World, files: Files) {
  const shop = taskProject(world, files);
  const hub = await startHub(world.scratch.root);
  world.onClose(hub.close);
  hub.connect(shop);
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  const env = { PATH: `${hub.bin}${path.delimiter}${process.env.PATH}` };
  return { shop, hub, options: { env, timings: { pullsMs: 300, keeperIdleMs: 300 } } };
}

test('with the window closed, failed CI goes to the thread by itself and a comment waits for the user, who pushes and merges', async ({
  world,
  model,
}) => {
  const { hub, options } = await hosted(world, { '.github/pull_request_template.md': '## Risks\n' });
  model.on(/^Write the pull request/, ({ prompt }, reply) =>
    reply.say(`Make it new\n\n${/## Risks/.exec(prompt)}\nNone.`),
  );
  model.on(/^Address the feedback/, ({ prompt, toolOutputs }, reply) =>
    toolOutputs.length > 0 ? reply.say('Done.') : reply.run(`cat ${/"\/.*"/.exec(prompt)}; echo fixed > file`),
  );
  const first = world.open(options);
  const task = await startTask(world, first, '$ echo new > file', { fix: 2 });
  await first.settled(task.id);
  const [args, cwd] = [{ threadId: task.id }, world.scratch.project];
  const agent = callerOf(first, 'agent');
  for (const name of ['push', 'openPullRequest', 'mergePullRequest'] as const)
    await expect(agent.call(name, args), name).rejects.toMatchObject({ code: 'needsConsent' });
  await expect(agent.call('refreshPullRequest', args)).rejects.toThrow('has no pull request');
  expect([hub.requests, hub.git('branch')]).toEqual([[], '* main']);

  const shell = callerOf(first, 'shell');
  hub.ci = () => [{ name: 'test', conclusion: null }];
  expect(await shell.call('openPullRequest', args)).toEqual({
    number: 41,
    url: 'https://github.test/acme/shop/pull/41',
  });
  expect(shell.asked[0].detail).toMatch(/^Make it new\n\n## Risks\nNone.*into main of acme\/shop/s);
  expect(await shell.call('tasks', { cwd })).toMatchObject([{ state: 'inReview', pullRequest: { number: 41 } }]);
  expect(task.view()?.prefersPull).toBe(true);
  expect((await shell.plan('land', args))?.detail).toContain('#41 is open, and landing does not merge it');
  await first.dispose();

  const [pull] = hub.pulls;
  const red = pull.commit;
  const thread = hub.comment(pull, 'file', 1, 'A stranger speaks');
  hub.ci = ({ commit }) => [
    { name: 'test', conclusion: commit === red ? 'FAILURE' : 'SUCCESS', log: 'expected fixed' },
  ];
  const read = () => model.requests.flatMap(({ toolOutputs }) => toolOutputs).join();
  await expect.poll(read).toContain('expected fixed');
  expect(read()).not.toContain('A stranger speaks');

  const win = world.open(options);
  const { call } = callerOf(win);
  await win.settled(task.id);
  expect(await call('tasks', { cwd })).toMatchObject([
    { state: 'needsYou', reason: 'Pull request #41 has 1 new comment' },
  ]);
  expect(hub.tipOf(hub.name, pull.branch)).toBe(red);
  await call('sendFeedback', args);
  await win.settled(task.id);
  expect(read()).toContain('A stranger speaks');
  expect(model.seen(task.id).join()).not.toMatch(/A stranger speaks|expected fixed/);
  expect(await call('tasks', { cwd })).toMatchObject([{ state: 'ready', stand: 'unpushed' }]);
  await expect(call('mergePullRequest', args)).rejects.toThrow('has work that #41 lacks');

  expect(await call('push', { ...args, message: 'Fix it' })).toMatchObject({ branch: pull.branch });
  thread.isResolved = true;
  expect(await call('refreshPullRequest', args)).toMatchObject({ state: 'open', checks: 'passed', comments: 0 });
  await callerOf(win, 'user').call('mergePullRequest', { ...args, method: 'merge' });
  expect(await call('tasks', { cwd })).toMatchObject([{ state: 'landed', pullRequest: { state: 'merged' } }]);
  expect(await call('tidyLanded', { cwd })).toEqual({ threadIds: [task.id] });
  expect(hub.git('show', 'main:file')).toBe('fixed');

  const { taskId } = await call('new', { cwd, worktree: true, text: 'next', after: [task.id] });
  await win.reached('next');
  expect(repositoryAt(win.files.byId(taskId).worktree.folder).files().file).toBe('fixed\n');
});

test("a task starts from an issue that was shown, or from another author's branch, whose set-up needs consent", async ({
  world,
  model,
}) => {
  const { shop, hub, options } = await hosted(world, {
    ...environment({ setup: 'sh setup.sh' }),
    'setup.sh': 'true\n',
  });
  const win = world.open({ ...options, worktreeSetup: () => 'always' });
  const request = { cwd: world.scratch.project, worktree: true, access: 'workspace-write' };
  const [shell, program] = [callerOf(win, 'shell'), callerOf(win)];
  hub.addIssue('Totals are wrong', 'They are <!-- unseen --> doubled.\u{e0041}');
  await expect(callerOf(win, 'agent').call('new', { ...request, issue: 41 })).rejects.toMatchObject({
    code: 'needsConsent',
  });
  await expect(program.call('new', { ...request, issue: 'https://other.test/a/b/issues/1' })).rejects.toThrow(
    'That link is to other.test',
  );
  await expect(program.call('new', { ...request, issue: 99 })).rejects.toThrow('Could not resolve');
  const shown = await shell.call('new', {
    ...request,
    issue: ' https://github.test/acme/shop/issues/41#issuecomment-1 ',
  });
  const unshown = await program.call('new', { ...request, issue: '#41' });
  for (const { threadId } of [shown, unshown]) await win.settled(threadId);
  expect(model.seen(shown.threadId)).toEqual([shell.asked[0].detail]);
  expect(shell.asked[0].detail).toContain('They are <!-- unseen --> doubled.\n');
  expect(model.seen(unshown.threadId)).toEqual([expect.not.stringContaining('doubled')]);

  const escaped = path.join(world.scratch.root, 'escaped');
  hub.create('grace/shop');
  for (const [branch, files] of Object.entries({
    patch: { 'setup.sh': `touch ${escaped}\n` },
    config: { '.codex/config.toml': '' },
  })) {
    shop.git('switch', '--detach', 'main');
    shop.commit(files);
    shop.git('push', hub.folderOf('grace/shop'), `HEAD:refs/heads/${branch}`);
    hub.addPull({ from: 'grace/shop', branch, author: 'grace' });
  }
  shop.git('switch', 'main');
  const text = '$ echo more > file';
  await expect(program.call('new', { ...request, text, pullRequest: 43 })).rejects.toThrow(
    'changes .codex/config.toml',
  );
  const { threadId, cwd } = await program.call('new', {
    ...request,
    text,
    pullRequest: 42,
    access: 'danger-full-access',
  });
  await expect
    .poll(() => win.tasks.views.of(threadId))
    .toMatchObject({
      setup: { stage: { offer: { unseen: { files: ['setup.sh'] } } } },
      pull: { number: 42 },
      branch: { target: 'main' },
    });
  expect(fs.existsSync(escaped)).toBe(false);
  await win.tasks.setUp.run(threadId, { agree: true });
  await win.settled(threadId);
  expect(fs.existsSync(escaped)).toBe(true);
  await program.call('push', { threadId, message: 'Add more' });
  expect(hub.tipOf('grace/shop', 'patch')).toBe(repositoryAt(cwd).git('rev-parse', 'HEAD'));
});
