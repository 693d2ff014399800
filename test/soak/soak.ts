// Random operations on several threads of the real Codex, from three windows, our command line and Codex's, with kills, lost answers,
// reloads and stretches with no window. The oracle is the scripted model's log. A seed fixes the operations, but not how
// they race.

import { execFile } from 'node:child_process';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import fc from 'fast-check';
import type { Message } from '../../src/model/messages/message';
import { HALF_RECORDED } from '../../src/model/messages/settle';
import { commandLine } from '../support/commandLine';
import { endKeepers, installKeeper, keeperLogs } from '../support/keepers';
import { CODEX, QUICK_START, scratchCodex } from '../support/scratchCodex';
import { startScriptedModel } from '../support/scriptedModel';
import { soakLandings } from './landings';
import { killKept, processesOf, storageOf } from './processes';
import { soakWaiting } from './waiting';
import { bundleWindow, windowProcess } from './windowProcess';

const THREADS = 4;
const AT_ONCE = 4;
/** The first is the command line's too. The last has no keeper, and so has a server whose answers can be lost. */
const workspacesIn = (project: string) => [project, 'blog', ''];
const WEIGHTS = {
  send: 16,
  steer: 16,
  queue: 20,
  look: 6,
  stop: 5,
  pause: 2,
  resume: 9,
  retry: 1,
  continue: 3,
  edit: 3,
  move: 3,
  cancel: 2,
  promote: 3,
  resubmit: 4,
  cliQueue: 1,
  limit: 1,
  loseAnswer: 3,
  killCodex: 1,
  killKeeper: 1,
  killServer: 1,
  killWindow: 1.5,
  reload: 1.5,
  away: 1,
};
const WRITES = ['turn/start', 'turn/steer', 'thread/queue/add', 'thread/queue/delete', 'thread/queue/update'];
const FAULTS = [{ answer: 'lose' }, { answer: 'die' }, { request: 'lose' }] as const;
/** What a window says of a kill, also of one that comes as the keeper starts. */
const DEATH = /The next action starts Codex again|The keeper could not be started/;
const ALONE = ['killWindow', 'reload', 'away'];
/** One such message in seven is sent from the shell. */
const INTENTS = ['send', 'steer', 'queue'];
const NOT_REACHED = ['notSent', 'queued', 'held'];

const Operation = fc
  .record({
    name: fc.oneof(
      ...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight: weight * 2 })),
    ),
    thread: fc.nat(THREADS - 1),
    /** One in five comes from the window that did not start the thread. */
    foreign: fc.nat(4).map((n) => n === 0),
    pick: fc.nat(9999),
    pause: fc.nat(120),
  })
  .map((each) => (INTENTS.includes(each.name) && each.pick % 7 === 0 ? { ...each, name: 'shell' } : each));

/** A message keeps its first word through every edit. */
const nameOf = (text: string) => text.split(' ')[0];
/** Every Continue has the same words, so they cannot be told apart. */
const isOurs = (text: string) => !text.startsWith('Your');

