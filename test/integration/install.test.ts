import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { recordsFolder } from '../../src/threads/threads';
import { editorEnvironment } from '../support/editorEnvironment';
import { killKeepers } from '../support/keepers';
import { newRepository } from '../support/repository';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { test } from '../support/world';

test('npm installs a working command from a Git URL, and from the package of that, with no dependencies', {
  timeout: 400_000,
}, async ({ world: { scratch } }) => {
  const copy = newRepository(path.join(scratch.root, 'clone'));
  const needed = ['src', 'test/tools/prepare.mjs', 'esbuild.mjs', 'package.json', 'package-lock.json', 'tsconfig.json'];
  for (const name of [...needed, '.npmrc', '.npmignore', '.gitignore'])
    fs.cpSync(path.join(PROJECT_ROOT, name), path.join(copy.root, name), { recursive: true });
  copy.commit();
  // `npm test` passes its own project and settings on in these.
  const outside = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name)),
  );
  const npm = (...args: string[]) =>
    execa('npm', [...args, '--prefer-offline'], { cwd: scratch.root, env: outside, extendEnv: false });
  const [fromGit, fromPackage] = [path.join(scratch.root, 'git'), path.join(scratch.root, 'packed')];
  await npm('install', '-g', '--prefix', fromGit, `git+file://${copy.root}`);
  const installed = path.join(fromGit, 'lib/node_modules/codex-threads');
  expect(fs.readdirSync(installed)).toEqual(['dist', 'package.json']);
  await execa('tar', ['-czf', 'packed.tgz', '-C', path.dirname(installed), 'codex-threads'], { cwd: scratch.root });
  await npm('install', '-g', '--prefix', fromPackage, './packed.tgz');

  const options = { cwd: scratch.project, env: editorEnvironment(scratch), extendEnv: false };
  const id = (await execa(path.join(fromGit, 'bin/codex-threads'), ['new', 'hello'], options)).stdout;
  try {
    expect((await execa(path.join(fromPackage, 'bin/codex-threads'), ['wait', id], options)).stdout).toBe(
      'Reply to hello',
    );
  } finally {
    await killKeepers(recordsFolder(options.env));
  }
});
