import * as z from 'zod/mini';
import { modeOf, type Sandbox, type ThreadSettings } from '../../model/thread/thread';
import { retainedConfig, type Surroundings } from '../threadConfig';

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
export function retainSettings(settings: ThreadSettings, around: Surroundings): object {
  const { cwd, model, modelProvider, sandbox, permissionProfile, approvalPolicy, approvalsReviewer } = settings;
  const access = permissionProfile ? { permissions: permissionProfile } : { sandbox: sandbox?.mode ?? 'read-only' };
  return {
    cwd,
    model,
    modelProvider,
    approvalPolicy,
    approvalsReviewer: approvalsReviewer ?? 'user',
    serviceTier: settings.serviceTier ?? undefined,
    config: retainedConfig(settings, around),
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
