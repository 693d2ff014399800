// `npm run soak -- [--seed N] [--operations N] [--land-every N]`, or `npm run soak -- --limits N`
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { limits } from '../soak/limits';
import { soak } from '../soak/soak';

export async function main(args: string[]) {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    args,
    options: {
      seed: text,
      limits: text,
      operations: { ...text, default: '1000' },
      'land-every': { ...text, default: '20' },
    },
  });
  const seed = Number(values.seed ?? Date.now() % 1_000_000);
  console.log(values.limits ? `${values.limits} usage limits` : `Seed ${seed}, ${values.operations} operations`);
  const running = values.limits
    ? limits(Number(values.limits))
    : soak(seed, Number(values.operations), Number(values['land-every']));
  const { violations, trace, ...summary } = await running;
  console.log(summary);
  if (violations.length === 0) return console.log('No violation.');
  const file = `.scratch/soak-${seed}.log`;
  fs.mkdirSync('.scratch', { recursive: true });
  fs.writeFileSync(file, trace.join('\n'));
  throw new Error(`${violations.join('\n')}\nThe trace is in ${file}`);
}
