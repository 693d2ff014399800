import type { TurnStatus } from '../transcript/transcript';

export const ACCESS_MODES = ['read-only', 'workspace-write', 'danger-full-access'] as const;
export type Access = (typeof ACCESS_MODES)[number];

export const MODES = ['default', 'plan'] as const;
export type Mode = (typeof MODES)[number];

/** Older versions had further modes, all of which change files. */
export function modeOf(name: string | null | undefined): Mode | null {
  return name ? (name === 'plan' ? name : 'default') : null;
}

export type Sandbox =
  | { mode: 'read-only' }
  | {
      mode: 'workspace-write';
      /** Writable besides the thread's folder. */
      writableRoots: string[];
      networkAccess: boolean;
      excludeTmpdirEnvVar: boolean;
      excludeSlashTmp: boolean;
    }
  | { mode: 'danger-full-access' };

/** Spelt as the app-server spells it: `untrusted`, `on-request`, `never` or the granular object. */
export type ApprovalPolicy = string | { granular: Record<string, boolean> };

/** What a thread's next turn runs with. A field is null where the writer did not record it. */
export interface ThreadSettings {
  cwd: string | null;
  model: string | null;
  modelProvider: string | null;
  effort: string | null;
  sandbox: Sandbox | null;
  /** A profile that the user defined, which can deny more than `sandbox` is able to say. */
  permissionProfile: string | null;
  approvalPolicy: ApprovalPolicy | null;
  approvalsReviewer: string | null;
  mode: Mode | null;
  serviceTier: string | null;
}

export const NO_SETTINGS: ThreadSettings = {
  cwd: null,
  model: null,
  modelProvider: null,
  effort: null,
  sandbox: null,
  permissionProfile: null,
  approvalPolicy: null,
  approvalsReviewer: null,
  mode: null,
  serviceTier: null,
};

export interface TokenUsage {
  /** Tokens spent over the whole thread, inherited turns included. */
  total: number;
  /** Tokens in the latest model request and its answer. */
  inContext: number;
  contextWindow: number | null;
}

export type ThreadKind = 'interactive' | 'exec' | 'subagent';
export type ThreadStatus = 'idle' | 'running' | 'needsYou' | 'failed';
export function isBusy(status: ThreadStatus): boolean {
  return status === 'running' || status === 'needsYou';
}

export const CLIENTS = ['terminal', 'editor', 'desktop', 'exec', 'other'] as const;
export type Client = (typeof CLIENTS)[number];

/** What the rollout files say about a thread, without its transcript. Times are milliseconds since the epoch. */
export interface ThreadSummary {
  id: string;
  /** The latest name that Codex has for it. A fork starts with a copy of its source's. */
  name: string | null;
  /** One line: its own name, else its first own prompt, else a sub-agent's nickname, else a placeholder. */
  title: string;
  /** The current folder, which can differ from the one it began in. */
  cwd: string | null;
  kind: ThreadKind;
  client: Client;
  archived: boolean;
  /** Set for forks that a user made, never for sub-agents. */
  forkedFromId: string | null;
  parentThreadId: string | null;
  createdAt: number;
  updatedAt: number;
  /** Its last own turn. The file cannot tell a running turn from one whose writer died: both read `running`. */
  lastTurnStatus: TurnStatus | null;
}

/** Who has a thread loaded, and so which actions can reach it. */
export type Holder = 'nobody' | 'thisWindow' | 'otherWindow' | 'daemon' | 'exec' | 'otherProcess';

/** A thread as the public `list` command returns it. */
export interface Thread
  extends Pick<
    ThreadSummary,
    'id' | 'title' | 'name' | 'cwd' | 'kind' | 'archived' | 'forkedFromId' | 'parentThreadId' | 'updatedAt'
  > {
  status: ThreadStatus;
}

/** Where a fork left its source. */
export interface ForkPoint {
  inheritedTurns: number;
  lastInheritedTurnId: string | null;
}

/** Newest first; ties go to the greater id. */
export function byRecency(a: Pick<Thread, 'id' | 'updatedAt'>, b: Pick<Thread, 'id' | 'updatedAt'>): number {
  return b.updatedAt - a.updatedAt || (a.id < b.id ? 1 : -1);
}

/** The settings with another kind of access, in its narrowest form. The same kind keeps its details. */
export function withAccess(settings: ThreadSettings, mode: Access | undefined): ThreadSettings {
  if (!mode || mode === settings.sandbox?.mode) return settings;
  const limits = { writableRoots: [], networkAccess: false, excludeTmpdirEnvVar: false, excludeSlashTmp: false };
  return { ...settings, permissionProfile: null, sandbox: mode === 'workspace-write' ? { mode, ...limits } : { mode } };
}

export const APPROVAL_POLICIES = ['untrusted', 'on-request', 'never'] as const;

export interface SettingsChange {
  cwd?: string;
  model?: string;
  effort?: string;
  access?: Access;
  mode?: Mode;
  approvalPolicy?: (typeof APPROVAL_POLICIES)[number];
}

/** Only a fork can be given another provider. */
export function withChange(settings: ThreadSettings, change: SettingsChange & { provider?: string }): ThreadSettings {
  return {
    ...withAccess(settings, change.access),
    cwd: change.cwd ?? settings.cwd,
    modelProvider: change.provider?.trim() || settings.modelProvider,
    model: change.model?.trim() || settings.model,
    effort: change.effort?.trim() || settings.effort,
    mode: change.mode ?? settings.mode,
    approvalPolicy: change.approvalPolicy ?? settings.approvalPolicy,
  };
}

/** The settings as the `configure` command returns them. */
export type PublicSettings = Pick<ThreadSettings, 'model' | 'effort' | 'approvalPolicy' | 'cwd'> & {
  access: Access | null;
  mode: Mode;
};

export function publicSettings({ model, effort, sandbox, approvalPolicy, cwd, mode }: ThreadSettings): PublicSettings {
  return { model, effort, access: sandbox?.mode ?? null, approvalPolicy, cwd, mode: mode ?? 'default' };
}

export const SETTING_SUBJECTS = ['model', 'access', 'mode', 'approvalPolicy', 'cwd'] as const;

export interface SettingWords {
  setting: (typeof SETTING_SUBJECTS)[number];
  value: string;
}

/** The settings that have been changed since the running turn began. */
export function pendingSettings(running: ThreadSettings, next: ThreadSettings): SettingWords[] {
  const [before, after] = [settingWords(running), settingWords(next)];
  return after.filter(({ value }, index) => value !== before[index]?.value);
}

/** The settings that a user can change, each in words, which are empty where it is not known. */
export function settingWords({ cwd, model, effort, sandbox, approvalPolicy, mode }: ThreadSettings): SettingWords[] {
  return [
    { setting: 'cwd', value: cwd ?? '' },
    { setting: 'model', value: [model, effort].filter(Boolean).join(' ') },
    { setting: 'access', value: sandbox?.mode ?? '' },
    { setting: 'mode', value: mode ?? 'default' },
    {
      setting: 'approvalPolicy',
      value: typeof approvalPolicy === 'object' && approvalPolicy ? 'granular' : (approvalPolicy ?? ''),
    },
  ];
}
