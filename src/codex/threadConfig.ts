// The `config` that one thread is given. Codex stores none of it, so every start, resume and fork spells it all out.
import type { ThreadSettings } from '../model/thread/thread';

/** What a thread gets because of the folder that it works in. */
export interface Surroundings {
  /** Variables for its commands. */
  env: Record<string, string>;
}

export type SurroundingsOf = (cwd: string | null) => Promise<Surroundings>;

/** Which temporary folders a thread in a worktree may not write in. */
export type Confinement = Record<'excludeSlashTmp' | 'excludeTmpdirEnvVar', boolean>;

/** Each variable has a key of its own, which leaves the rest of the user's `shell_environment_policy.set` as it is. */
export function surroundingsConfig({ env }: Surroundings): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [`shell_environment_policy.set.${name}`, value]),
  );
}

/** `confined` narrows the sandbox here, as a change just after the start would be missing from what Codex records. */
export function startConfig(
  effort: string | undefined,
  confined: Confinement | undefined,
  around: Surroundings,
): object {
  return {
    ...(effort && { model_reasoning_effort: effort }),
    ...(confined && { 'sandbox_workspace_write.writable_roots': [] }),
    ...(confined?.excludeSlashTmp && { 'sandbox_workspace_write.exclude_slash_tmp': true }),
    ...(confined?.excludeTmpdirEnvVar && { 'sandbox_workspace_write.exclude_tmpdir_env_var': true }),
    ...surroundingsConfig(around),
  };
}

/** For a resume or a fork that keeps these settings. */
export function retainedConfig({ effort, sandbox, permissionProfile }: ThreadSettings, around: Surroundings): object {
  const limits = sandbox?.mode === 'workspace-write' &&
    !permissionProfile && {
      writable_roots: sandbox.writableRoots,
      network_access: sandbox.networkAccess,
      exclude_tmpdir_env_var: sandbox.excludeTmpdirEnvVar,
      exclude_slash_tmp: sandbox.excludeSlashTmp,
    };
  return {
    ...(effort && { model_reasoning_effort: effort }),
    ...(limits && { sandbox_workspace_write: limits }),
    ...surroundingsConfig(around),
  };
}
