import { checkPath } from '../../base/disk/userPath';
import type { Lanes } from '../../base/lanes';
import { listModels, listSkills } from '../../codex/appServer/account';
import type { ModelChoice } from '../../model/thread/modelChoice';
import type { Skill } from '../../model/thread/skill';
import { type SettingsChange, type ThreadSettings, withChange } from '../../model/thread/thread';
import type { Timings } from '../live/timings';
import type { Catalog } from '../status/catalog';
import { type LoadParts, loadQuietly } from './loadQuietly';

type Parts = { catalog: Catalog; lanes: Lanes; timings: Timings } & LoadParts;

/** Changes to a thread that are not messages. */
export interface ConfigureActions {
  models(): Promise<ModelChoice[]>;
  skills(cwd: string): Promise<Skill[]>;
  /** It applies to later turns, queued ones included. */
  configure(threadId: string, change: SettingsChange): Promise<ThreadSettings>;
  compact(threadId: string): Promise<void>;
}

export function configureActions(parts: Parts): ConfigureActions {
  const { catalog, lanes, queue, routes, runs, servers, timings } = parts;

  return {
    models: async () => listModels((await servers.for(null)).request),
    skills: async (cwd) => listSkills((await servers.for(null)).request, cwd),

    async configure(threadId, typed) {
      const change = { ...typed, cwd: typed.cwd === undefined ? undefined : await checkPath(typed.cwd, 'folder') };
      return lanes.run(threadId, async () => {
        const { session, server } = await loadQuietly(parts, threadId, 'settings', change.cwd);
        const before = await routes.settings(threadId);
        const settings = withChange(before, change);
        await server.updateSettings(threadId, settings, before);
        session.configure(settings);
        // In Plan mode Codex leaves a goal active, and does nothing about it.
        if (change.mode === 'plan') await runs.pauseGoal(threadId, server);
        return settings;
      });
    },

    compact: (threadId) =>
      lanes.run(threadId, async () => {
        const { session, server } = await loadQuietly(parts, threadId, 'compact');
        // Codex would abort the running turn to make way.
        if (catalog.state(threadId).working)
          throw new Error('A turn is running. Compact the thread once it has ended.');
        await queue.hold(threadId, { type: 'paused', by: 'compact' });
        const before = session.latest?.id;
        await server.compact(threadId);
        await session.until(() => session.latest?.id !== before || !session.server, timings.requestMs);
      }),
  };
}
