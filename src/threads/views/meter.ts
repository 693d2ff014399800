import { isDeepStrictEqual } from 'node:util';
import { Signal } from '../../base/signal';

const EVERY_MS = 1000;

/** A figure that a screen shows but never waits for. Asking for it has it measured again, at most once a second. */
export class Meter<T> {
  readonly onDidChange = new Signal();
  private value: T | null = null;
  private state: 'idle' | 'measuring' | 'askedAgain' | 'disposed' = 'idle';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly measure: () => Promise<T>,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Null until it has first been measured. */
  read(): T | null {
    if (this.state === 'measuring') this.state = 'askedAgain';
    else if (this.state === 'idle') {
      this.state = 'measuring';
      // The screen's own message goes first.
      this.timer = setTimeout(() => this.run(), 0);
    }
    return this.value;
  }

  dispose(): void {
    this.state = 'disposed';
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    const value = (await this.measure().catch(this.onError)) ?? this.value;
    if (this.state === 'disposed') return;
    this.timer = setTimeout(() => {
      const isWanted = this.state === 'askedAgain';
      this.state = 'idle';
      if (isWanted) this.read();
    }, EVERY_MS).unref();
    if (isDeepStrictEqual(value, this.value)) return;
    this.value = value;
    this.onDidChange.fire();
  }
}
