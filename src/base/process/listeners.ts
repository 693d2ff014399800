// The TCP sockets that listen on this machine, found without connecting to any.
import fs from 'node:fs/promises';
import { execa } from 'execa';

const LISTENING = '0A';

export interface Listener {
  port: number;
  /** The socket's inode on Linux, and elsewhere the id of its process. */
  holder: string;
}

/** None on Windows. */
export async function listListeners(): Promise<Listener[]> {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux')
    return fromLsof((await execa('lsof', ['-nP', '-iTCP', '-sTCP:LISTEN', '-Fpn'], { reject: false })).stdout ?? '');
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => fs.readFile(`/proc/net/${name}`, 'latin1').catch(() => '')),
  );
  return tables
    .join('\n')
    .split('\n')
    .flatMap((line) => {
      const { 1: local = '', 3: state, 9: holder = '' } = line.trim().split(/\s+/);
      return state === LISTENING ? { port: Number.parseInt(local.slice(-4), 16), holder } : [];
    });
}

export function fromLsof(output: string): Listener[] {
  let holder = '';
  return output.split('\n').flatMap((line) => {
    if (line.startsWith('p')) holder = line.slice(1);
    const port = /^n.*:(\d+)$/.exec(line)?.[1];
    return port ? { port: Number(port), holder } : [];
  });
}

/** The ports of those listeners that this process holds. */
export async function portsHeldBy(pid: number, listeners: Listener[]): Promise<number[]> {
  const folder = `/proc/${pid}/fd`;
  const names = process.platform === 'linux' ? await fs.readdir(folder).catch(() => []) : null;
  const links = names && (await Promise.all(names.map((name) => fs.readlink(`${folder}/${name}`).catch(() => ''))));
  const isHeld = ({ holder }: Listener): boolean =>
    links ? links.includes(`socket:[${holder}]`) : holder === String(pid);
  return listeners.filter(isHeld).map(({ port }) => port);
}
