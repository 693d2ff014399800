import * as z from 'zod/mini';
import { modeOf, type Sandbox, type ThreadSettings } from '../../model/thread/thread';

const text = z.nullish(z.string());
const flag = z.optional(z.boolean());

const WireSandbox = z.object({
  type: z.string(),
  writableRoots: z.optional(z.array(z.string())),
  networkAccess: z.optional(z.unknown()),
  excludeTmpdirEnvVar: flag,
  excludeSlashTmp: flag,
});

/** Parses the answer to a start, resume or fork, and also `thread/settings/updated`, which renames two fields. */
export const WireSettings = z.object({
  cwd: z.string(),
  model: z.string(),
  modelProvider: text,
  reasoningEffort: text,
  effort: text,
  sandbox: z.optional(WireSandbox),
  sandboxPolicy: z.optional(WireSandbox),
  activePermissionProfile: z.nullish(z.object({ id: z.string() })),
  approvalPolicy: z.union([z.string(), z.object({ granular: z.record(z.string(), z.boolean()) })]),
  approvalsReviewer: text,
  collaborationMode: z.nullish(z.object({ mode: z.string() })),
  serviceTier: text,
});

function toSandbox(wire: z.infer<typeof WireSandbox> | undefined): Sandbox | null {
  if (wire?.type === 'readOnly') return { mode: 'read-only' };
  if (wire?.type === 'dangerFullAccess') return { mode: 'danger-full-access' };
  if (wire?.type !== 'workspaceWrite') return null;
  const { writableRoots = [], excludeTmpdirEnvVar = false, excludeSlashTmp = false } = wire;
  const networkAccess = wire.networkAccess === true;
  return { mode: 'workspace-write', writableRoots, networkAccess, excludeTmpdirEnvVar, excludeSlashTmp };
}

export function toSettings(wire: z.infer<typeof WireSettings>): ThreadSettings {
  const profile = wire.activePermissionProfile?.id;
  return {
    cwd: wire.cwd,
    model: wire.model,
    modelProvider: wire.modelProvider ?? null,
    effort: wire.reasoningEffort ?? wire.effort ?? null,
    sandbox: toSandbox(wire.sandbox ?? wire.sandboxPolicy),
    // Built-in profiles, such as ":workspace", say no more than the sandbox does.
    permissionProfile: profile && !profile.startsWith(':') ? profile : null,
    approvalPolicy: wire.approvalPolicy,
    approvalsReviewer: wire.approvalsReviewer ?? null,
    mode: modeOf(wire.collaborationMode?.mode),
    serviceTier: wire.serviceTier ?? null,
  };
}

/**
 * Returns the parameters that make a resume or fork keep these settings. Codex takes a missing one from today's config,
 * which can allow more, so every part of the sandbox is spelt out and an unknown sandbox becomes read-only.
 */
export function retainSettings(settings: ThreadSettings): object {
  const { cwd, model, modelProvider, effort, sandbox, permissionProfile, approvalPolicy, approvalsReviewer } = settings;
  const config: Record<string, unknown> = effort ? { model_reasoning_effort: effort } : {};
  if (sandbox?.mode === 'workspace-write' && !permissionProfile) {
    config.sandbox_workspace_write = {
      writable_roots: sandbox.writableRoots,
      network_access: sandbox.networkAccess,
      exclude_tmpdir_env_var: sandbox.excludeTmpdirEnvVar,
      exclude_slash_tmp: sandbox.excludeSlashTmp,
    };
  }
  const access = permissionProfile ? { permissions: permissionProfile } : { sandbox: sandbox?.mode ?? 'read-only' };
  return {
    cwd,
    model,
    modelProvider,
    approvalPolicy,
    approvalsReviewer: approvalsReviewer ?? 'user',
    serviceTier: settings.serviceTier ?? undefined,
    config,
    ...access,
  };
}

/**
 * Builds `thread/settings/update`. The sandbox may come from a profile, and a mode can have another client's
 * instructions, so each is sent only when it is what changes.
 */
export function updateSettings(settings: ThreadSettings, before: ThreadSettings): object {
  const { cwd, model, effort, approvalPolicy, sandbox } = settings;
  const collaborationMode = {
    mode: settings.mode,
    settings: { model, reasoning_effort: effort, developer_instructions: null },
  };
  return {
    cwd,
    model,
    effort: effort ?? undefined,
    approvalPolicy,
    sandboxPolicy: sandbox === before.sandbox ? undefined : toPolicy(sandbox),
    collaborationMode: settings.mode === before.mode ? undefined : collaborationMode,
  };
}

/** An unknown sandbox becomes read-only. */
export function toPolicy(sandbox: Sandbox | null): object {
  const types = {
    'read-only': 'readOnly',
    'workspace-write': 'workspaceWrite',
    'danger-full-access': 'dangerFullAccess',
  };
  const { mode, ...limits } = sandbox ?? { mode: 'read-only' };
  return { type: types[mode], ...limits };
}

/** Which temporary folders a thread in a worktree may not write in. */
export type Confinement = Record<'excludeSlashTmp' | 'excludeTmpdirEnvVar', boolean>;

/** Narrows the config for a new thread. A change just after the start would be missing from the settings that Codex records. */
export function confinedConfig({ excludeSlashTmp, excludeTmpdirEnvVar }: Confinement): object {
  return {
    'sandbox_workspace_write.writable_roots': [],
    ...(excludeSlashTmp && { 'sandbox_workspace_write.exclude_slash_tmp': true }),
    ...(excludeTmpdirEnvVar && { 'sandbox_workspace_write.exclude_tmpdir_env_var': true }),
  };
}
