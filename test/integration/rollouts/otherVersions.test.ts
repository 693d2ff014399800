import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { codexVersion, scratchCodex } from '../../support/scratchCodex';
import { startScriptedModel } from '../../support/scriptedModel';
import { find, openHome, said } from '../../unit/rollouts/scratchHome';

/** Versions that the corpus lacks. Each is a large download, so only one runs unless more are named. */
const VERSIONS = process.env.ROLLOUT_VERSIONS?.split(',') ?? ['0.147.0'];
const SCRIPT = 'echo "Größe $((6*7))"';

test.for(VERSIONS)('a thread that Codex %s writes and resumes is listed, read and found', async (version) => {
  const model = await startScriptedModel();
  const scratch = scratchCodex(model.url);
  onTestFinished(async () => {
    await model.close();
    scratch.remove();
  });
  const exec = (...args: string[]) => {
    const options = { cwd: scratch.project, env: { PATH: process.env.PATH, ...scratch.env } };
    const all = [codexVersion(version), 'exec', '--skip-git-repo-check', '--sandbox=danger-full-access', ...args];
    const running = promisify(execFile)(process.execPath, all, options);
    running.child.stdin?.end();
    return running;
  };
  model.on('First', ({ raw, toolOutputs }, reply) => {
    if (toolOutputs.length > 0) return reply.say('Ran it');
    if (raw.includes('"name":"exec_command"')) return reply.run(SCRIPT);
    if (raw.includes('"name":"shell_command"')) return reply.call('shell_command', { command: SCRIPT });
    return reply.call('shell', { command: ['bash', '-c', SCRIPT] });
  });
  await exec('First');
  const { home, warnings } = openHome(scratch.home);
  await home.refresh();
  await exec('resume', ...home.threads.keys(), 'Second');

  await home.refresh();
  const threads = [...home.threads.values()];
  expect(threads).toMatchObject([{ title: 'First', cwd: scratch.project, kind: 'exec', lastTurnStatus: 'completed' }]);
  const turns = await home.readTurns(threads[0].id);
  expect(turns.map((turn) => said([turn]))).toEqual([
    ['First', 'Ran it'],
    ['Second', 'Reply to Second'],
  ]);
  expect(turns[0].items.filter(({ type }) => type === 'command')).toMatchObject([
    { command: SCRIPT, output: expect.stringContaining('Größe 42'), exitCode: 0 },
  ]);
  expect(await find(home, 'GRÖẞE 42')).toMatchObject([{ turnId: turns[0].id }]);
  expect(warnings).toEqual([]);
});
