// A change of sign-in reaches every next turn. The keys and accounts are made up, and only the scripted model sees them.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { expect } from 'vitest';
import { keepersIn } from '../support/keepers';
import { gate } from '../support/scriptedModel';
import { type TestWindow, test, type World } from '../support/world';

const authFile = ({ scratch }: World) => path.join(scratch.home, 'auth.json');
const useKey = (world: World, key: string) =>
  fs.writeFileSync(authFile(world), JSON.stringify({ OPENAI_API_KEY: key }));

/** Another `serial` is what a token refresh writes. */
function useAccount(world: World, user: string, serial: number) {
  const auth = { chatgpt_plan_type: 'pro', chatgpt_user_id: user, chatgpt_account_id: user };
  const claims = { email: `${user}@example.test`, 'https://api.openai.com/auth': auth };
  const parts = [{ alg: 'none' }, claims, {}].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'));
  const tokens = { id_token: parts.join('.'), access_token: `${user}-${serial}`, refresh_token: '-', account_id: user };
  fs.writeFileSync(authFile(world), JSON.stringify({ tokens, last_refresh: new Date().toISOString() }));
}

/** Stands in for the ChatGPT service, at which Codex looks an account up. */
async function accountService(world: World) {
  const server = http.createServer(({ url, headers }, response) => {
    const id = headers['chatgpt-account-id'];
    const accounts = [
      { id, workspace_backend_origin: `https://${headers.host}`, account_routing_override: 'NO_CONSTRAINT' },
    ];
    response.writeHead(url?.includes('accounts/check') ? 200 : 404).end(JSON.stringify({ accounts }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.onClose(() => server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function needSignIn({ scratch, model }: World, service = model.url) {
  scratch.configure(`chatgpt_base_url = "${service}"`, 'enable_request_compression = false');
  fs.appendFileSync(path.join(scratch.home, 'config.toml'), 'requires_openai_auth = true\n');
}

/** Each request to the model, as "prompt: credential". */
const sent = ({ model }: World) => model.requests.map(({ prompt, bearer }) => `${prompt}: ${bearer}`);
const serve = (reply) => reply.run('sleep 600', { yield_time_ms: 250 });
const signInOf = async (win: TestWindow) =>
  (await win.installation.report(new AbortController().signal)).find(({ subject }) => subject === 'Sign-in');

test.for([true, false])(
  'a new key reaches a new thread, a queued message and a thread with a command, and cuts no turn (keeper: %s)',
  async (kept, { world, model }) => {
    needSignIn(world);
    useKey(world, 'old');
    model.steps('serve', serve);
    const finish = model.slow('slow');
    const win = world.open({ kept });
    const [serving, working] = await Promise.all([win.converse(['serve']), win.start('slow')]);
    await win.queue(working, 'queued');
    const before = model.requests.length;

    useKey(world, 'newer');
    await win.converse(['fresh']);
    finish();
    await win.send(serving, 'again');
    await Promise.all([win.settled(serving), win.settled(working)]);
    expect(sent(world).slice(before).sort()).toEqual(['again: newer', 'fresh: newer', 'queued: newer']);
    expect((await win.turns(working)).map(({ status }) => status)).toEqual(['completed', 'completed']);
    await win.item(serving, { type: 'notice', text: expect.stringContaining('ended the commands') });

    fs.rmSync(authFile(world));
    expect(await win.installation.problem(false)).toBe('signedOut');
    expect(await signInOf(win)).toMatchObject({ ok: false, text: expect.stringContaining('Signed out') });
  },
);

test.for([true, false])(
  "a goal's next turn and a queued message get the new key (keeper with no window: %s)",
  async (kept, { world, model }) => {
    needSignIn(world);
    useKey(world, 'old');
    const win = world.open({ kept });
    const pursuing = await win.converse(['goal']);
    const { open, opened } = gate();
    model.on(/goal|slow/, ({ bearer }, reply) => reply.sayAround('Working.', bearer === 'old' ? opened : reply.closed));
    await win.actions.goal(pursuing, { objective: 'Make the tests pass' });
    await win.queue(await win.start('slow'), 'queued');
    await expect.poll(() => model.requests.length).toBe(3);
    if (kept) await win.dispose();

    useKey(world, 'newer');
    const log = () => (kept ? fs.readFileSync(win.keeperLog, 'utf8') : win.logged.join('\n'));
    await expect.poll(log).toContain('Its goal waits');
    open();
    await expect.poll(() => sent(world).slice(3).sort()).toEqual(['goal: newer', 'queued: newer']);
  },
);

test('a token refresh ends nothing, and another account or Restart Codex gets a new server', async ({
  world,
  model,
}) => {
  const service = await accountService(world);
  needSignIn(world, service);
  useAccount(world, 'ann', 1);
  model.steps('serve', serve);
  const win = world.open({ kept: true, env: { CODEX_REFRESH_TOKEN_URL_OVERRIDE: service } });
  const id = await win.converse(['serve']);
  const keepers = () => keepersIn(world.storage).map(({ pid }) => pid);
  const first = keepers();

  useAccount(world, 'ann', 22);
  await win.send(id, 'two');
  await win.settled(id);
  await win.converse(['three']);
  expect([keepers(), await (await win.parts.servers.for(id)).commands(id)]).toEqual([first, [expect.anything()]]);

  await win.installation.restart();
  await win.converse(['four']);
  useAccount(world, 'bob', 1);
  await win.converse(['five']);
  expect(sent(world).slice(-2)).toEqual(['four: ann-22', 'five: bob-1']);
});

test('a daemon that has the old sign-in is named in a notification, above its threads and by Check Setup', async ({
  world,
}) => {
  needSignIn(world);
  useKey(world, 'old');
  await world.daemon();
  const win = world.open({ kept: false });
  await expect.poll(() => win.parts.servers.daemon()).not.toBeNull();
  const view = await win.panel(await win.converse(['one']));
  expect([await signInOf(win), win.warnings]).toMatchObject([{ ok: true }, []]);

  fs.rmSync(authFile(world));
  const advice = expect.stringContaining('daemon restart');
  await expect.poll(() => win.warnings).toEqual([advice]);
  expect((await view()).warnings).toContainEqual(advice);
  expect(await signInOf(win)).toMatchObject({ ok: false, text: advice });
});
