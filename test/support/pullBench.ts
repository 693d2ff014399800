// Pull requests on real Git, the real `gh` and the stand-in for GitHub, with no Codex.
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { createPulls } from '../../src/threads/landing/pulls/pulls';
import { TIMINGS } from '../../src/threads/live/timings';
import { Attachments } from '../../src/threads/storage/attachments';
import { startHub } from './github/hub';
import { keepBench } from './keepBench';
import { type Files, repositoryAt } from './repository';

/** With `isFork`, `origin` is the user's fork and `main` follows `upstream`. */
export async function pullBench({ isFork = false } = {}) {
  const bench = await keepBench({ file: 'one\ntwo\nthree\n' });
  const { root, source, storage } = bench;
  const hub = await startHub(root);
  if (isFork) hub.connect(source, 'origin', 'ada/shop');
  hub.connect(source, isFork ? 'upstream' : 'origin');
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  const sent: { text: string; messageId: string }[] = [];
  const windows: ReturnType<typeof createPulls>[] = [];

  function window({ PATH = `${hub.bin}${path.delimiter}${process.env.PATH}`, ...timings } = {}, parts = bench.open()) {
    const pulls = createPulls({
      ...parts,
      storage,
      env: { PATH, HOME: root },
      timings: { ...TIMINGS, ...timings },
      trusted: () => true,
      attachments: new Attachments(storage, { all: () => [] }),
      sender: { submit: async (_how, message) => sent.push(message) && message },
    });
    windows.push(pulls);
    return pulls;
  }

  const pulls = window({}, bench);
  onTestFinished(async () => {
    for (const each of windows) await each.following.dispose();
    await hub.close();
    await bench.close();
  });

  return {
    ...bench,
    hub,
    pulls,
    window,
    sent,
    /** The file that the last message names. */
    data: () => JSON.parse(fs.readFileSync(JSON.parse(/".*"/.exec(sent.at(-1)?.text ?? '')?.[0] ?? ''), 'utf8')),
    async worked(id: string, files: Files = { [id]: 'work\n' }, from = {}) {
      const task = await bench.task(id, from);
      task.write(files);
      return { ...task, branch: task.git('branch', '--show-current') };
    },
    propose: (id: string, more = {}, through = pulls) =>
      through.open(id, { title: `Add ${id}`, body: 'Why', message: `Add ${id}`, ...more }),
    placeOf: async (id: string) => (await bench.standings.of(bench.registry.require(id))).place,
    /** Somebody else commits on a branch of a hosted repository, or starts it from `main`. */
    othersPush(branch: string, files: Files, name = hub.name) {
      const clone = repositoryAt(fs.mkdtempSync(path.join(root, 'clone-')));
      clone.git('clone', '--quiet', '--branch', hub.tipOf(name, branch) ? branch : 'main', hub.folderOf(name), '.');
      clone.commit(files);
      clone.git('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
      return clone.git('rev-parse', 'HEAD');
    },
  };
}
