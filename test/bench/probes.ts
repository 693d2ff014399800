// Work that is timed in a process of its own, bundled as the extension is: cold code, and nothing else in memory.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { RolloutHome } from '../../src/rollouts/rolloutHome';
import { RARE_WORD } from './dice';
import { treeLayout } from './treeLayout';

export interface ProbeInput {
  home: string;
  /** How many threads the home has. */
  count?: number;
  cacheFile?: string;
  indexFolder?: string;
  ripgrep?: string;
  word?: string;
  threadId?: string;
  file?: string;
}

/** Milliseconds to the end of the work and to its first result. */
interface Times {
  ms: number;
  firstMs?: number;
  /** The same work done once more by that process. */
  againMs?: number;
  readMb?: number;
  hits?: number;
}

export interface Figures extends Times {
  longestBlockMs: number;
  addedMb: number;
}

export type ProbeName = keyof typeof probes;

const APPENDS = 200;
/** As many as the search box shows without scrolling. */
const PAGE = 10;

function open({ home, cacheFile, indexFolder, ripgrep }: ProbeInput) {
  const log = { info() {}, warn: (line: string) => assert.fail(line) };
  return new RolloutHome({ path: home, cacheFile: cacheFile ?? null, indexFolder, ripgrep: ripgrep ?? null, log });
}

/** By this process and the children that have ended, as Linux counts it. */
const megabytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync('/proc/self/io', 'utf8'))?.[1]) / 1e6;

/** `work` calls `first` whenever it has a result. */
async function timed(work: (first: () => void) => unknown): Promise<Times> {
  const start = performance.now();
  let firstMs: number | undefined;
  await work(() => {
    firstMs ??= performance.now() - start;
  });
  return { ms: performance.now() - start, firstMs };
}

