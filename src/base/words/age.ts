const UNITS: [suffix: string, minutes: number][] = [
  ['y', 525_600],
  ['mo', 43_200],
  ['w', 10_080],
  ['d', 1440],
  ['h', 60],
  ['m', 1],
];

/** Formats the time that has passed, as in "now", "4m", "2h" or "3d". */
export function age(time: number, now: number): string {
  const minutes = (now - time) / 60_000;
  const unit = UNITS.find(([, size]) => minutes >= size);
  return unit ? `${Math.floor(minutes / unit[1])}${unit[0]}` : 'now';
}
