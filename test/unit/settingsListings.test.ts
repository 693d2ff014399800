import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Git } from '../../src/git/git';
import { newRepository } from '../support/repository';
import { scratchFolder } from '../support/scratchCodex';

test('hooks are listed again only when a file that they can come from has changed, or has come to be', async () => {
  const home = scratchFolder('settings');
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const source = newRepository(path.join(home, 'shop'), { a: '1' });
  const cwd = path.join(home, 'task');
  source.git('worktree', 'add', '--quiet', cwd);
  source.git('config', 'extensions.worktreeConfig', 'true');
  source.git('config', 'include.path', '../shared');
  const at = (name: string) => path.join(home, name);
  fs.writeFileSync(at('system'), '[includeIf "gitdir:shop/"]\npath = ~/for shop\n');
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_SYSTEM: at('system') };
  const git = new Git({ env, trusted: () => true });
  let listings = 0;
  const ask = git.ask.bind(git);
  git.ask = (args, call) => ask(args, call).finally(() => listings++);
  const hooks = async () => Object.fromEntries((await git.commandsOf(['update-ref'], { cwd })).hooks);

  const files = ['system', '.gitconfig', '.config/git/config', 'shop/.git/config', 'shop/shared', 'for shop'];
  for (const [n, name] of [...files, 'shop/.git/worktrees/task/config.worktree', 'shop/nested'].entries()) {
    if (name === 'shop/nested') fs.appendFileSync(at('shop/shared'), '[include]\npath = nested\n');
    await hooks();
    await hooks();
    const before = listings;
    await hooks();
    expect(listings, name).toBe(before);
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.appendFileSync(at(name), `[hook "h${n}"]\ncommand = one\n`);
    expect(await hooks(), name).toMatchObject({ [`hook.h${n}.command`]: 'one' });
    fs.writeFileSync(at(name), fs.readFileSync(at(name), 'utf8').replace('= one', '= two'));
    expect(await hooks(), name).toMatchObject({ [`hook.h${n}.command`]: 'two' });
  }

  fs.writeFileSync(at('branch'), '[hook "branch"]\ncommand = on\n');
  fs.appendFileSync(at('.gitconfig'), '[includeIf "onbranch:other"]\npath = branch\n');
  for (const _ of [1, 2, 3]) expect(await hooks()).not.toHaveProperty(['hook.branch.command']);
  source.git('-C', cwd, 'switch', '-c', 'other');
  expect(await hooks()).toHaveProperty(['hook.branch.command']);
});
