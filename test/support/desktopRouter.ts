// A stand-in for the desktop app's router, which cannot be run here.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';

export function frame(message: object) {
  const body = Buffer.from(JSON.stringify(message));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(body.length);
  return Buffer.concat([length, body]);
}

export const success = ({ requestId, method }, result: object) =>
  frame({ type: 'response', requestId, method, resultType: 'success', handledByClientId: 'owner', result });
export const failure = ({ requestId }, error: string) =>
  frame({ type: 'response', requestId, resultType: 'error', error });

export type Handler = (request, socket: net.Socket) => unknown;

export async function startDesktopRouter(home: string) {
  const folder = path.join(home, 'ipc');
  fs.mkdirSync(folder, { mode: 0o700 });
  const received = [];
  const handlers: Record<string, Handler> = {
    initialize: (request, socket) => socket.write(success(request, { clientId: 'us' })),
    'thread-owner-discovery': (request, socket) => socket.write(success(request, {})),
  };
  const sockets = new Set<net.Socket>();
  const server = net.createServer((socket) => {
    sockets.add(socket);
    let buffer = Buffer.alloc(0);
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      buffer = Buffer.concat([buffer, chunk]);
      while (buffer.length >= 4 && buffer.length >= 4 + buffer.readUInt32LE()) {
        const end = 4 + buffer.readUInt32LE();
        const message = JSON.parse(buffer.toString('utf8', 4, end));
        buffer = buffer.subarray(end);
        received.push(message);
        handlers[message.method]?.(message, socket);
      }
    });
  });
  await once(server.listen(path.join(folder, 'ipc.sock')), 'listening');
  return {
    folder,
    received,
    /** The requests that act on a thread. */
    actions: () => received.filter(({ method }) => method?.startsWith('thread-follower')),
    on(method: string, handler: Handler) {
      handlers[method] = handler;
    },
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
