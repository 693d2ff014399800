import { spawn } from 'node:child_process';
import { expect, vi } from 'vitest';
import { CODEX } from '../support/scratchCodex';
import { gate } from '../support/scriptedModel';
import { test } from '../support/world';

test('two processes that both see a killed codex exec run end leave its messages held', async ({ world, model }) => {
  model.slow('script');
  const options = { env: world.env, cwd: world.scratch.project, stdio: 'ignore', detached: true } as const;
  const run = spawn(CODEX, ['exec', '--skip-git-repo-check', 'script'], options);
  world.onClose(() => run.kill());
  const late = world.open({ kept: false });
  await late.reached('script');
  const id = model.requests[0].threadId;
  await late.queue(id, 'after');

  // One has decided to see whether the run has ended, and gets no further until the other has dealt with that end.
  const [arrived, released] = [gate(), gate()];
  const load = late.parts.routes.load.bind(late.parts.routes);
  vi.spyOn(late.parts.routes, 'load').mockImplementationOnce(async (threadId) => {
    arrived.open();
    await released.opened;
    return load(threadId);
  });
  world.onClose(released.open);
  await arrived.opened;
  process.kill(-Number(run.pid), 'SIGKILL');
  const first = world.open({ kept: false });
  const stages = () => late.parts.outbox.of(id).map(({ stage }) => stage);
  const held = [{ state: 'held', hold: { type: 'paused', by: 'execEnded' } }];
  await expect.poll(stages).toEqual(held);
  await first.dispose();
  released.open();
  await late.parts.reconciler.look(id);
  expect([stages(), model.seen(id)]).toEqual([held, ['script']]);
});
