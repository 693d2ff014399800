import { layOut } from '../../src/model/threadTree';
import { RolloutHome } from '../../src/rollouts/rolloutHome';
import { Projects } from '../../src/threads/projects';
import type { Bench } from './bench';
import { SyntheticHome } from './syntheticHome';

/** Laying out the sidebar with its largest project unfolded, which is done in one piece. */
export async function treeLayout(bench: Bench, counts: number[]) {
  for (const count of counts) {
    await bench.withHome(async (scratch) => {
      new SyntheticHome(scratch.home).addThreads(count);
      const home = new RolloutHome({ path: scratch.home, cacheFile: null, ripgrep: null, log: console });
      await home.refresh();
      const projects = new Projects([{ path: '/home/dev/project-0', name: 'project-0' }]);
      const times: number[] = [];
      const ms = await bench.repeat(async () => {
        const start = performance.now();
        const threads = new Map(home.threads);
        layOut({
          threads,
          workspace: projects.workspace,
          projectOf: (cwd) => projects.of(cwd),
          pinned: new Set(),
          now: Date.now(),
        })[0]?.children();
        times.push(performance.now() - start);
        return performance.now() - start;
      });
      await home.dispose();
      bench.row(`Laying out the tree, ${count.toLocaleString('en')} threads`, {
        ms,
        longestBlockMs: Math.max(...times),
      });
    });
  }
}
