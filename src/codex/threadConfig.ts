// The `config` that one thread is given. Codex stores none of it, so every start, resume and fork spells it all out.
import type { ThreadSettings } from '../model/thread/thread';

/** A tool's call can wait for a whole task. */
const TOOL_SECONDS = 3600;

/** How Codex starts `codex-threads mcp`. */
export interface ToolServer {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** The names of the variables that it gets from Codex's own. */
  passedOn: string[];
}

/** What we add to a thread. */
export interface Surroundings {
  /** Variables for its commands. */
  env: Record<string, string>;
  tools?: ToolServer;
}

/** A thread that exists, or else the choice that was made for a new one. */
export interface Whom {
  threadId?: string;
  agentTools?: boolean;
}

export type SurroundingsOf = (cwd: string | null, whom: Whom) => Promise<Surroundings>;

/** Which temporary folders a thread in a worktree may not write in. */
export type Confinement = Record<'excludeSlashTmp' | 'excludeTmpdirEnvVar', boolean>;

/** Each variable has a key of its own, which leaves the rest of the user's `shell_environment_policy.set` as it is. */
export function surroundingsConfig({ env }: Surroundings): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [`shell_environment_policy.set.${name}`, value]),
  );
}

/** Choosing the tools is the user's approval of each call. */
function toolsConfig({ tools }: Surroundings): object {
  if (!tools) return {};
  const { passedOn, ...program } = tools;
  const terms = { env_vars: passedOn, default_tools_approval_mode: 'approve', tool_timeout_sec: TOOL_SECONDS };
  return { 'mcp_servers.codex_threads': { ...program, ...terms, required: true, startup_timeout_sec: 60 } };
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
    ...toolsConfig(around),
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
    ...toolsConfig(around),
  };
}
