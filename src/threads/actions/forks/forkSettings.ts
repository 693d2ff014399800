import { checkPath } from '../../../base/disk/userPath';
import { type SettingsChange, type ThreadSettings, withChange } from '../../../model/thread/thread';
import type { Routes } from '../../live/routes';

/** The source's own settings, but for what the request changes. */
export async function forkSettings(
  routes: Routes,
  threadId: string,
  request: Omit<SettingsChange, 'approvalPolicy'> & { provider?: string },
): Promise<ThreadSettings> {
  const cwd = request.cwd === undefined ? undefined : await checkPath(request.cwd, 'folder');
  return withChange(await routes.runnableSettings(threadId, cwd), { ...request, cwd });
}
