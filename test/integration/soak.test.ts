import { expect, test } from 'vitest';
import { soak } from '../soak/soak';

test('a short soak with kills and lost answers loses, doubles and misreports no message', {
  timeout: 400_000,
}, async () => {
  const { violations, delivered, done, landings } = await soak(45, 150);
  expect(violations).toEqual([]);
  expect(delivered).toBeGreaterThan(30);
  expect(landings).toBeGreaterThan(0);
  expect(Object.keys(done)).toEqual(
    expect.arrayContaining([
      'killCodex',
      'killKeeper',
      'killServer',
      'killWindow',
      'reload',
      'away',
      'loseAnswer',
      'shell',
      'stop',
    ]),
  );
});
