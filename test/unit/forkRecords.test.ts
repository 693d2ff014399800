import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { TURN_FILES, WORKTREE_FORK } from '../../src/threads/storage/formats';

const RELEASED = path.join(import.meta.dirname, '../fixtures/storage/v1');

test.for([
  ['turn-files', TURN_FILES],
  ['worktree-forks', WORKTREE_FORK],
] as const)('what version 1 stored in %s opens whole', ([folder, { schema }]) => {
  const [name] = fs.readdirSync(path.join(RELEASED, folder));
  const { value } = JSON.parse(fs.readFileSync(path.join(RELEASED, folder, name), 'utf8'));
  expect(schema.parse(value)).toEqual(value);
});
