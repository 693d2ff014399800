// A port can have passed to another program since a keeper recorded it. So before a window sends the token anywhere, it
// knocks at the keeper's door with a random challenge, which only a holder of the token can answer. The connection then
// stays open: it shows the keeper that the window is there, and carries one last line that says why the server ended.
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const ANSWER_MS = 10_000;
const MOST_CHARACTERS = 4000;
/** A challenge begins with this when it comes from a window of the keeper's own workspace. */
const OWN_WINDOW = '+';
/** The last line, when the keeper has ended the server on purpose. */
export const ON_PURPOSE = 'done';

const proofOf = (token: string, challenge: string): string =>
  createHmac('sha256', token).update(challenge).digest('hex');

/** The first line, and then the second. A line that never comes is empty. */
function twoLines(socket: net.Socket): [Promise<string>, Promise<string>] {
  let text = '';
  socket.setEncoding('utf8').on('error', () => {});
  socket.on('data', (chunk: string) => {
    text += chunk;
    if (text.length > MOST_CHARACTERS) socket.destroy();
  });
  const line = (index: number): Promise<string> =>
    new Promise((resolve) => {
      const whole = (): string | undefined => text.split('\n').slice(0, -1)[index];
      socket.on('data', () => whole() !== undefined && resolve(whole() ?? '')).on('close', () => resolve(''));
    });
  return [line(0), line(1)];
}

/** The keeper's side. */
export class Door {
  private readonly visitors = new Map<net.Socket, { isOwnWindow: boolean }>();
  private readonly server = net.createServer((socket) => void this.admit(socket));

  constructor(private readonly token: string) {}

  get hasWindow(): boolean {
    return [...this.visitors.values()].some(({ isOwnWindow }) => isOwnWindow);
  }

  /** Resolves to its port. */
  async open(): Promise<number> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as net.AddressInfo).port;
  }

  close(why: string): void {
    this.server.close();
    for (const socket of this.visitors.keys()) socket.end(`${why.replaceAll('\n', ' ').slice(0, 1000)}\n`);
    this.visitors.clear();
  }

  private async admit(socket: net.Socket): Promise<void> {
    const challenge = await twoLines(socket)[0];
    if (!challenge || socket.destroyed || !this.server.listening) return void socket.destroy();
    this.visitors.set(socket, { isOwnWindow: challenge.startsWith(OWN_WINDOW) });
    socket.on('close', () => this.visitors.delete(socket)).write(`${proofOf(this.token, challenge)}\n`);
  }
}

export interface Visit {
  /** Empty if the keeper has died. */
  lastLine: Promise<string>;
  isOpen(): boolean;
  leave(): void;
}

/** Null if the keeper is certainly not at that port. Throws if whoever is there stays silent. */
export async function knock(port: number, token: string, isOwnWindow: boolean): Promise<Visit | null> {
  const challenge = (isOwnWindow ? OWN_WINDOW : '') + randomBytes(32).toString('hex');
  const socket = net.connect(port, '127.0.0.1');
  const [answer, lastLine] = twoLines(socket);
  socket.write(`${challenge}\n`);
  const proof = await Promise.race([answer, sleep(ANSWER_MS, null, { ref: false })]);
  if (proof === proofOf(token, challenge))
    return { lastLine, isOpen: () => !socket.destroyed, leave: () => void socket.destroy() };
  socket.destroy();
  if (proof === null) throw new Error('The keeper does not answer.');
  return null;
}
