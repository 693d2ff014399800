import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { mentionOf } from '../../src/model/thread/skill';
import { repositoryAt } from '../support/repository';
import { test } from '../support/world';
import { createRepository } from '../tools/demo/projects';

test("a folder's choices are remembered in the next window, but full access lasts for one thread", async ({
  world,
  win,
}) => {
  const cwd = world.scratch.project;
  const page = win.views.watchNew(cwd);
  const chosen = { model: 'gpt-5.5', effort: 'high', access: 'read-only', mode: 'plan' } as const;
  await win.newThreads.choose(cwd, chosen);
  await win.newThreads.choose(cwd, { access: 'danger-full-access' });
  const shown = win.newThreads.choices(cwd, {});
  expect((await page.snapshot()).view).toMatchObject({ ...chosen, access: 'danger-full-access' });
  expect(world.open().newThreads.choices(cwd, {})).toMatchObject({ model: 'gpt-5.5', effort: 'high', mode: 'plan' });
  expect(world.open().newThreads.choices(cwd, {}).access).not.toBe('danger-full-access');

  const starting = win.newThreads.start(cwd, { text: 'one' }, shown);
  await expect(win.newThreads.start(cwd, { text: 'one' }, shown)).rejects.toThrow(/already starting/);
  const settings = await win.catalog.settings((await starting)[0].threadId);
  expect(settings).toMatchObject({
    model: 'gpt-5.5',
    effort: 'high',
    mode: 'plan',
    sandbox: { mode: 'danger-full-access' },
  });
  await expect.poll(async () => (await page.snapshot()).view.access).toBe('read-only');

  await win.newThreads.choose(cwd, { access: 'danger-full-access' });
  win.views.watchNew(cwd);
  page.dispose();
  expect(win.newThreads.choices(cwd, {}).access).not.toBe('danger-full-access');
});

test('a choice shows although the config has changed to it since the page opened', async ({ world, win }) => {
  world.scratch.configure('sandbox_mode = "danger-full-access"');
  const page = win.views.watchNew(world.scratch.project);
  const access = async () => (await page.snapshot()).view.access;
  await expect.poll(access).toBe('danger-full-access');
  world.scratch.configure('sandbox_mode = "workspace-write"');
  await win.newThreads.choose(world.scratch.project, { access: 'workspace-write' });
  await expect.poll(access).toBe('workspace-write');
});

test('the page hears when the outbox has its first message', async ({ world, win }) => {
  const saved: string[][] = [];
  const onSaved = () => saved.push(win.parts.outbox.threadIds());
  const [{ threadId }] = await win.newThreads.start(world.scratch.project, { text: 'one', onSaved }, {});
  expect(saved).toEqual([[threadId]]);
});

test('the defaults that a new thread shows are those that Codex gives it, trusted or not', async ({ world, win }) => {
  const trusted = path.join(world.scratch.env.HOME, 'trusted');
  const folders = ['.', 'src', 'nested', '../stranger', '../linked/src'].map((name) => path.join(trusted, name));
  createRepository(trusted, { 'src/a.js': '' });
  repositoryAt(trusted).git('worktree', 'add', '../linked');
  for (const folder of folders) fs.mkdirSync(folder, { recursive: true });
  repositoryAt(path.join(trusted, 'nested')).git('init');
  world.scratch.configure(
    `model_reasoning_effort = "low"\nprojects.${JSON.stringify(trusted)}.trust_level = "trusted"`,
  );
  const accesses = [];
  for (const cwd of folders) {
    const shown = await win.newThreads.defaults(cwd);
    const { model, effort, sandbox } = await win.catalog.settings(
      (await win.actions.start({ cwd, text: 'Hi' })).threadId,
    );
    expect(shown).toMatchObject({ model, effort, access: sandbox?.mode });
    accesses.push(shown.access);
  }
  expect(accesses).toEqual(['workspace-write', 'workspace-write', 'read-only', 'read-only', 'workspace-write']);
});

test('a skill that was written a moment ago is listed, and reaches the model whatever its name', async ({
  world,
  win,
}) => {
  const cwd = world.scratch.project;
  const names = { plain: 'tag', first: 'twin', second: 'twin', dot: 'v1.2', space: 'ship it' };
  const fileOf = (key: string) => path.join(cwd, `.agents/skills/the ${key}/SKILL.md`);
  const ours = async () => (await win.actions.skills(cwd)).filter(({ description }) => description in names);
  expect(await ours()).toEqual([]);
  for (const [key, name] of Object.entries(names)) {
    fs.mkdirSync(path.dirname(fileOf(key)), { recursive: true });
    fs.writeFileSync(fileOf(key), `---\nname: ${name}\ndescription: ${key}\n---\nBODY-${key}`);
  }
  const skills = await ours();
  const mentions = skills.flatMap((skill) => (skill.description === 'first' ? [] : mentionOf(skill, skills)));
  expect(mentions).toContain('$tag');
  await win.settled((await win.actions.start({ cwd, text: mentions.join(' ') })).threadId);
  const injected = world.model.requests.at(-1)?.raw.match(/(?<=BODY-)\w+/g);
  expect(injected?.sort()).toEqual(['dot', 'plain', 'second', 'space']);
});

test('an image is kept for as long as a draft has it', async ({ win }) => {
  const save = () => win.messages.saveImage('image/png', Buffer.from('png'));
  const images = [await save(), await save()];
  await win.messages.drafts.append('some-thread', '', [images[0]]);
  for (const image of images) fs.utimesSync(image, 0, 0);
  await save();
  expect(images.map((image) => fs.existsSync(image))).toEqual([true, false]);
});
