import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { expect } from 'vitest';
import { DESK } from '../support/scratchCodex';
import { test, type World } from '../support/world';

function withDesk({ scratch, model }: World) {
  scratch.configure(`approval_policy = "on-request"\n${DESK}`);
  for (const ask of ['form', 'link', undefined])
    model.steps(ask ?? 'file', (reply) => reply.call('file_ticket', { ask, title: 'Tax' }, { namespace: 'mcp__desk' }));
}

test.for(['keeper', 'daemon'])(
  "in the %s, a tool's approval waits for the user, who can decline it or allow it for the session",
  async (where, { world }) => {
    withDesk(world);
    const win = world.open({ kept: where === 'keeper' });
    if (where === 'daemon') await win.useDaemon();
    const id = await win.start('file');
    const request = await win.request(id);
    expect(request).toMatchObject({
      type: 'tool',
      server: 'desk',
      reason: expect.stringContaining('file_ticket'),
      input: '{\n  "title": "Tax"\n}',
    });
    expect(request.choices.map((choice) => choice.id)).toEqual([
      'accept',
      'acceptForSession',
      'acceptAlways',
      'decline',
    ]);
    expect(await win.statusOf(id)).toBe('needsYou');
    win.actions.answer(id, request.id, { choice: 'decline' });
    await win.settled(id);
    await win.send(id, 'file');
    win.actions.answer(id, (await win.request(id)).id, { choice: 'acceptForSession' });
    await win.settled(id);
    await win.send(id, 'file');
    await win.settled(id);
    const calls = (await win.turns(id)).map(({ items }) => items.find(({ type }) => type === 'tool'));
    expect(calls.map((call) => call?.output === 'Filed')).toEqual([false, true, true]);
  },
);

test("a server's form gets typed values, a wrong one names its field, and its link is shown", async ({
  world,
  win,
}) => {
  withDesk(world);
  const id = await win.start('form');
  win.actions.answer(id, (await win.request(id)).id, { choice: 'acceptAlways' });
  const form = await win.request(id);
  expect(form.questions.map(({ id, kind }) => `${id} ${kind}`)).toEqual([
    'summary text',
    'team choice',
    'hours integer',
    'labels choices',
    'urgent boolean',
  ]);
  const answers = { summary: ' Tax is wrong ', team: 'Payments', hours: '3', labels: 'bug, tax' };
  expect(() => win.actions.answer(id, form.id, { answers: { ...answers, hours: 'three' } })).toThrow(
    /Estimate.*hours.*whole number/,
  );
  win.actions.answer(id, form.id, { answers });
  await win.settled(id);
  const [, sent] = (await win.turns(id))[0].items[1].output.split(/ (.*)/);
  expect(JSON.parse(sent)).toEqual({
    summary: 'Tax is wrong',
    team: 'payments',
    hours: 3,
    labels: ['bug', 'tax'],
    urgent: false,
  });
  expect(fs.readFileSync(path.join(world.scratch.home, 'config.toml'), 'utf8')).toContain('approval_mode = "approve"');

  await win.send(id, 'link');
  const link = await win.request(id);
  expect(link).toMatchObject({ type: 'link', server: 'desk', url: 'https://example.com/connect' });
  win.actions.answer(id, link.id, { choice: 'decline' });
  await win.item(id, { output: 'decline {}' });
});

test("a tool's image is read from the rollout, and a server that fails or needs a sign-in is named", async ({
  world,
  model,
  win,
}) => {
  const locked = http.createServer((request, response) => {
    const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` };
    if (!request.url?.includes('oauth-authorization-server'))
      response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(endpoints));
  });
  await once(locked.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(locked.address() as AddressInfo).port}`;
  world.onClose(() => locked.close().closeAllConnections());
  world.scratch.configure(`${DESK}\nmcp_servers.broken.command = "false"\nmcp_servers.locked.url = "${url}/mcp"`);
  model.steps('chart', (reply) => reply.call('look_up', { answer: 'image' }, { namespace: 'mcp__desk' }));
  const id = await win.converse(['chart']);
  const view = await win.panel(id);
  await expect
    .poll(async () => (await view()).warnings)
    .toContainEqual(expect.stringMatching(/broken.*failed to start/));
  const [turn] = await win.turns(id);
  const image = await win.transcripts.image(id, turn.id, turn.items[1].id, 0);
  expect([image?.mime, Buffer.from(image?.bytes ?? []).toString('latin1', 1, 4)]).toEqual(['image/png', 'PNG']);

  const findings = await win.installation.report(new AbortController().signal);
  expect(findings.filter(({ subject }) => subject.startsWith('MCP'))).toMatchObject([
    { subject: 'MCP broken', ok: false },
    { subject: 'MCP desk', ok: true, text: '2 tools' },
    { subject: 'MCP locked', ok: false, mcpServer: 'locked' },
  ]);
});
