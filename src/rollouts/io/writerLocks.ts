// Codex holds an advisory flock on a file for each thread that it has loaded. This code never opens those files.
import fs from 'node:fs/promises';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { isMissing } from './problems';

export const LOCKS_FOLDER = 'thread-writer-locks';

const WITHIN_ONE_PAGE = 3500;
const TABLE_READS = 5;

export interface Writer {
  pid: number | null;
  exec: boolean;
}

/** These options take a value and can come before Codex's subcommand. */
const VALUE_OPTIONS = {
  config: { type: 'string', short: 'c' },
  model: { type: 'string', short: 'm' },
  profile: { type: 'string', short: 'p' },
  sandbox: { type: 'string', short: 's' },
  cd: { type: 'string', short: 'C' },
  image: { type: 'string', short: 'i' },
  'ask-for-approval': { type: 'string', short: 'a' },
  'add-dir': { type: 'string' },
  'local-provider': { type: 'string' },
  enable: { type: 'string' },
  disable: { type: 'string' },
} as const;

export function lockFile(home: string, threadId: string): string {
  return path.join(home, LOCKS_FOLDER, `${threadId}.lock`);
}

export function lockedThread(fileName: string): string | null {
  return /^([^.].*)\.lock$/.exec(fileName)?.[1] ?? null;
}

/** Where the system does not say which process holds the lock, `isExecThread` guesses whether it is `codex exec`. */
export async function findWriter(
  home: string,
  threadId: string,
  isExecThread: () => Promise<boolean>,
): Promise<Writer | null> {
  const lock = await fs.stat(lockFile(home, threadId), { bigint: true }).catch((error) => {
    if (isMissing(error)) return null;
    throw error;
  });
  if (!lock) return null;
  const holder = await holderOf(lock.ino).catch(() => 'unknown');
  if (!holder) return null;
  const commandLine = holder !== 'unknown' && (await fs.readFile(`/proc/${holder}/cmdline`, 'utf8').catch(() => ''));
  if (!commandLine) return { pid: null, exec: await isExecThread() };
  return { pid: Number(holder), exec: isExec(commandLine.split('\0')) };
}

/**
 * The id of the process that holds a file's lock. Linux hands out its table a page at a time, and skips a line when an
 * earlier lock is let go between two pages. So a long table has to lack the lock several times over.
 */
async function holderOf(inode: bigint): Promise<string | undefined> {
  // We match only the inode, because on Btrfs and overlays this table names a different device than stat does.
  const line = new RegExp(`^\\d+: FLOCK +\\w+ +WRITE +(-?\\d+) +\\w+:\\w+:${inode} `, 'm');
  for (let reads = 1; ; reads++) {
    const table = await fs.readFile('/proc/locks', 'utf8');
    const holder = line.exec(table)?.[1];
    if (holder || table.length < WITHIN_ONE_PAGE || reads === TABLE_READS) return holder;
  }
}

function isExec([program = '', ...args]: string[]): boolean {
  const [subcommand] = parseArgs({ args, options: VALUE_OPTIONS, strict: false }).positionals;
  return (
    path.basename(program) === 'codex-exec' || subcommand === 'exec' || subcommand === 'e' || subcommand === 'review'
  );
}
