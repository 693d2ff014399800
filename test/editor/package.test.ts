import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { packagedExtension } from '../tools/packaging';

test('the package is under 3.5 MB unpacked, has its icon and notices, and holds no test, demo or source', () => {
  packagedExtension();
  const listing = execFileSync(process.execPath, ['node_modules/@vscode/vsce/vsce', 'ls', '--no-dependencies'], {
    encoding: 'utf8',
  });
  const files = listing.trim().split(/\r?\n/);
  expect(files).toEqual(
    expect.arrayContaining([
      'dist/cli.js',
      'dist/extension.js',
      'dist/keeper.js',
      'dist/programs.js',
      'dist/THIRD_PARTY_NOTICES.txt',
      'media/icon.png',
    ]),
  );
  expect(files.filter((file) => !/^(dist\/|media\/|package\.json$|(README|CHANGELOG)\.md$)/.test(file))).toEqual([]);
  expect(files.reduce((sum, file) => sum + fs.statSync(file).size, 0)).toBeLessThan(3_500_000);
});
