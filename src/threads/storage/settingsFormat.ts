import * as z from 'zod/mini';
import type { Format } from './recordStore';

const check = { setting: z.string(), seconds: z.number() };

/** The user's own settings for checks, and those that hold in each of the workspace's folders. */
const CheckSettings = z.object({ ...check, folders: z.optional(z.array(z.object({ folder: z.string(), ...check }))) });
export type CheckSettings = z.infer<typeof CheckSettings>;

export const WorkspaceSettings = z.object({
  workspace: z.string(),
  executable: z.string(),
  openAiExtension: z.nullable(z.string()),
  worktreeSetup: z.enum(['ask', 'always', 'never']),
  snapshots: z.boolean(),
  snapshotDays: z.number(),
  snapshotMegabytes: z.number(),
  worktreeFolder: z.string(),
  copyToWorktrees: z.array(z.string()),
  checks: CheckSettings,
  // A release that does not know this field drops it until a window writes it again, so it has not raised the version.
  tasksAtOnce: z.optional(z.number()),
});
export type WorkspaceSettings = z.infer<typeof WorkspaceSettings>;

/** There is one record. It has an entry for each workspace, and the one that was written last comes last. */
export const SETTINGS: Format<WorkspaceSettings[]> = {
  noun: 'copy of the settings',
  folder: 'settings',
  schema: z.array(WorkspaceSettings),
};
