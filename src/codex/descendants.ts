import { execa } from 'execa';
import { type Log, messageOf } from '../base/log';
import { Throttle } from '../base/throttle';
import { signalProcess } from './process';

const NOTICE_MS = 300;

export interface Running {
  pid: number;
  parent: number;
  group: number;
  /** Its id and when it started, which no later process with that id shares. */
  identity: string;
  name: string;
}

/** Remembers what a process has started, because nothing ties those to it once it has been killed. Not on Windows. */
export class Descendants {
  private known: Promise<Running[]> = Promise.resolve([]);
  private readonly looking = new Throttle(NOTICE_MS, () => this.look());

  constructor(
    private readonly pid: number | undefined,
    private readonly log: Log,
  ) {}

  notice(): void {
    if (process.platform !== 'win32') this.looking.request();
  }

  /** Kills those that still run, with whatever they have started since. */
  async end(): Promise<void> {
    this.looking.dispose();
    const known = await this.known;
    if (known.length === 0) return;
    for (const { pid } of family(await listProcesses(this.log), known)) signalProcess(pid, 'SIGKILL');
  }

  private look(): void {
    this.known = Promise.all([this.known, listProcesses(this.log)]).then(([known, all]) => {
      const now = family(all, [...known, ...all.filter(({ parent }) => parent === this.pid)]);
      if (now.length !== known.length)
        this.log.info(`Codex has ${now.length} processes: ${now.map(({ name }) => name).join(', ')}`);
      return now;
    });
  }
}

/** The living processes, or none on Windows and where they cannot be listed. */
export async function listProcesses(log: Log): Promise<Running[]> {
  if (process.platform === 'win32') return [];
  try {
    const columns = ['stat', 'ppid', 'pgid', 'pid', 'lstart', 'ucomm'].flatMap((name) => ['-o', `${name}=`]);
    // Every window must spell a process's time alike.
    const { stdout } = await execa('ps', ['-A', ...columns], { lines: true, env: { LC_ALL: 'C', TZ: 'UTC' } });
    return stdout.flatMap((line) => {
      const [state, parent, group, ...own] = line.trim().split(/\s+/);
      const [identity, name] = [own.slice(0, 6).join(' '), own.slice(6).join(' ')];
      const ids = { parent: Number(parent), group: Number(group), pid: Number(own[0]) };
      return state?.startsWith('Z') ? [] : { ...ids, identity, name };
    });
  } catch (error) {
    log.warn(`The running processes could not be listed: ${messageOf(error)}`);
    return [];
  }
}

/** Those of `roots` that are among `all`, and their descendants. */
export function family(all: Running[], roots: Pick<Running, 'identity'>[]): Running[] {
  const identities = new Set(roots.map(({ identity }) => identity));
  const found = new Set(all.filter(({ identity }) => identities.has(identity)));
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other);
  return [...found];
}
