import type { Lanes } from '../../base/lanes';
import { unlessRefused } from '../../codex/errors';
import { oneLine } from '../../model/thread/prompt';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Servers } from '../live/servers/servers';
import type { QueueController } from '../messages/queue/queueController';
import type { Settlement } from '../messages/settlement';
import type { Jobs } from '../tasks/jobs/jobs';

interface Parts {
  home: RolloutHome;
  jobs: Jobs;
  lanes: Lanes;
  queue: QueueController;
  servers: Servers;
  settlement: Settlement;
}

/** Names and the archive are Codex's, so they change only through it. */
export interface ArchiveActions {
  rename(threadId: string, name: string): Promise<void>;
  setArchived(threadId: string, archived: boolean): Promise<void>;
}

export function archiveActions({ home, jobs, lanes, queue, servers, settlement }: Parts): ArchiveActions {
  return {
    async rename(threadId, typed) {
      const name = typed.trim();
      if (!name) throw new Error('The name is empty, so the thread was not renamed.');
      const server = await servers.for(threadId);
      await server.setName(threadId, name);
      const thread = await home.lookup(threadId);
      if (!thread?.forkedFromId || thread.title === oneLine(name)) return;
      // Codex gives a new fork a copy of its source's name, so we ignore a fork's first name if its source has had it.
      // Setting the name a second time makes it count.
      await server.setName(threadId, name);
      await home.lookup(threadId);
    },

    setArchived: (threadId, archived) =>
      lanes.run(threadId, async () => {
        if ((await home.lookup(threadId))?.archived === archived) return;
        if ((await settlement.refresh(threadId)).running)
          throw new Error('The thread is running. Stop it before archiving it.');
        if (archived) await Promise.all([jobs.cancel(threadId), jobs.cancel(threadId, 'app')]);
        // Codex refuses to list or change an archived thread's queue, which would strand what is in it.
        if (archived) await queue.hold(threadId, { type: 'paused', by: 'archive' });
        const server = await servers.for(threadId);
        if ((await unlessRefused(server.setArchived(threadId, archived), /active writer/)) === null)
          throw new Error('Another Codex process holds the thread. Close it there before archiving it.');
        await home.lookup(threadId);
      }),
  };
}
