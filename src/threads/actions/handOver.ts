import type { Lanes } from '../../base/lanes';
import type { Desktop } from '../../codex/desktop/desktop';
import type { Holder } from '../../model/thread/thread';
import type { Routes } from '../live/routes';
import type { Servers } from '../live/servers/servers';
import type { Writers } from '../live/writers';
import type { Catalog } from '../status/catalog';

interface Parts {
  catalog: Catalog;
  desktop: Desktop;
  lanes: Lanes;
  routes: Routes;
  servers: Servers;
  writers: Writers;
}

export interface HandOverActions {
  /** Lets go of the thread, and waits until another client can take it. The daemon shares its threads as it is. */
  handOver(threadId: string): Promise<Holder>;
  /** Who holds the thread. For another process it asks the desktop socket, and gives its answer as `reason`. */
  probeOwner(threadId: string): Promise<{ holder: Holder | 'desktop'; reason: string }>;
}

export function handOverActions({ catalog, desktop, lanes, routes, servers, writers }: Parts): HandOverActions {
  return {
    async handOver(threadId) {
      const isOurs = await lanes.run(threadId, async () => {
        await servers.discover();
        await routes.follow(threadId);
        const { holder, working, queue } = catalog.state(threadId);
        const ours = holder === 'thisWindow' || holder === 'otherWindow';
        if (ours && (working || queue.moving)) throw new Error('A turn is running. Stop it, or let it end, first.');
        return ours;
      });
      if (isOurs && !(await routes.unload(threadId)))
        throw new Error('Codex has not let go of the thread. Try again once the other turns here have ended.');
      await writers.check([threadId]);
      return catalog.state(threadId).holder;
    },

    async probeOwner(threadId) {
      await servers.discover();
      await writers.check([threadId]);
      const app = catalog.state(threadId).holder === 'otherProcess' ? await desktop.probe(threadId) : null;
      return { holder: app?.found ? 'desktop' : catalog.state(threadId).holder, reason: app?.reason ?? '' };
    },
  };
}
