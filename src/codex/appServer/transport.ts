import { once } from 'node:events';
import { readdir, realpath, stat } from 'node:fs/promises';
import type { Socket } from 'node:net';
import path from 'node:path';
import type WebSocket from 'ws';
import { Signal } from '../../base/signal';
import { MAX_LINE_BYTES } from '../process';
import type { CodexRunner } from '../runner';

/** Carries JSON-RPC messages to one app-server. */
export interface Transport {
  /** A `private` server ends with its window, and a `kept` one belongs to a keeper. We never stop the `daemon`. */
  readonly kind: 'private' | 'kept' | 'daemon';
  /** This process started the server, and so looks after its threads. Closing the connection then ends the server. */
  readonly isChild: boolean;
  readonly onMessage: Signal<string>;
  /** Resolves when the connection has closed, with the reason. */
  readonly closed: Promise<string>;
  send(message: string): void;
  close(): Promise<void>;
}

/** Codex frees a thread's lock this long after its last subscriber leaves. The default is 60, and 0 loses turns. */
export const UNLOAD_DELAY_SECONDS = 3;
export const SERVER_ARGS = ['app-server', '-c', `thread_unload_delay_secs=${UNLOAD_DELAY_SECONDS}`];
const HANDSHAKE_MS = 3000;
/** For a proxy or a server that has only just started. */
const SLOW_HANDSHAKE_MS = 15_000;
const PROXY_RETRY_MS = 60_000;
/** The proxy of Codex 0.177 outlives its daemon, and says nothing, until it next has something to write. */
const PROXY_PING_MS = 2000;
/** Now and then it outlives that too. */
const MOST_UNANSWERED_PINGS = 8;
const SOCKET = 'app-server-control.sock';

export const daemonFolder = (home: string): string => path.join(home, 'app-server-control');

export async function startPrivate(
  runner: CodexRunner,
  cwd?: string,
  args: string[] = [],
): Promise<Transport & { kill(): Promise<void> }> {
  const child = await runner.start([...SERVER_ARGS, ...args], cwd);
  return {
    kind: 'private',
    isChild: true,
    onMessage: child.onLine,
    closed: child.exited.then((exit) => exit.description),
    send: (message) => child.write(`${message}\n`),
    close: () => child.end(),
    kill: () => child.kill(),
  };
}

/** Connects to a keeper's server. The caller must know that the port is that server's, as it is sent the token. */
export async function connectToKeeper(port: number, token: string): Promise<Transport> {
  const socket = await open(`ws://127.0.0.1:${port}`, SLOW_HANDSHAKE_MS, {
    headers: { authorization: `Bearer ${token}` },
  });
  return overSocket(socket, 'kept', "The connection to Codex's server closed.");
}

/** Connects to Codex's daemon. A killed daemon leaves its socket file, so only trying tells whether one runs. */
export class DaemonConnector {
  private readonly folder: string;
  private failure = { folderChangedAt: 0, retryAt: 0 };

  constructor(
    private readonly runner: CodexRunner,
    home: string,
  ) {
    this.folder = daemonFolder(home);
  }

  /** Resolves to null when no daemon answers. */
  async connect(): Promise<Transport | null> {
    const socket = await (this.runner.onWindows ? this.throughProxy() : this.directly()).catch(() => null);
    return socket && overSocket(socket, 'daemon', "The connection to Codex's daemon closed.");
  }

  private async directly(): Promise<WebSocket> {
    // VS Code's extension host ignores a `createConnection` option, unless the URL has a socket's path.
    return open(`ws+unix://${await realpath(path.join(this.folder, SOCKET))}:/`, HANDSHAKE_MS);
  }

  /** Node cannot open a Unix socket on Windows, nor `stat` one. Each try starts a process, so tries are kept few. */
  private async throughProxy(): Promise<WebSocket | null> {
    const folderChangedAt = (await stat(this.folder)).mtimeMs;
    if (!(await readdir(this.folder)).includes(SOCKET)) return null;
    if (folderChangedAt === this.failure.folderChangedAt && Date.now() < this.failure.retryAt) return null;
    const relay = await this.runner.pipe(['app-server', 'proxy']);
    try {
      const socket = await open('ws+unix:///proxy:/', SLOW_HANDSHAKE_MS, { createConnection: () => relay as Socket });
      let unanswered = 0;
      socket.on('pong', () => {
        unanswered = 0;
      });
      const ping = (): void => (++unanswered > MOST_UNANSWERED_PINGS ? socket.terminate() : socket.ping());
      const pinging = setInterval(ping, PROXY_PING_MS).unref();
      return socket.once('close', () => clearInterval(pinging));
    } catch {
      relay.destroy();
      this.failure = { folderChangedAt, retryAt: Date.now() + PROXY_RETRY_MS };
      return null;
    }
  }
}

async function open(url: string, deadlineMs: number, options: WebSocket.ClientOptions = {}): Promise<WebSocket> {
  // It brings Node's HTTPS with it, which a command that reaches no server should not wait for.
  const { default: Client } = await import('ws');
  const socket = new Client(url, {
    perMessageDeflate: false,
    maxPayload: MAX_LINE_BYTES,
    ...options,
  });
  socket.on('error', () => socket.terminate());
  const timer = setTimeout(() => socket.terminate(), deadlineMs);
  await once(socket, 'open').finally(() => clearTimeout(timer));
  return socket;
}

function overSocket(socket: WebSocket, kind: Transport['kind'], cause: string): Transport {
  const onMessage = new Signal<string>();
  socket.on('message', (data) => onMessage.fire(data.toString()));
  const closed = new Promise<string>((resolve) => {
    socket.on('close', () => resolve(cause));
  });
  return {
    kind,
    isChild: false,
    onMessage,
    closed,
    send: (message) => socket.send(message),
    close: async () => {
      socket.terminate();
      await closed;
    },
  };
}
