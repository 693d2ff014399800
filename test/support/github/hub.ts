// A stand-in for GitHub, for the tests and the demo. The real `gh` reaches it through a socket, and Git through a script in
// the place of ssh. Its host has a reserved name, so nothing can reach a real one.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { ensureGh } from '../../tools/programs';
import type { Repository } from '../repository';
import { answerGraphql } from './hubGraph';
import { hubState, VIEWER } from './hubState';

const HOST = 'github.test';

/** `lose`: it is carried out, and the answer is lost. `drop`: it is lost on its way. `hang`: nothing happens. */
export type Fault = 'lose' | 'drop' | 'hang' | { status: number; headers?: Record<string, string>; message: string };

export type Hub = Awaited<ReturnType<typeof startHub>>;

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** It puts a `gh` that knows no other host in `root`/bin. */
export async function startHub(root: string) {
  const [folder, bin] = [path.join(root, 'hub'), path.join(root, 'bin')];
  const file = (name: string) => path.join(folder, name);
  const state = hubState(folder, HOST);
  const script = (at: string, body: string) => fs.writeFileSync(at, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const hub = Object.assign(state, {
    bin,
    /** Each request's GraphQL, or else its path. */
    requests: [] as string[],
    /** It is asked about each request, before that is carried out. */
    fault: (_request: string): Fault | undefined => undefined,
    headers: {} as Record<string, string>,
    urlOf: (name: string) => `git@${HOST}:${name}.git`,
    signIn: (isIn = true) =>
      fs.writeFileSync(file('hosts.yml'), isIn ? `${HOST}:\n  user: ${VIEWER}\n  oauth_token: stand-in\n` : ''),
    /** Has Git's connections fail with these words, or work again. */
    refuseGit: (words: string | null) =>
      script(
        file('ssh'),
        words ? `echo ${quoted(words)} >&2; exit 255` : `cd ${quoted(folder)} && eval "exec git \${2#git-}"`,
      ),

    /** Gives a checkout a remote, and pushes its `main` there. */
    connect({ git }: { git: (...args: string[]) => unknown } | Repository, remote = 'origin', name = state.name) {
      if (!fs.existsSync(state.folderOf(name))) state.create(name);
      git('config', 'core.sshCommand', quoted(file('ssh')));
      git('config', 'ssh.variant', 'simple');
      git('remote', 'add', remote, hub.urlOf(name));
      git('push', '--quiet', '--set-upstream', remote, 'main');
    },

    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  });

  async function answer(request: http.IncomingMessage, response: http.ServerResponse) {
    const { url = '' } = request;
    const { query, variables } = url.endsWith('/graphql')
      ? JSON.parse(await text(request))
      : { query: url, variables: {} };
    hub.requests.push(query);
    const fault = hub.fault(query);
    const send = (status: number, body: object, headers = hub.headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    if (fault === 'hang') return;
    if (fault === 'drop') return response.destroy();
    if (typeof fault === 'object') return send(fault.status, { message: fault.message }, fault.headers);
    if (query !== url) {
      const body = await answerGraphql(state, query, variables);
      return fault === 'lose' ? response.destroy() : send(200, body);
    }
    const [, job, isBlob] = /\/actions\/jobs\/(\d+)\/logs(\.txt)?$/.exec(url) ?? [];
    const log = state.logs.get(Number(job));
    if (!log) return send(404, { message: 'Not Found' });
    if (!isBlob) return response.writeHead(302, { location: `https://${HOST}${url}.txt` }).end();
    response.writeHead(200, { 'content-type': 'text/plain' }).end(log.replace(/^/gm, '2026-01-02T03:04:05.0000000Z '));
  }

  const server = http.createServer((request, response) =>
    answer(request, response).catch((error) => response.writeHead(500).end(String(error))),
  );
  await once(server.listen(file('socket')), 'listening');
  fs.mkdirSync(bin, { recursive: true });
  fs.writeFileSync(file('config.yml'), `version: "1"\nhttp_unix_socket: ${JSON.stringify(file('socket'))}\n`);
  const own = 'GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GH_HOST GH_REPO';
  const settings = `GH_CONFIG_DIR=${quoted(folder)} GH_TELEMETRY=0 GH_NO_UPDATE_NOTIFIER=1`;
  script(path.join(bin, 'gh'), `unset ${own}\n${settings} exec ${quoted(ensureGh())} "$@"`);
  hub.signIn();
  hub.refuseGit(null);
  return hub;
}
