import fs from 'node:fs';
import net from 'node:net';

export type PortRange = [first: number, last: number];

/** The ports that the system hands out by itself. macOS and Windows begin later than Linux does by default. */
export function ephemeralPorts(): PortRange {
  try {
    const [first, last] = fs.readFileSync('/proc/sys/net/ipv4/ip_local_port_range', 'utf8').split(/\s+/).map(Number);
    if (first && last) return [first, last];
  } catch {
    // Only Linux has the file.
  }
  return [32_768, 65_535];
}

export const isAmong = (port: number, [first, last]: PortRange): boolean => first <= port && port <= last;

/** It tries only the loopback, as listening on every address can raise a firewall's question. */
export async function isFree(port: number): Promise<boolean> {
  for (const host of ['127.0.0.1', '::1']) {
    const code = await new Promise<string | undefined>((resolve) => {
      const server = net.createServer((socket) => socket.destroy());
      server.on('error', (error: NodeJS.ErrnoException) => resolve(error.code));
      server.listen({ port, host, exclusive: true }, () => server.close(() => resolve(undefined)));
    });
    // Any other error says that the machine lacks the address.
    if (code === 'EADDRINUSE' || code === 'EACCES') return false;
  }
  return true;
}
