const WORDS = (
  'add fix the a cart order price test build cache query index route login token retry button ' +
  'layout error parser config deploy schema refund stock image search module why when with größe 価格'
).split(' ');

/** A word that only one thread holds. */
export const RARE_WORD = 'quokkaneedle';

/** Seeded chance, so that every run measures the same bytes. */
export class Dice {
  private state = 0x9e3779b1;

  /** Above 0 and below 1. */
  next() {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  below(limit: number) {
    return Math.floor(this.next() * limit);
  }

  pick<T>(list: readonly T[]) {
    return list[this.below(list.length)] as T;
  }

  logNormal(mean: number, sigma: number) {
    const normal = Math.sqrt(-2 * Math.log(this.next())) * Math.cos(2 * Math.PI * this.next());
    return mean * Math.exp(sigma * normal - sigma ** 2 / 2);
  }

  hex(digits: number) {
    let text = '';
    while (text.length < digits) text += this.below(16).toString(16);
    return text;
  }

  /** A UUIDv7 of that time. */
  uuid(time: number) {
    const clock = time.toString(16).padStart(12, '0');
    return `${clock.slice(0, 8)}-${clock.slice(8)}-7${this.hex(3)}-8${this.hex(3)}-${this.hex(12)}`;
  }

  words(count: number) {
    return Array.from({ length: count }, () => this.pick(WORDS)).join(' ');
  }
}
