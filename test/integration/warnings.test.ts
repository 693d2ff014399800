import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import * as z from 'zod/mini';
import { test } from '../support/world';
import { createRepository } from '../tools/demo/projects';

const HOUR = 3_600_000;

test('a broken rules file and a project that Codex does not trust are reported', async ({ world, win }) => {
  const rules = path.join(world.scratch.home, 'rules/mine.rules');
  fs.mkdirSync(path.dirname(rules));
  fs.writeFileSync(rules, 'prefix_rule(pattern=["rm"], decision="forbid');
  createRepository(world.scratch.project, { '.codex/config.toml': 'model = "other"\n' });
  const files: string[] = [];
  win.account.onBrokenFile.on(({ file }) => files.push(file));
  world.model.slow('slow');
  const view = await win.panel(await win.start('slow'));
  await expect
    .poll(async () => (await view()).warnings)
    .toEqual(
      expect.arrayContaining([
        expect.stringContaining('custom rules not applied'),
        expect.stringMatching(/does not trust.*read-only and ignores its .codex/),
      ]),
    );
  expect(files).toEqual([rules]);
  const [first, ...rest] = (await view()).warnings;
  win.account.dismiss([first]);
  expect((await view()).warnings).toEqual(rest);
});

test('a message that a hook blocks keeps its text and says why, and other hooks are heard', async ({
  world,
  model,
}) => {
  const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];
  const once = path.join(world.scratch.root, 'once');
  const hooks = {
    UserPromptSubmit: hook('if grep -q secret; then echo "No secrets" >&2; exit 2; fi'),
    Stop: hook(`if mkdir "${once}" 2>/dev/null; then echo "Run the tests" >&2; exit 2; fi; exit 1`),
  };
  fs.writeFileSync(path.join(world.scratch.home, 'hooks.json'), JSON.stringify({ hooks }));
  const win = world.open({ kept: true });
  const listed = await (await win.parts.servers.for(null)).request(
    'hooks/list',
    { cwds: [world.scratch.project] },
    z.any(),
  );
  const trusted = listed.data[0].hooks.map(
    ({ key, currentHash }) => `hooks.state."${key}".trusted_hash = "${currentHash}"`,
  );
  world.scratch.configure(trusted.join('\n'));

  const id = await win.converse(['one']);
  await win.item(id, { type: 'notice', text: 'A hook told Codex: Run the tests' });
  await win.item(id, { type: 'notice', text: expect.stringContaining('The “stop” hook failed') });
  const blocked = (text: string) => ({ text, state: 'notSent', reason: 'A hook blocked the message: No secrets' });
  await win.send(id, 'a secret');
  await expect.poll(() => win.messagesOf(id)).toMatchObject([blocked('a secret')]);
  for (const text of ['another secret', 'two']) await win.queue(id, text);
  await win.reached('two');
  await expect.poll(() => win.messagesOf(id)).toMatchObject([blocked('a secret'), blocked('another secret')]);
  expect(model.seen(id)).toEqual(['one', 'two']);
});

test('a denial by automatic review and a rerouted model show in their turn, also in a later window', async ({
  world,
  model,
  relayed: win,
}) => {
  world.scratch.configure('approval_policy = "on-request"\napprovals_reviewer = "auto_review"');
  const verdict = { risk_level: 'high', user_authorization: 'low', outcome: 'deny', rationale: 'It deletes data.' };
  model.on(/(?:)/, (_request, reply) => reply.say(JSON.stringify(verdict)));
  model.steps(
    'go',
    (reply) => reply.runEscalated('true', 'It asks'),
    (reply) => {
      reply.header('openai-model', 'fallback');
      reply.say('Fine');
    },
  );
  const id = await win.converse(['go'], { access: 'workspace-write' });
  await win.dispose();
  expect(
    (await world.open({ kept: false }).turns(id))[0].items.map((item) =>
      item.type === 'notice' ? item.text : item.type,
    ),
  ).toEqual([
    'user',
    'command',
    'Automatic review denied this action: It deletes data.',
    'fallback answered in place of mock.',
    'agent',
  ]);
});

test('limits that Codex reports one at a time are merged, and a request that it refuses as overloaded is made again', async ({
  model,
  relayed: win,
}) => {
  const resetsAt = Math.ceil((Date.now() + HOUR) / 1000) * 1000;
  for (const [prompt, slot, used, minutes] of [
    ['one', 'primary', 83, 300],
    ['two', 'secondary', 12, 10_080],
  ] as const) {
    model.on(prompt, (_request, reply) => {
      reply.quota(slot, used, minutes, resetsAt);
      reply.say('Fine');
    });
  }
  const id = await win.converse(['one']);
  win.faults.next('turn/start', { error: { code: -32001, message: 'Server overloaded; retry later.' } });
  await win.send(id, 'two');
  await win.settled(id);
  expect(model.seen(id)).toEqual(['one', 'two']);
  expect(await win.readLimits()).toMatchObject([
    { usedPercent: 83, windowMinutes: 300, resetsAt },
    { usedPercent: 12, windowMinutes: 10_080, resetsAt },
  ]);
});