/** A task lands beside every `landEvery` operations, and one is handed over a little less often. */
export async function soak(seed: number, count: number, landEvery = 20) {
  const model = await startScriptedModel();
  const scratch = scratchCodex(model.url, '', QUICK_START);
  const violations: string[] = [];
  const trace: string[] = [];
  const note = (line: string) => trace.push(`${new Date().toISOString().slice(14, 23)} ${line}`);
  /** Messages that were on disk or in Codex's queue at some time, which is where the guarantee starts. */
  const owed = new Set<string>();
  const reached = new Set<string>();
  const limited = new Set<string>();
  const done: Record<string, number> = {};

  model.on(/(?:)/, async ({ threadId, prompt, prompts, toolOutputs }, reply) => {
    const names = prompts.filter(isOurs).map(nameOf);
    note(`model ${threadId} ${names.filter((name) => !reached.has(name))}`);
    for (const name of names) reached.add(name);
    for (const name of names.filter((each, index) => names.indexOf(each) !== index))
      violations.push(`${name} reached the model twice`);
    const answer = waiting.hear(threadId, prompts[0]);
    const number = Number(nameOf(prompt).slice(1)) || 0;
    // No waiting task starts before the reset, so that has to come within the run.
    if (limited.delete(threadId)) reply.usageLimit(Date.now() + 10_000);
    else if (number % 5 === 0 && toolOutputs.length === 0) reply.run('sleep 0.5');
    else await reply.sayAround('Working.', sleep((number % 7) * 120)).then(answer);
  });

  const bundle = bundleWindow(scratch);
  const shell = commandLine(scratch, installKeeper(path.join(scratch.root, 'extension')), CODEX);
  const windows = workspacesIn(scratch.project).map((workspace, index) => {
    const listen = ({ saved, warning, log }) => {
      for (const text of saved?.filter(isOurs) ?? []) owed.add(nameOf(text));
      if (warning && !DEATH.test(warning)) violations.push(warning);
      if (log ?? warning) note(`w${index} ${log ?? warning}`);
    };
    return windowProcess(bundle, scratch, listen, workspace);
  });
  const waiting = soakWaiting(scratch, windows);
  const windowOf = ({ thread, foreign }) => (thread + Number(foreign)) % windows.length;

  async function look(window: (typeof windows)[number], threadId: string) {
    const before = new Set(reached);
    const found = await window.call('status', threadId);
    for (const { id, text, state, reason } of found.messages) {
      // An edit that came too late is offered back, and its text is not the one that ran.
      if (NOT_REACHED.includes(state) && before.has(nameOf(text)) && !id.endsWith('.edit')) {
        violations.push(`${nameOf(text)} was shown as ${state} (${reason}) after it reached the model`);
      }
    }
    return found;
  }

  async function perform({ name, thread, foreign, pick }, threadId: string, text: string) {
    const window = windows[windowOf({ thread, foreign })];
    const choose = async (...states: string[]) => {
      const among = (await look(window, threadId)).messages.filter(
        ({ id, state }) => states.includes(state) && !id.endsWith('.edit'),
      );
      const message: Message | undefined = among[pick % among.length];
      if (!message) throw new Error('nothing to act on');
      note(`${name} ${message.text} (${message.state})`);
      return { threadId, messageId: message.id, text: message.text };
    };
    switch (name) {
      case 'send':
      case 'steer':
      case 'queue': {
        const message = await window.call('submit', name, threadId, text);
        owed.add(text);
        return message;
      }
      case 'look':
        return void (await look(window, threadId));
      case 'edit':
        return choose('queued', 'held').then((ref) => window.call('edit', ref, `${ref.text} edited`));
      case 'move':
        return window.call('move', await choose('queued', 'held'), pick % 3);
      case 'cancel':
      case 'promote':
        return window.call(name, await choose('queued', 'held'));
      case 'resubmit':
        return window.call(name, await choose('notSent'));
      case 'cliQueue':
        await promisify(execFile)(CODEX, ['queue', '--thread', threadId, '--message', text], {
          env: { PATH: process.env.PATH, ...scratch.env },
        });
        return void owed.add(text);
      case 'shell': {
        // A script whose command was killed repeats it with the same id.
        const args = [INTENTS[pick % 3], threadId, text, '--message-id', text, '--json'];
        const first = shell.run(args);
        if (pick % 2) setTimeout(() => first.child.kill('SIGKILL'), pick % 1000);
        const { status, stdout, stderr } = (await first).status === null ? await shell.run(args) : await first;
        if (status === 0 || status === 3) owed.add(text);
        return stdout || Promise.reject(new Error(stderr));
      }
      case 'limit':
        return void limited.add(threadId);
      case 'loseAnswer':
        return windows[2].faults.next(WRITES[pick % WRITES.length], FAULTS[pick % FAULTS.length]);
      case 'killCodex':
        return windows[2].faults.signal('SIGKILL');
      case 'killKeeper':
      case 'killServer':
        return killKept(scratch, name === 'killKeeper' ? 'keeper' : 'server', pick);
      case 'away':
        await Promise.all(windows.map((each) => each.end(pick % 2 ? 'close' : 'kill')));
        await sleep(500 + (pick % 3500));
        return windows.map((each) => each.open()).length;
      case 'killWindow':
      case 'reload':
        return window.restart(name === 'reload' ? 'close' : 'kill');
      default:
        return window.call(name, threadId);
    }
  }

  /**
   * Lets everything that waits run, then sends one more message so that the model sees the whole history. A task needs its
   * user while its prompt is undecided, so `isTask` has that sent again, or discarded if the model has it.
   */
  async function drain(threadId: string, isTask = false) {
    const [window] = windows;
    let last = false;
    for (const deadline = Date.now() + 240_000; Date.now() < deadline; await sleep(300)) {
      const { status, messages } = await look(window, threadId);
      const open = messages.filter(({ state, reason }) => state !== 'notSent' && reason !== HALF_RECORDED.reason);
      const states = open.map(({ state }) => state);
      if (status === 'running') continue;
      const undecided = isTask ? messages.find((message) => !open.includes(message)) : undefined;
      if (undecided)
        await window.call(undecided.state === 'notSent' ? 'resubmit' : 'discard', {
          threadId,
          messageId: undecided.id,
        });
      else if (states.includes('held') || states.includes('queued')) await window.call('resume', threadId);
      else if (states.length === 0 && last) return messages;
      else if (states.length === 0) last = Boolean(await window.call('submit', 'send', threadId, `last-${threadId}`));
    }
    violations.push(`${threadId} never came to rest: ${JSON.stringify(await look(window, threadId))}`);
    return [];
  }

  try {
    const threadIds: string[] = [];
    for (let index = 0; index < THREADS; index++)
      threadIds.push((await windows[index % windows.length].call('start', scratch.project, `first-${index}`)).threadId);
    while (reached.size < THREADS) await sleep(20);
    const tasks = await soakLandings(scratch, windows);
    let landing: Promise<unknown> = Promise.resolve();

    const inFlight = new Set<Promise<unknown>>();
    for (const [index, operation] of fc.sample(Operation, { seed, numRuns: count, unbiased: true }).entries()) {
      const label = `${operation.name} m${index} ${threadIds[operation.thread]} w${windowOf(operation)}`;
      note(label);
      if (index % landEvery === 0)
        landing = landing
          .then(() => tasks.land(index, operation.pick))
          .catch((error) => note(`land ! ${error.message}`));
      if (index % (landEvery + 5) === 5)
        landing = landing
          .then(() => waiting.add(`w${index + 1}`, operation.pick))
          .catch((error) => note(`hand over ! ${error.message}`));
      const running = perform(operation, threadIds[operation.thread], `m${index}`)
        .then((result) => {
          done[operation.name] = (done[operation.name] ?? 0) + 1;
          note(`${label} = ${JSON.stringify(result)}`);
        })
        .catch((error) => note(`${label} ! ${error.message}`))
        .finally(() => inFlight.delete(running));
      inFlight.add(running);
      await (ALONE.includes(operation.name) ? running : sleep(operation.pause));
      while (inFlight.size >= AT_ONCE) await Promise.race(inFlight);
    }
    await Promise.all([...inFlight, landing]);

    limited.clear();
    for (const window of windows) window.faults.clear();
    await Promise.all(windows.map((window, index) => (index ? window.end('close') : window.restart('close'))));
    const shown = new Set((await Promise.all(threadIds.map((id) => drain(id)))).flat().map(({ text }) => nameOf(text)));
    const handed = await waiting.finish((id) => drain(id, true));
    violations.push(...handed.violations);
    const inHistory = new Set(
      [...threadIds, ...tasks.threadIds, ...handed.threads.values()].flatMap((id) => model.seen(id)).map(nameOf),
    );
    for (const name of owed) if (!inHistory.has(name) && !shown.has(name)) violations.push(`${name} was lost`);
    const landed = await tasks.finish();
    violations.push(...landed.violations);
    await windows[0].end('close');
    for (const deadline = Date.now() + 60_000; processesOf(scratch).length > 0 && Date.now() < deadline; )
      await sleep(200);
    for (const { line } of processesOf(scratch)) violations.push(`${line} was left running`);
    const delivered = [...owed].filter((name) => inHistory.has(name)).length;
    return {
      violations: [...new Set(violations)],
      messages: owed.size,
      delivered,
      landings: landed.landings,
      waitingTasks: handed.count,
      notSent: owed.size - delivered,
      done,
      trace: [...trace, ...keeperLogs(storageOf(scratch)).map((line) => line.slice(14))].sort(),
    };
  } finally {
    await Promise.all(windows.map((window) => window.end('close')));
    endKeepers(storageOf(scratch));
    await model.close();
    scratch.remove();
  }
}
