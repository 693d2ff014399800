import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod/mini';
import { saveDigests } from '../../src/rollouts/listing/digestCache';
import { fileName, RecordStore } from '../../src/threads/storage/recordStore';
import { PROJECT_ROOT, scratchFolder } from '../support/scratchCodex';

/** The next renames fail, as they do on Windows while another process has the file open. */
const busy = await vi.hoisted(async () => {
  const { default: fs } = await import('node:fs');
  const { rename } = fs;
  const state = { renames: 0 };
  fs.rename = ((from, to, done) => {
    if (state.renames === 0) return rename(from, to, done);
    state.renames--;
    done(Object.assign(new Error('EPERM: operation not permitted, rename'), { code: 'EPERM' }));
  }) as typeof rename;
  return state;
});

const NOTE = { noun: 'note', folder: 'notes' };

function storage() {
  busy.renames = 0;
  const root = scratchFolder('replace');
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return {
    root,
    notes: new RecordStore(root, { ...NOTE, schema: z.string() }, expect.fail),
    folder: path.join(root, NOTE.folder),
  };
}

test('a record and the list’s cache are saved, for the user alone, although their files are busy for a moment', async () => {
  const { root, notes, folder } = storage();
  await notes.update('a', () => 'old');
  busy.renames = 3;
  await notes.update('a', () => 'new');
  expect([notes.get('a'), busy.renames]).toEqual(['new', 0]);

  const cache = path.join(root, 'cache');
  busy.renames = 3;
  await saveDigests(cache, '/home', [{ cwd: '/home' }]);
  expect([fs.readFileSync(cache, 'utf8'), busy.renames]).toEqual([expect.stringContaining('/home'), 0]);
  for (const file of [cache, path.join(folder, fileName('a'))]) expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});

test('a record that does not fit on the disk is refused, and the old one stays whole', async () => {
  const { root, notes, folder } = storage();
  await notes.update('a', () => 'old');
  const contents = `
    const { RecordStore } = require('./src/threads/storage/recordStore.ts');
    process.on('SIGXFSZ', () => {});
    new RecordStore(process.argv[2], { ...${JSON.stringify(NOTE)}, schema: require('zod/mini').string() }, console.log)
      .update('a', () => 'x'.repeat(4_000_000))
      .then(() => console.log('saved'), (error) => console.log(error.code));`;
  const outfile = path.join(root, 'save.cjs');
  buildSync({ stdin: { contents, resolveDir: PROJECT_ROOT }, bundle: true, platform: 'node', outfile });
  // A limit on file size cuts a write short, as a full disk does.
  const limited = ['-c', 'ulimit -f 2000; exec "$@"', 'sh', process.execPath, outfile, root];
  expect(spawnSync('sh', limited, { encoding: 'utf8' }).stdout).toBe('EFBIG\n');
  expect([notes.get('a'), fs.readdirSync(folder)]).toEqual(['old', [fileName('a')]]);
});