const probes = {
  async list(input: ProbeInput) {
    const home = open(input);
    const times = await timed((first) => {
      home.onDidChange.on(first);
      return home.refresh();
    });
    assert.equal(home.threads.size, input.count);
    await home.dispose();
    return times;
  },

  /** Reads each file's first 128 KB, and parses its header and first prompt. */
  floor: (input: ProbeInput) =>
    timed(() => {
      const buffer = Buffer.allocUnsafe(128 * 1024);
      const names = fs.readdirSync(input.home, { recursive: true, encoding: 'utf8' });
      const headers = names
        .filter((name) => path.basename(name).startsWith('rollout-'))
        .map((name) => {
          const descriptor = fs.openSync(path.join(input.home, name), 'r');
          const head = buffer.subarray(0, fs.readSync(descriptor, buffer));
          fs.closeSync(descriptor);
          const mark = Math.max(head.indexOf('"UserMessage"'), head.indexOf('"user_message"'));
          const end = mark < 0 ? -1 : head.indexOf(10, mark);
          if (end > 0) JSON.parse(head.toString('utf8', head.lastIndexOf(10, mark) + 1, end));
          return JSON.parse(head.toString('utf8', 0, head.indexOf(10))).payload.id;
        });
      assert.equal(headers.length, input.count);
    }),

  /** `firstMs` is a first read, by cold code; `ms` is a second, by a reader that remembers nothing of the first. */
  async lastTurns(input: ProbeInput) {
    const read = async () => assert.equal((await open(input).openHistory(input.threadId ?? '')).turns.length, 20);
    const firstMs = (await timed(read)).ms;
    return { ...(await timed(read)), firstMs };
  },

  /** In a home that is listed and watched, as it is in the editor. */
  async search(input: ProbeInput) {
    const home = open(input);
    home.watch();
    await home.refresh();
    await home.refresh();
    const search = (word = input.word ?? '') =>
      timed(async (first) => {
        let hits = 0;
        for await (const _hit of home.search(word, { signal: new AbortController().signal })) {
          first();
          hits++;
        }
        assert.equal(hits, 1);
      });
    const before = megabytesRead();
    const times = await search();
    const readMb = megabytesRead() - before;
    return { ...times, readMb, againMs: input.indexFolder ? (await search(input.word?.slice(1))).ms : undefined };
  },

  /** `firstMs` is until a page of hits has been found. A rare word has been searched for before, as a user types one. */
  async phrase(input: ProbeInput) {
    const home = open(input);
    home.watch();
    await home.refresh();
    await home.refresh();
    const signal = new AbortController().signal;
    for await (const _hit of home.search(RARE_WORD, { signal }));
    let hits = 0;
    const times = await timed(async (first) => {
      for await (const _hit of home.search(input.word ?? '', { signal })) if (++hits === PAGE) first();
      first();
    });
    return { ...times, hits };
  },

  async index(input: ProbeInput, restart: () => void) {
    fs.rmSync(input.indexFolder ?? '', { recursive: true, force: true });
    const home = open(input);
    await home.refresh();
    restart();
    return timed(() => home.updateIndex());
  },

  async tree(input: ProbeInput, restart: () => void) {
    const layOut = treeLayout(input.count ?? 0);
    restart();
    return timed(layOut);
  },

  ripgrep: ({ ripgrep = '', word = '', home }: ProbeInput) =>
    timed(() => execFileSync(ripgrep, ['-liF', word, 'sessions', 'archived_sessions'], { cwd: home })),

  matches: ({ ripgrep = '', word = '', home }: ProbeInput) =>
    timed(() =>
      execFileSync(ripgrep, ['-iF', word, 'sessions', 'archived_sessions'], { cwd: home, maxBuffer: 2 ** 32 }),
    ),

  /** Processor time, as the wait for a change is mostly the watcher's fixed delay. */
  async append(input: ProbeInput) {
    const { threadId = '', file = '' } = input;
    const home = open(input);
    home.watch();
    await home.refresh();
    await home.refresh();
    const history = await home.openHistory(threadId);
    const { size } = fs.statSync(file);
    const costs: number[] = [];
    for (let index = 0; index < APPENDS; index++) {
      const item = { type: 'AgentMessage', id: `appended-${index}`, content: [{ type: 'Text', text: 'More.' }] };
      const payload = { type: 'item_completed', thread_id: threadId, turn_id: history.turns.at(-1)?.id, item };
      const before = process.cpuUsage();
      fs.appendFileSync(
        file,
        `${JSON.stringify({ timestamp: new Date().toISOString(), type: 'event_msg', payload })}\n`,
      );
      const changed = await new Promise<void>((resolve) => history.onDidChange.on(resolve)).then(() => history.turns);
      assert.equal(changed.at(-1)?.items.at(-1)?.id, item.id);
      const { user, system } = process.cpuUsage(before);
      costs.push((user + system) / 1000);
    }
    fs.truncateSync(file, size);
    return { ms: costs.sort((a, b) => a - b)[APPENDS / 2] ?? Number.NaN };
  },
};

async function main(name: ProbeName, input: ProbeInput) {
  let memoryBefore = process.memoryUsage.rss();
  let longestBlockMs = 0;
  let lastTick = performance.now();
  const tick = () => {
    longestBlockMs = Math.max(longestBlockMs, performance.now() - lastTick);
    lastTick = performance.now();
  };
  /** For a probe whose preparation is no part of the product's work. */
  const restart = () => {
    memoryBefore = process.memoryUsage.rss();
    lastTick = performance.now();
  };
  setInterval(tick, 5);
  const times = await probes[name](input, restart);
  tick();
  const addedMb = (process.resourceUsage().maxRSS * 1024 - memoryBefore) / 1e6;
  process.stdout.write(JSON.stringify({ ...times, longestBlockMs, addedMb } satisfies Figures), () => process.exit());
}

void main(process.argv[2] as ProbeName, JSON.parse(process.argv[3] ?? ''));
