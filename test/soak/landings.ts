// The soak's landings: tasks land again and again from any window, while the user commits and has work of their own.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { newRepository, repositoryAt } from '../support/repository';
import type { ScratchCodex } from '../support/scratchCodex';
import type { windowProcess } from './windowProcess';

type Window = ReturnType<typeof windowProcess>;

export async function soakLandings(scratch: ScratchCodex, windows: Window[]) {
  const source = newRepository(path.join(scratch.root, 'landed'), { mine: '', unstaged: '' });
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  const start = async (window: Window, at: number) => {
    const request = { cwd: source.root, text: `task-${at}`, access: 'danger-full-access' };
    const { threadId, cwd } = await window.call('startTask', request);
    return { threadId, ...repositoryAt(cwd) };
  };
  const tasks = await Promise.all(windows.slice(0, 2).map(start));
  for (const [at, { threadId }] of tasks.entries())
    while ((await windows[at].call('turns', threadId)).at(-1)?.status !== 'completed') await sleep(50);
  const expected: Record<string, string> = { mine: '', unstaged: 'unstaged' };
  source.write(expected);

  return {
    threadIds: tasks.map(({ threadId }) => threadId),

    async land(index: number, pick: number) {
      const [task, window] = [tasks[pick % tasks.length], windows[pick % windows.length]];
      if (await window.call('isLanding', task.threadId)) return 'it is landing already';
      expected[`work${index}`] = 'work';
      task.write({ [`work${index}`]: 'work' });
      await window.call('land', task.threadId, `m${index}`);
      expected.mine += `${index}\n`;
      source.write({ mine: expected.mine });
      return source.git('commit', '--quiet', '--message', `Mine ${index}`, 'mine');
    },

    /** Lands what a kill has kept from landing, and gives the violations. */
    async finish() {
      const violations: string[] = [];
      const [window] = windows;
      for (const task of tasks) {
        await window.call('landed', task.threadId);
        if (Object.keys(task.files()).every((name) => name in source.files())) continue;
        await window.call('land', task.threadId, 'last');
        const { reason } = await window.call('landed', task.threadId);
        if (reason) violations.push(`${task.threadId} did not land: ${reason}`);
      }
      const lines = (...args: string[]) =>
        source
          .git(...args)
          .split('\n')
          .filter(Boolean);
      const log = path.join(scratch.root, 'checked');
      const checked = fs.existsSync(log) ? fs.readFileSync(log, 'utf8') : '';
      const moves = lines('log', '--walk-reflogs', '--grep-reflog=^land: ', '--format=%T', 'main');
      for (const tree of moves) if (!checked.includes(tree)) violations.push(`${tree} landed unchecked`);
      const changed = lines('log', '--format=', '--name-only', 'main', '--', 'work*');
      const subjects = lines('log', '--format=%s', '--grep=^m[0-9]', 'main');
      for (const all of [changed, subjects])
        for (const each of all.filter((name, at) => all.indexOf(name) !== at)) violations.push(`${each} landed twice`);
      const files = source.files();
      for (const name of Object.keys({ ...files, ...expected }))
        if (files[name] !== expected[name]) violations.push(`The checkout's ${name} is ${files[name]}`);
      // The user's last commit can have met Git's lock.
      const status = String(lines('status', '--porcelain', '--', ':!mine'));
      if (status !== ' M unstaged') violations.push(`The checkout's status is ${status}`);
      return { violations, landings: moves.length };
    },
  };
}
