// The command line as a process of its own, on the records and with the keeper of a scratch home's other windows.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { recordsFolder, storageFor } from '../../src/threads/storage/places';
import { editorEnvironment } from './editorEnvironment';
import { PROJECT_ROOT, type ScratchCodex } from './scratchCodex';

interface Options {
  input?: string | Buffer | null;
  cwd?: string;
  env?: Record<string, string>;
}

let bundled: Record<string, string> | undefined;

function bundle(contents: string) {
  const stdin = { contents, resolveDir: path.join(PROJECT_ROOT, 'src/cli') };
  const define = { BUNDLE_DIGEST: "'test'", VERSION: "'0.0.0'" };
  return buildSync({ stdin, define, bundle: true, minify: true, platform: 'node', write: false }).outputFiles[0].text;
}

/** `keeper` is the program that the other windows have, and `codex` is put on PATH. */
export function commandLine(scratch: ScratchCodex, keeper: string, codex: string) {
  const folder = path.join(scratch.root, 'shell');
  const program = path.join(folder, 'cli.js');
  bundled ??= {
    'cli.js': bundle("require('./start')"),
    'programs.js': bundle("exports.cli = () => require('./main')"),
    'mcp.js': bundle("module.exports = require('../mcp/stdio')"),
  };
  fs.mkdirSync(folder);
  for (const [name, text] of Object.entries(bundled))
    fs.writeFileSync(path.join(folder, name), name === 'cli.js' ? `#!${process.execPath}\n${text}` : text, {
      mode: 0o755,
    });
  fs.copyFileSync(keeper, path.join(folder, 'keeper.js'));
  const env = editorEnvironment(scratch, codex);
  fs.symlinkSync(program, path.join(scratch.root, 'bin/codex-threads'));
  const [records, storage] = [storageFor(recordsFolder(env), scratch.home), path.join(scratch.root, 'storage')];
  for (const each of [path.dirname(records), storage]) fs.mkdirSync(each, { recursive: true, mode: 0o700 });
  fs.symlinkSync(storage, records);

  /** What it has printed so far is in `seen`. With a null `input`, its stdin stays open. */
  function start(file: string, args: string[], { input = '', cwd = scratch.project, ...options }: Options = {}) {
    const child = spawn(file, args, { cwd, env: { ...env, ...options.env } });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text) => {
        seen[name] += text;
      });
    child.stdin.on('error', () => {});
    if (input !== null) child.stdin.end(input);
    const ended = once(child, 'close').then(([status]) => ({ status: status as number | null, ...seen }));
    return Object.assign(ended, { child, seen });
  }
  return {
    env,
    program,
    start,
    run: (args: string[], options?: Options) => start(program, args, options),
    /** The result of a call that must succeed. */
    async json(...args: string[]) {
      const { status, stdout, stderr } = await start(program, [...args, '--json']);
      if (status !== 0) throw new Error(`${args.join(' ')} ended with ${status}: ${stderr}`);
      return JSON.parse(stdout);
    },
  };
}
