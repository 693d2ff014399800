import fs from 'node:fs';
import { expect, test } from 'vitest';
import { breaches, LAYERS } from '../tools/layers';

const check = (sources: Record<string, string>) => breaches(new Map(Object.entries(sources)));

test.for([
  ['model/a', "import fs from 'node:fs';", 'node'],
  ['git/a', "import type { A } from '../codex/a';", 'codex/a'],
  ['threads/live/a', "export { a } from '../status/a';", 'threads/status/a'],
  ['threads/views/a', "import { a } from '../wiring';", 'threads/wiring'],
  ['commands/a', "import * as vscode from 'vscode';", 'vscode'],
  ['editor/a', "const a = await import('../threads/live/a');", 'threads/live/a'],
])('the linter refuses what %s may not import', ([module, text, used]) => {
  expect(check({ [module]: text })).toEqual([`src/${module} may not import ${used}.`]);
});

test('a page may import only those files of base/ that do not need Node', () => {
  const base = { 'base/disk': "import fs from 'node:fs';", 'base/plural': '' };
  const page = "import { a } from '../base/disk';\nimport { b } from '../base/plural';";
  expect(check({ ...base, 'webview/a': page })).toEqual(['src/webview/a may not import base/disk.']);
});

test('a new folder must be given a layer, and each name in the table exists', () => {
  expect(check({ 'other/a': '' })).toEqual(['src/other/a is in no layer.']);
  const names = [...Object.keys(LAYERS), ...Object.values(LAYERS).flat()];
  const isMissing = (name: string) => !fs.existsSync(`src/${name}`) && !fs.existsSync(`src/${name}.ts`);
  expect([...new Set(names.filter(isMissing))]).toEqual(['node', 'vscode']);
});
