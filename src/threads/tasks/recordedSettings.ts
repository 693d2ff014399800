import { isDeepStrictEqual } from 'node:util';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { DEFAULT_TASKS_AT_ONCE } from '../../model/backlog/entry';
import { DEFAULT_FORK_SETTINGS, type ForkSettings } from '../snapshots/settings';
import { RecordStore } from '../storage/recordStore';
import { type CheckSettings, SETTINGS, WorkspaceSettings } from '../storage/settingsFormat';

export const DEFAULT_CHECK_SECONDS = 600;
const KEY = 'settings';

const DEFAULTS: Omit<WorkspaceSettings, 'workspace'> = {
  ...DEFAULT_FORK_SETTINGS,
  executable: '',
  openAiExtension: null,
  worktreeSetup: 'ask',
  checks: { setting: '', seconds: DEFAULT_CHECK_SECONDS },
};

/** Where a process gets its settings: a window from its editor, and any other from the record. */
export interface SettingsSource {
  executable(): string;
  openAiExtension?(): string | null;
  forkSettings?(): ForkSettings;
  worktreeSetup?(): WorkspaceSettings['worktreeSetup'];
  checkSettings?(): CheckSettings;
  tasksAtOnce?(): number;
  /** They come from the record, and so are not written back to it. */
  areRecorded?: boolean;
}

/** The one record by which the editor's settings reach a process that has no editor. */
export class RecordedSettings {
  private readonly store: RecordStore<WorkspaceSettings[]>;
  private readonly workspace: string;

  constructor({ storage, workspace, warn }: { storage: string; workspace: string; warn(text: string): void }) {
    this.store = new RecordStore(storage, SETTINGS, warn);
    this.workspace = workspace;
  }

  async write(source: SettingsSource): Promise<void> {
    if (source.areRecorded) return;
    const { workspace } = this;
    const given: WorkspaceSettings = {
      workspace,
      ...(source.forkSettings?.() ?? DEFAULT_FORK_SETTINGS),
      executable: source.executable(),
      openAiExtension: source.openAiExtension?.() ?? null,
      worktreeSetup: source.worktreeSetup?.() ?? DEFAULTS.worktreeSetup,
      checks: source.checkSettings?.() ?? DEFAULTS.checks,
      tasksAtOnce: source.tasksAtOnce?.(),
    };
    // An editor passes on whatever its settings file holds, and one wrong type must not spoil the record.
    const sound = Object.entries(WorkspaceSettings.shape).flatMap(([name, schema]) => {
      const { success, data } = schema.safeParse(given[name as keyof WorkspaceSettings]);
      return success && data !== undefined ? [[name, data]] : [];
    });
    const entry: WorkspaceSettings = { ...DEFAULTS, ...Object.fromEntries(sound) };
    await this.store.update(KEY, (entries) =>
      isDeepStrictEqual(entries?.at(-1), entry)
        ? undefined
        : [...(entries ?? []).filter((each) => each.workspace !== workspace), entry],
    );
  }

  /** It follows the record, except that the choice of Codex is made once: a window starts another keeper for another. */
  source(): Required<SettingsSource> {
    const { executable, openAiExtension } = this.entries().find(this.isOwn) ?? this.read();
    return {
      executable: () => executable,
      openAiExtension: () => openAiExtension,
      forkSettings: () => this.read(),
      worktreeSetup: () => this.read().worktreeSetup,
      checkSettings: () => this.read().checks,
      tasksAtOnce: () => this.read().tasksAtOnce ?? DEFAULT_TASKS_AT_ONCE,
      areRecorded: true,
    };
  }

  /** A folder outside this workspace gets the user's own command, or else that of the last workspace that had the folder. */
  checkIn(folder: string, own = DEFAULTS.checks): { setting: string; seconds: number } {
    const nearest = ({ folders = [] }: CheckSettings): CheckSettings | undefined =>
      folders
        .filter((each) => isWithin(pathKey(folder), pathKey(each.folder)))
        .sort((a, b) => b.folder.length - a.folder.length)[0];
    const others = own.setting ? [] : this.entries().filter((each) => !this.isOwn(each));
    const { setting, seconds } = nearest(own) ?? others.flatMap(({ checks }) => nearest(checks) ?? []).at(-1) ?? own;
    return { setting, seconds };
  }

  /** The name under which an editor last had this real folder open, which can be a link or a workspace's file. */
  workspaceWith(folder: string): string | undefined {
    const having = this.entries().filter(({ checks }) =>
      checks.folders?.some((each) => pathKey(each.folder) === pathKey(folder)),
    );
    return having.at(-1)?.workspace;
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  private readonly isOwn = ({ workspace }: WorkspaceSettings): boolean => workspace === this.workspace;

  private entries(): WorkspaceSettings[] {
    return this.store.get(KEY) ?? [];
  }

  /** What a workspace can set comes only from its own entry. The rest is the machine's, so the last window's word counts. */
  private read(): typeof DEFAULTS {
    const entries = this.entries();
    const last = entries.at(-1) ?? DEFAULTS;
    const { snapshots, copyToWorktrees, checks, tasksAtOnce = last.tasksAtOnce } = entries.find(this.isOwn) ?? DEFAULTS;
    return { ...last, snapshots, copyToWorktrees, tasksAtOnce, checks: { ...last.checks, folders: checks.folders } };
  }
}
