import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { modeOf, type Sandbox, type ThreadSettings } from '../../model/thread/thread';

const text = z.nullish(z.string());
const flag = z.optional(z.boolean());
const anything = z.optional(z.unknown());

/** What `turn_context` and `thread_settings_applied` hold between them. */
const fields = z.object({
  cwd: text,
  model: text,
  model_provider_id: text,
  effort: text,
  reasoning_effort: text,
  approval_policy: anything,
  approvals_reviewer: text,
  collaboration_mode: z.catch(z.nullish(z.object({ mode: text })), null),
  service_tier: text,
  sandbox_policy: anything,
  permission_profile: anything,
  active_permission_profile: z.nullish(z.object({ id: z.string() })),
});
const line = z.union([
  z.pipe(
    z.object({ thread_settings: fields }),
    z.transform((event) => event.thread_settings),
  ),
  fields,
]);
const folderLine = compiled(z.object({ cwd: text, thread_settings: z.optional(z.object({ cwd: text })) }));
const modelLine = z.object({ model: text });

const approvalPolicy = z.union([z.string(), z.object({ granular: z.record(z.string(), z.boolean()) })]);

const policy = z.object({
  type: text,
  /** The name of `type` in 0.42. */
  mode: text,
  writable_roots: z.optional(z.array(z.string())),
  network_access: flag,
  exclude_tmpdir_env_var: flag,
  exclude_slash_tmp: flag,
});

const entry = z.object({
  access: z.string(),
  path: z.object({ path: text, value: z.optional(z.object({ kind: z.string(), subpath: text })) }),
});
const profile = z.object({
  type: z.string(),
  network: anything,
  file_system: z.optional(z.object({ type: z.string(), entries: z.optional(z.array(entry)) })),
});

const READ_ONLY: Sandbox = { mode: 'read-only' };

export function parseFolder(payload: unknown): string | null {
  const found = folderLine.safeParse(payload).data;
  return found?.thread_settings?.cwd ?? found?.cwd ?? null;
}

export function parseModel(context: unknown): string | null {
  return modelLine.safeParse(context).data?.model ?? null;
}

/** Forks and resumes are given these, so access that is recorded but not understood reads as read-only. */
export function parseSettings(payload: unknown): ThreadSettings | null {
  const found = line.safeParse(payload).data;
  if (!found) return null;
  const cwd = found.cwd ?? null;
  const profileId = found.active_permission_profile?.id;
  // Codex's own profiles are named ":workspace" and the like.
  const permissionProfile = profileId && !profileId.startsWith(':') ? profileId : null;
  return {
    cwd,
    model: found.model ?? null,
    modelProvider: found.model_provider_id ?? null,
    effort: found.effort ?? found.reasoning_effort ?? null,
    // The profile comes first: Codex's `sandbox_policy` says workspace-write even where the folder is not writable.
    sandbox: found.permission_profile
      ? sandboxOfProfile(found.permission_profile, cwd)
      : sandboxOfPolicy(found.sandbox_policy, cwd),
    permissionProfile,
    approvalPolicy: approvalPolicy.safeParse(found.approval_policy).data ?? null,
    approvalsReviewer: found.approvals_reviewer ?? null,
    mode: modeOf(found.collaboration_mode?.mode),
    serviceTier: found.service_tier ?? null,
  };
}

function sandboxOfPolicy(json: unknown, cwd: string | null): Sandbox | null {
  if (!json) return null;
  const found = policy.safeParse(json).data;
  const mode = found?.type ?? found?.mode;
  if (mode === 'danger-full-access') return { mode };
  if (!found || mode !== 'workspace-write') return READ_ONLY;
  return {
    mode,
    writableRoots: (found.writable_roots ?? []).filter((root) => root !== cwd),
    networkAccess: found.network_access ?? false,
    excludeTmpdirEnvVar: found.exclude_tmpdir_env_var ?? false,
    excludeSlashTmp: found.exclude_slash_tmp ?? false,
  };
}

function sandboxOfProfile(json: unknown, cwd: string | null): Sandbox {
  const found = profile.safeParse(json).data;
  if (found?.type === 'disabled') return { mode: 'danger-full-access' };
  if (found?.type !== 'managed') return READ_ONLY;
  const networkAccess = found.network === 'enabled';
  if (found.file_system?.type === 'unrestricted' && networkAccess) return { mode: 'danger-full-access' };

  const entries = found.file_system?.entries ?? [];
  const writable = entries.filter(({ access }) => access === 'write').map(({ path }) => path);
  const roots = new Set(writable.flatMap(({ path }) => path ?? []));
  const writes = (kind: string): boolean => writable.some(({ value }) => value?.kind === kind && !value.subpath);
  const writesFolder =
    (cwd !== null && roots.has(cwd)) || writes('project_roots') || writes('current_working_directory');
  // A sandbox mode cannot deny a path, and would make one inside a writable root writable.
  const denies = entries.some(({ access }) => access !== 'read' && access !== 'write');
  if (!writesFolder || denies) return READ_ONLY;
  return {
    mode: 'workspace-write',
    writableRoots: [...roots].filter((root) => root !== cwd),
    networkAccess,
    excludeTmpdirEnvVar: !writes('tmpdir'),
    excludeSlashTmp: !writes('slash_tmp'),
  };
}
