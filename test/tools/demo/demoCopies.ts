// The demo for one test after another, made once. Rollouts, Codex's databases and our records hold absolute paths, so
// each copy takes the place of the original.
import fs from 'node:fs';
import { removeFolder, scratchFolder, writeConfig } from '../../support/scratchCodex';
import { CONFIG, type Demo, startDemo, startDemoModel } from './demo';

const copy = (from: string, to: string) =>
  fs.cpSync(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });

export async function demoCopies() {
  const original = await startDemo();
  const saved = scratchFolder('demo');
  copy(original.scratch.root, saved);
  await original.close();

  return {
    /** The same for every copy. */
    env: original.env,
    /** Close each before asking for the next. */
    async next(): Promise<Demo> {
      const model = await startDemoModel();
      const { root, home, remove } = original.scratch;
      remove();
      fs.mkdirSync(root, { mode: 0o700 });
      copy(saved, root);
      const configure = (lines: string, features = '') => writeConfig(home, model.url, lines, features);
      configure(CONFIG);
      return {
        ...original,
        model,
        scratch: { ...original.scratch, configure },
        close: () => model.close().then(remove),
      };
    },
    close: () => removeFolder(saved),
  };
}
