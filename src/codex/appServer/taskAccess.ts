// The access with which a task starts in a project that the user has neither trusted nor distrusted.
import * as z from 'zod/mini';
import { Disposables } from '../../base/disposables';
import type { Signal } from '../../base/signal';
import { ACCESS_MODES, type Access, type Sandbox, type ThreadSettings } from '../../model/thread/thread';
import type { Confinement } from '../threadConfig';
import { Projects, trustIn } from './account';
import type { LoadedThread } from './loadedThread';
import type { Request } from './queue';

const Config = z.object({
  config: z.object({
    sandbox_mode: z.nullish(z.enum(ACCESS_MODES)),
    sandbox_workspace_write: z.nullish(
      z.object({
        network_access: z.nullish(z.boolean()),
        exclude_slash_tmp: z.nullish(z.boolean()),
        exclude_tmpdir_env_var: z.nullish(z.boolean()),
      }),
    ),
    default_permissions: z.nullish(z.unknown()),
    profile: z.nullish(z.unknown()),
    projects: Projects,
  }),
});

/**
 * The sandbox that a task must be given only after its start, or null if it can start with its access. A `thread/start`
 * that may write makes Codex record the user's whole repository as trusted, which turns on its hooks and config (0.149
 * and 0.177). A change of settings does not.
 */
export async function sandboxAfterStart(
  request: Request,
  cwd: string,
  chosen: Access | undefined,
  closed: Confinement,
): Promise<Sandbox | null> {
  const { config } = await request('config/read', { cwd }, Config);
  if (await trustIn(config.projects, cwd)) return null;
  if (!chosen && (config.default_permissions || config.profile)) return null;
  const mode = chosen ?? config.sandbox_mode ?? 'workspace-write';
  if (mode !== 'workspace-write') return mode === 'read-only' ? null : { mode };
  const limits = config.sandbox_workspace_write;
  return {
    mode,
    writableRoots: [],
    networkAccess: limits?.network_access === true,
    excludeSlashTmp: closed.excludeSlashTmp || limits?.exclude_slash_tmp === true,
    excludeTmpdirEnvVar: closed.excludeTmpdirEnvVar || limits?.exclude_tmpdir_env_var === true,
  };
}

interface Server {
  onEvent: Pick<Signal<{ threadId: string; event: { type: string } }>, 'on'>;
  updateSettings(threadId: string, settings: ThreadSettings, before: ThreadSettings): Promise<void>;
}

/** Codex answers before it has made the change, and what it records meanwhile has the old sandbox. */
export async function inSandbox(
  server: Server,
  thread: LoadedThread,
  sandbox: Sandbox,
  deadlineMs: number,
): Promise<LoadedThread> {
  const settings = { ...thread.settings, sandbox, permissionProfile: null };
  const owned = new Disposables();
  const applied = new Promise<boolean>((resolve) => {
    const timer = setTimeout(resolve, deadlineMs, false);
    owned.add({ dispose: () => clearTimeout(timer) });
    owned.add(
      server.onEvent.on(({ threadId, event }) => {
        if (threadId === thread.id && event.type === 'settings') resolve(true);
      }),
    );
  });
  try {
    await server.updateSettings(thread.id, settings, thread.settings);
    if (!(await applied)) throw new Error('Codex did not give the thread its access, so it was not started.');
  } finally {
    owned.dispose();
  }
  return { ...thread, settings };
}
