// dist/cli.js
import { runBundle } from './bundle';

async function run(args: string[]): Promise<number> {
  const [name, ...rest] = args;
  if (name !== 'send' && name !== 'steer' && name !== 'queue') return runBundle(name === 'list' ? name : 'other', args);
  const outcome = await (await import('./shortCut')).shortCut(name, rest);
  return typeof outcome === 'number' ? outcome : runBundle('message', [name, ...outcome]);
}

void run(process.argv.slice(2)).then((status) => process.exit(status));
