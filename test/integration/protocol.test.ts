import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { expect } from 'vitest';
import { configuredModel, listMcpServers, readDistrust, readWindowsSandbox } from '../../src/codex/appServer/account';
import { runSandboxed } from '../../src/codex/appServer/sandboxedCommand';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { onOldest, test } from '../support/world';

/** Codex ignores a parameter that it does not know, so a misspelt one would go unnoticed but for this. */
function closed(schema) {
  for (const [name, definition] of Object.entries<{ properties?: object }>(schema.definitions)) {
    if (name.endsWith('Params') && definition.properties) Object.assign(definition, { additionalProperties: false });
  }
  return schema;
}

function methodsInSource() {
  const folder = path.join(PROJECT_ROOT, 'src/codex/appServer');
  const source = fs
    .readdirSync(folder)
    .map((name) => fs.readFileSync(path.join(folder, name), 'utf8'))
    .join('');
  const direct = [...source.matchAll(/(?:request|load|requestWithin)\(\s*(?:\w+ \? |\w+, )?'([\w/]+)'/g)].map(
    ([, method]) => method,
  );
  return [...direct, ...[...source.matchAll(/call\('(\w+)'/g)].map(([, name]) => `thread/queue/${name}`)];
}

test.skipIf(onOldest)(
  "every request that we make fits the pinned CLI's own schema, with no unknown parameter",
  async ({ world, model, relayed: win }) => {
    const out = path.join(world.scratch.root, 'schema');
    await world.cli('app-server', 'generate-json-schema', '--experimental', '--out', out);
    const schema = closed(JSON.parse(fs.readFileSync(path.join(out, 'ClientRequest.json'), 'utf8')));
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);

    const image = path.join(PROJECT_ROOT, 'media/icon.png');
    const threadId = await win.converse(['one'], {
      name: 'Named',
      effort: 'low',
      access: 'workspace-write',
      images: [image],
    });
    await world.released(threadId);
    await win.useDaemon();
    model.steps('two', (reply) => reply.run('sleep 60', { yield_time_ms: 30_000 }));
    await win.send(threadId, 'two');
    await win.item(threadId, { type: 'command' });
    const ref = { threadId, messageId: (await win.queue(threadId, 'a')).id };
    await win.queue(threadId, 'b');
    await win.messages.edit(ref, 'a2');
    await win.messages.move(ref, 1);
    await win.messages.promote(ref);
    await win.actions.fork({ threadId });
    await win.actions.stop(threadId);
    await world.released(threadId);
    await win.queues.resume(threadId);
    await win.settled(threadId);
    await win.parts.servers.current()?.loadedThreads();
    await win.installation.problem(true);
    const server = await win.parts.servers.for(null);
    await readWindowsSandbox(server.request);
    await configuredModel(server.request, world.scratch.project);
    await win.actions.models();
    await win.actions.skills(world.scratch.project);
    await win.actions.configure(threadId, {
      access: 'workspace-write',
      approvalPolicy: 'never',
      effort: 'high',
      mode: 'plan',
    });
    await listMcpServers(server.request);
    await readDistrust(server.request, world.scratch.project, true);
    await win.actions.goal(threadId, { objective: 'Rest', paused: true });
    await win.actions.goal(threadId, { clear: true });
    await win.actions.ask(threadId, 'why?');
    await win.actions.codexReview(threadId, { commit: 'HEAD' });
    await win.settled(threadId);
    await win.actions.compact(threadId);
    await win.settled(threadId);
    await server.inform((await win.actions.start({ cwd: world.scratch.project, text: 'other' })).threadId, 'A fact.');
    const command = { argv: ['true'], cwd: world.scratch.project, env: {}, signal: new AbortController().signal };
    const access = await win.catalog.settings(threadId);
    await runSandboxed(win.parts.runner, win.parts.log, '0.0.0', { ...command, access, onOutput() {} });
    await win.actions.rewind({ threadId, turnId: (await win.turns(threadId))[1].id }, []);
    await win.actions.fork({ threadId });
    await win.actions.setArchived(threadId, true);
    await win.actions.setArchived(threadId, false);

    const requests = win.faults.written().filter(({ id, method }) => id && method);
    expect(requests.filter((request) => !validate(request))).toEqual([]);
    expect(requests.map(({ method }) => method)).toEqual(expect.arrayContaining(methodsInSource()));
    expect(validate({ ...requests.at(-1), params: { threadId, threadID: threadId } })).toBe(false);
  },
);
