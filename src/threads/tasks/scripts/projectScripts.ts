import { createHash } from 'node:crypto';
import path from 'node:path';
import { isWithin, pathKey } from '../../../base/disk/pathKey';
import { mainCheckoutOf } from '../../../git/checkout';
import { usersCheckout } from '../../changes/lineage';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Catalog } from '../../status/catalog';
import { SCRIPT_CHOICES, type ScriptChoices, type Task } from '../../storage/fileFormats';
import { RecordStore } from '../../storage/recordStore';
import { DEFAULT_CHECK_SECONDS, type RecordedSettings, type SettingsSource } from '../recordedSettings';
import { type Environment, environmentIfSound } from './environment';

const NO_CHOICES: ScriptChoices = { answers: {}, checks: {} };

/** Where a thread's scripts come from, and where they run. */
export interface Site {
  task: Task;
  /** The root of the user's checkout. */
  checkout: string;
  /** The thread's folder, from the worktree's root. */
  subfolder: string;
  /** What every script is told. */
  env: Record<string, string>;
}

export interface CheckCommand {
  script: string;
  cwd: string;
  seconds: number;
  /** The user has seen it and agreed to it, so it runs unasked. */
  chosen: boolean;
  isSetting: boolean;
}

/** Agreeing to a check, which runs in the sandbox, is not agreeing to the same text outside it. */
export const asCheck = (script: string): string => script && `check\0${script}`;

const hashOf = (script: string): string => createHash('sha256').update(script).digest('hex');

/** A repository's scripts, and what the user has said about them. */
export class ProjectScripts {
  private readonly store: RecordStore<ScriptChoices>;

  constructor(
    private readonly parts: { catalog: Catalog; records: FileRecords; settings: RecordedSettings },
    private readonly options: SettingsSource & { storage: string; warn(text: string): void },
  ) {
    this.store = new RecordStore(options.storage, SCRIPT_CHOICES, options.warn);
  }

  get policy(): 'ask' | 'always' | 'never' {
    return this.options.worktreeSetup?.() ?? 'ask';
  }

  async siteOf(task: Task, cwd?: string): Promise<Site> {
    const { folder, repository } = task.worktree;
    const checkout = await usersCheckout(this.parts.records.tasks, task.sourceRoot, repository);
    const own = cwd ?? (await this.parts.catalog.settings(task.threadId)).cwd ?? folder;
    const subfolder = isWithin(pathKey(own), pathKey(folder)) ? path.relative(folder, own) : '';
    const env = { CODEX_WORKTREE_PATH: folder, CODEX_SOURCE_TREE_PATH: mainCheckoutOf(repository) ?? checkout };
    return { task, checkout, subfolder, env };
  }

  environment({ checkout }: Site): Environment | null {
    return environmentIfSound(checkout);
  }

  /** Undefined if the user has not been asked about this text in this repository. */
  answerTo({ task }: Site, script: string): boolean | undefined {
    return this.store.get(pathKey(task.worktree.repository))?.answers[hashOf(script)];
  }

  /** For one of the repository's own scripts. */
  mayRun(site: Site, script: string): boolean {
    return this.policy === 'always' || this.answerTo(site, script) === true;
  }

  async answer(site: Site, scripts: string[], yes: boolean): Promise<void> {
    const answers = Object.fromEntries(scripts.filter(Boolean).map((script) => [hashOf(script), yes]));
    await this.change(site, (before) => ({ ...before, answers: { ...before.answers, ...answers } }));
  }

  /** The setting, else what the user has typed for the project, else the repository's test action. */
  checkCommand(site: Site): CheckCommand | null {
    const { folder, repository } = site.task.worktree;
    const typed = this.store.get(pathKey(repository))?.checks[site.subfolder]?.typed ?? '';
    const project = path.join(site.checkout, site.subfolder);
    const { setting, seconds } = this.parts.settings.checkIn(project, this.options.checkSettings?.());
    const test = setting || typed ? '' : this.environment(site)?.test;
    if (test) return { script: test, cwd: folder, seconds, chosen: this.mayRun(site, asCheck(test)), isSetting: false };
    const script = setting || typed;
    return script
      ? { script, cwd: path.join(folder, site.subfolder), seconds, chosen: true, isSetting: setting !== '' }
      : null;
  }

  async chooseCheck(site: Site, typed: string): Promise<void> {
    const check = { typed: typed.trim(), setting: '', seconds: DEFAULT_CHECK_SECONDS };
    await this.change(site, (before) => ({ ...before, checks: { ...before.checks, [site.subfolder]: check } }));
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  private change({ task }: Site, change: (before: ScriptChoices) => ScriptChoices): Promise<unknown> {
    return this.store.update(pathKey(task.worktree.repository), (stored) => {
      const after = change(stored ?? NO_CHOICES);
      return JSON.stringify(after) === JSON.stringify(stored) ? undefined : after;
    });
  }
}
