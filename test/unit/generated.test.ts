// `npm run generate` runs this with `--update`, which writes the files in place of comparing them.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { GENERATED } from '../tools/generate';

test.for(Object.entries(GENERATED))('%s says what the table of commands says', async ([file, generate]) => {
  const text = generate(fs.readFileSync(file, 'utf8'));
  await expect(text).toMatchFileSnapshot(path.resolve(file), 'Run `npm run generate`.');
});
