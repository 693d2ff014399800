// npm run bench -- [group…] [--threads 1000,10000] [--megabytes 200,2000] [--files 100,50000] [--runs 7]
import os from 'node:os';
import { parseArgs } from 'node:util';
import { type Bench, startBench } from './bench';
import { board } from './board';
import { commandLine } from './commandLine';
import { compressedThreads } from './compressedThreads';
import { everyCommand } from './everyCommand';
import { forkFiles } from './forkFiles';
import { hugeThread, longLines } from './hugeThread';
import { idleKeeper } from './idleKeeper';
import { inEditor } from './inEditor';
import { keepFiles } from './keepFiles';
import { land } from './land';
import { manyThreads } from './manyThreads';
import { origins } from './origins';
import { review } from './review';
import { starting, waiting } from './starting';
import { steerLatency } from './steerLatency';
import { streaming } from './streaming';
import { taskBranch } from './taskBranch';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    threads: { type: 'string', default: '1000,10000' },
    megabytes: { type: 'string', default: '200,2000' },
    files: { type: 'string', default: '100,50000' },
    runs: { type: 'string', default: '7' },
  },
});
const numbers = (list: string) => list.split(',').map(Number);

/** Each group measures something and prints it with `bench.row`. */
const groups: Record<string, (bench: Bench) => Promise<void>> = {
  many: (bench) => manyThreads(bench, numbers(values.threads)),
  huge: (bench) => hugeThread(bench, numbers(values.megabytes)),
  lines: longLines,
  compressed: (bench) => compressedThreads(bench, Math.max(...numbers(values.threads))),
  forks: forkFiles,
  keep: keepFiles,
  branch: taskBranch,
  review,
  commands: (bench) => everyCommand(bench, numbers(values.files)),
  land,
  starting,
  waiting,
  origins,
  board,
  editor: inEditor,
  streaming,
  steer: steerLatency,
  shell: commandLine,
  keeper: idleKeeper,
  tree: async (bench) => {
    for (const count of [...numbers(values.threads), 50_000])
      bench.row(`Laying out the tree, ${count.toLocaleString('en')} threads`, bench.probe('tree', { home: '', count }));
  },
};

async function main() {
  const names = positionals.length > 0 ? positionals : Object.keys(groups);
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}\n`);
  const bench = await startBench(Number(values.runs));
  try {
    for (const name of names) {
      const group = groups[name];
      if (!group) throw new Error(`There is no group "${name}". Choose from: ${Object.keys(groups).join(', ')}.`);
      await group(bench);
    }
  } finally {
    await bench.close();
  }
  console.log(`\nLoad average over the last five minutes: ${os.loadavg()[1]?.toFixed(1)}`);
}

void main();
