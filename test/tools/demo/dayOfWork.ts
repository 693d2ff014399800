// A morning's finished work for the board, done by the extension's own code with the real Codex.
import { setTimeout as sleep } from 'node:timers/promises';
import { openThreads, recordsFolder, storageFor } from '../../../src/threads/threads';
import type { Demo } from './demo';
import { FAN_OUT } from './script';
import { TASKS } from './taskScript';

const PATIENCE_MS = 120_000;
const ANSWERS = {
  'Would that change any total?': 'No. Every price in the tests is a whole number of dollars.',
  'Use BigInt for the cents': 'That works, but `JSON.stringify` cannot write a BigInt.',
  'Then write our own serializer': 'That is a lot of code for a cart.',
  'Keep plain numbers, and round only once': 'Then `total` is the only place that rounds.',
};

export async function addDayOfWork({ model, scratch, env, folder: cwd, threads: samples }: Demo, codex: string) {
  for (const [prompt, answer] of Object.entries(ANSWERS)) model.steps(prompt, (reply) => reply.say(answer));
  const { actions, files, messages, tasks, transcripts, wake, dispose } = openThreads({
    home: scratch.home,
    storage: storageFor(recordsFolder(env), scratch.home),
    env: { ...process.env, ...env },
    ripgrep: null,
    clientVersion: '0.0.0',
    executable: () => codex,
    workspace: '',
    keeperProgram: () => null,
    trusted: () => true,
    startsDaemon: () => false,
    usesDesktopSocket: () => false,
    worktreeSetup: () => 'always',
    warn: console.warn,
    log: { info() {}, warn() {} },
  });
  async function until(what: string, holds: () => Promise<unknown>) {
    for (const end = Date.now() + PATIENCE_MS; !(await holds()); await sleep(100))
      if (Date.now() > end) throw new Error(`The demo's sample work did not finish: ${what}.`);
  }
  const checked = ({ threadId }: { threadId: string }) =>
    until('a check', async () => tasks.jobs.of('check', threadId)?.stage.type === 'exited').then(() => threadId);
  async function say(threadId: string, ...prompts: string[]) {
    for (const text of prompts) {
      await messages.submit('send', { threadId, text });
      await until(text, async () => {
        const { status, messages: waiting } = await messages.status(threadId);
        return status === 'idle' && waiting.length === 0;
      });
    }
  }

  try {
    wake();
    const [first, wrong, worse, better] = Object.keys(ANSWERS);
    await say(samples.cents, first, wrong, worse);
    const turns = await transcripts.read(samples.cents);
    await actions.rewind({ threadId: samples.cents, turnId: turns.at(-2)?.id ?? '', files: false }, []);
    await messages.drafts.set(samples.cents, '');
    await say(samples.cents, better);
    const started = [
      await actions.fork({ threadId: samples.cents, worktree: true, text: TASKS.rounding }),
      await actions.startTask({ cwd, text: FAN_OUT.threshold }),
      await actions.startTask({ cwd, text: FAN_OUT.members }),
    ];
    const [rounding] = await Promise.all(started.map(checked));
    await files.commit(rounding, TASKS.rounding);
  } finally {
    await dispose();
  }
}
