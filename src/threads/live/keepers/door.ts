// A port can have passed to another program since a keeper recorded it. So before a window sends the token anywhere, it
// knocks at the keeper's door with a random challenge, which only a holder of the token can answer. The connection then
// stays open: it shows the keeper that the window is there, and carries one last line that says why the server ended.
// A shell can instead come with an errand: one more line, with the token and a request, which gets one line in answer.
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const ANSWER_MS = 10_000;
/** An errand only saves time, so its caller soon goes the ordinary way instead. */
const ERRAND_MS = 2000;
const MOST_CHARACTERS = 64_000;
/** A challenge begins with this when it comes from a window of the keeper's own workspace. */
const OWN_WINDOW = '+';
/** And with this when an errand follows. The proof then has it too, as a keeper that takes none would never answer. */
const ERRAND = '?';
/** The last line, when the keeper has ended the server on purpose. */
export const ON_PURPOSE = 'done';

const proofOf = (token: string, challenge: string): string =>
  (challenge.startsWith(ERRAND) ? ERRAND : '') + createHmac('sha256', token).update(challenge).digest('hex');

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
  private readonly secret = randomBytes(32).toString('hex');
  private readonly server = net.createServer({ noDelay: true }, (socket) => void this.admit(socket));

  constructor(
    private readonly token: string,
    private readonly runErrand: (request: string) => Promise<string>,
  ) {}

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
    const [first, second] = twoLines(socket);
    const challenge = await first;
    if (!challenge || socket.destroyed || !this.server.listening) return void socket.destroy();
    this.visitors.set(socket, { isOwnWindow: challenge.startsWith(OWN_WINDOW) });
    socket.on('close', () => this.visitors.delete(socket)).write(`${proofOf(this.token, challenge)}\n`);
    if (!challenge.startsWith(ERRAND)) return;
    const line = await second;
    // The proofs are compared, as the time that comparing the tokens takes would tell how much of a guess was right.
    const isEntitled = proofOf(line.slice(0, this.token.length), this.secret) === proofOf(this.token, this.secret);
    socket.end(`${isEntitled ? await this.runErrand(line.slice(this.token.length)) : ''}\n`);
  }
}

export interface Visit {
  /** Empty if the keeper has died. */
  lastLine: Promise<string>;
  isOpen(): boolean;
  leave(): void;
}

/** The socket, and the line that follows the proof. It is null if the proof is wrong, and `silent` if none comes. */
async function challengeAt(
  port: number,
  token: string,
  mark: string,
  patienceMs: number,
): Promise<{ socket: net.Socket; lastLine: Promise<string> } | 'silent' | null> {
  const challenge = mark + randomBytes(32).toString('hex');
  const socket = net.connect(port, '127.0.0.1');
  const [answer, lastLine] = twoLines(socket);
  socket.write(`${challenge}\n`);
  const proof = await Promise.race([answer, sleep(patienceMs, null, { ref: false })]);
  if (proof === proofOf(token, challenge)) return { socket, lastLine };
  socket.destroy();
  return proof === null ? 'silent' : null;
}

/** Null if the keeper is certainly not at that port. Throws if whoever is there stays silent. */
export async function knock(port: number, token: string, isOwnWindow: boolean): Promise<Visit | null> {
  const found = await challengeAt(port, token, isOwnWindow ? OWN_WINDOW : '', ANSWER_MS);
  if (found === 'silent') throw new Error('The keeper does not answer.');
  if (!found) return null;
  const { socket, lastLine } = found;
  return { lastLine, isOpen: () => !socket.destroyed, leave: () => void socket.destroy() };
}

/** The keeper's answer to a request of one line, or an empty text if it gives none in time. */
export async function sendErrand(port: number, token: string, request: string): Promise<string> {
  const found = request.length < MOST_CHARACTERS / 2 && (await challengeAt(port, token, ERRAND, ERRAND_MS));
  if (!found || found === 'silent') return '';
  found.socket.write(`${token}${request}\n`);
  return Promise.race([found.lastLine, sleep(ERRAND_MS, '', { ref: false })]).finally(() => found.socket.destroy());
}
