import { wellFormedJson } from '../../base/json';
import type { Access, ThreadSettings } from '../../model/thread/thread';
import { type Surroundings, surroundingsConfig } from '../threadConfig';

export type ConfigValue = string | number | boolean | null | ConfigValue[] | { [key: string]: ConfigValue };

/** The options of `codex exec fork`, named after its flags. */
export interface ExecOptions {
  model?: string;
  sandbox?: Access;
  images?: string[];
  /** Values by dotted key, or `key=value` lines as `-c` takes them. */
  config?: Record<string, ConfigValue> | string[];
  enable?: string[];
  disable?: string[];
  outputSchema?: string;
  outputLastMessage?: string;
  ephemeral?: boolean;
  skipGitRepoCheck?: boolean;
  strictConfig?: boolean;
  ignoreRules?: boolean;
  ignoreUserConfig?: boolean;
  dangerouslyBypassApprovalsAndSandbox?: boolean;
  dangerouslyBypassHookTrust?: boolean;
}

export interface ExecFork extends ExecOptions {
  sourceThreadId: string;
  settings: ThreadSettings;
  text?: string;
  surroundings?: Surroundings;
}

/** Each value is joined to its flag, so that none can be read as a flag itself. The prompt goes on stdin. */
export function forkArguments(fork: ExecFork): string[] {
  const flags = {
    config: overrides(fork),
    model: fork.model,
    image: fork.images,
    enable: fork.enable,
    disable: fork.disable,
    'output-schema': fork.outputSchema,
    'output-last-message': fork.outputLastMessage,
    ephemeral: fork.ephemeral,
    'skip-git-repo-check': fork.skipGitRepoCheck,
    'strict-config': fork.strictConfig,
    'ignore-rules': fork.ignoreRules,
    'ignore-user-config': fork.ignoreUserConfig,
    'dangerously-bypass-approvals-and-sandbox': fork.dangerouslyBypassApprovalsAndSandbox,
    'dangerously-bypass-hook-trust': fork.dangerouslyBypassHookTrust,
  };
  const options = Object.entries(flags).flatMap(([name, given]) =>
    [given].flat().flatMap((value) => (value === true ? `--${name}` : value ? `--${name}=${value}` : [])),
  );
  return ['exec', 'fork', '--json', ...options, '--', fork.sourceThreadId, ...(fork.text === undefined ? [] : ['-'])];
}

/** The last override wins, so the order is the source's settings, the caller's config, then the chosen sandbox. */
function overrides({ settings, sandbox, config = [], surroundings }: ExecFork): string[] {
  // `exec fork` refuses --sandbox and --full-auto, so access is passed as config.
  const access = settings.permissionProfile
    ? assignments({ default_permissions: settings.permissionProfile })
    : assignments({ sandbox_mode: settings.sandbox?.mode ?? 'read-only' });
  const callers = Array.isArray(config) ? config : assignments(config);
  const around = surroundings ? assignments(surroundingsConfig(surroundings)) : [];
  return [...inherited(settings), ...around, ...(sandbox ? [...callers, ...access] : [...access, ...callers])];
}

/** Every limit is spelt out, because Codex takes a missing one from today's config, which can allow more. */
function inherited(settings: ThreadSettings): string[] {
  const limits = settings.sandbox?.mode === 'workspace-write' ? settings.sandbox : null;
  return assignments({
    model: settings.model,
    model_provider: settings.modelProvider,
    model_reasoning_effort: settings.effort,
    service_tier: settings.serviceTier,
    // Codex 0.177 refuses to start with "untrusted" in its config.
    approval_policy: settings.approvalPolicy === 'untrusted' ? null : settings.approvalPolicy,
    approvals_reviewer: settings.approvalsReviewer ?? 'user',
    'sandbox_workspace_write.writable_roots': limits?.writableRoots ?? [],
    'sandbox_workspace_write.network_access': limits?.networkAccess ?? false,
    'sandbox_workspace_write.exclude_tmpdir_env_var': limits?.excludeTmpdirEnvVar ?? false,
    'sandbox_workspace_write.exclude_slash_tmp': limits?.excludeSlashTmp ?? false,
  });
}

/** A key whose value is null is left out, because TOML has no null. */
function assignments(values: Record<string, ConfigValue>, spell = (key: string): string => key): string[] {
  return Object.entries(values).flatMap(([key, value]) => (value === null ? [] : `${spell(key)}=${toml(value)}`));
}

/** An inline TOML value. JSON spells strings, numbers and booleans the same way. */
function toml(value: ConfigValue): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(',')}]`;
  return typeof value === 'object' && value ? `{${assignments(value, toml).join(',')}}` : wellFormedJson(value);
}
