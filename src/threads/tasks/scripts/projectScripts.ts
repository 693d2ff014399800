import { createHash } from 'node:crypto';
import path from 'node:path';
import { isWithin, pathKey } from '../../../base/disk/pathKey';
import { mainCheckoutOf } from '../../../git/checkout';
import { usersCheckout } from '../../changes/lineage';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Catalog } from '../../status/catalog';
import { SCRIPT_CHOICES, type ScriptChoices, type Task } from '../../storage/fileFormats';
import { RecordStore } from '../../storage/recordStore';
import type { Ports } from '../app/ports';
import { DEFAULT_CHECK_SECONDS, type RecordedSettings, type SettingsSource } from '../recordedSettings';
import { type Environment, environmentFolder, environmentIfSound } from './environment';

const NO_CHOICES: ScriptChoices = { answers: {}, checks: {} };

/** Where scripts come from, and the worktree in which they run. That need not be a task's. */
export interface Project {
  repository: string;
  /** The root of the user's checkout. */
  checkout: string;
  /** The root of the worktree. */
  folder: string;
  /** The project's folder, from either root. */
  subfolder: string;
  /** What every script is told. */
  env: Record<string, string>;
}

/** A task's project. */
export interface Site extends Project {
  task: Task;
}

/** The same scripts, to be run in another worktree. */
export function movedTo<T extends Project>(project: T, folder: string, port: number): T {
  return { ...project, folder, env: { ...project.env, CODEX_WORKTREE_PATH: folder, PORT: String(port) } };
}

/** The folder of the checkout that has `.codex/environments`, and the same folder of the worktree, where its scripts run. */
export function scriptFolders({ checkout, folder, subfolder }: Project): { source: string; cwd: string } {
  const within = environmentFolder(checkout, subfolder);
  return { source: path.join(checkout, within), cwd: path.join(folder, within) };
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

/** The answer about the network is kept among those about scripts, none of which can hold a NUL. */
const CHECK_NETWORK = 'network\0';

const hashOf = (script: string): string => createHash('sha256').update(script).digest('hex');

/** A repository's scripts, and what the user has said about them. */
export class ProjectScripts {
  private readonly store: RecordStore<ScriptChoices>;

  constructor(
    private readonly parts: { catalog: Catalog; ports: Ports; records: FileRecords; settings: RecordedSettings },
    private readonly options: SettingsSource & { storage: string; warn(text: string): void },
  ) {
    this.store = new RecordStore(options.storage, SCRIPT_CHOICES, options.warn);
  }

  get policy(): 'ask' | 'always' | 'never' {
    return this.options.worktreeSetup?.() ?? 'ask';
  }

  async siteOf(task: Task, cwd?: string): Promise<Site> {
    const { folder, repository } = task.worktree;
    const own = cwd ?? (await this.parts.catalog.settings(task.threadId)).cwd ?? folder;
    return {
      ...(await this.projectOf({ folder, repository }, task.sourceRoot, own, await this.parts.ports.of(task))),
      task,
    };
  }

  async projectOf(
    { folder, repository }: Pick<Project, 'folder' | 'repository'>,
    sourceRoot: string,
    cwd: string,
    port: number,
  ): Promise<Project> {
    const checkout = await usersCheckout(this.parts.records.tasks, sourceRoot, repository);
    const subfolder = isWithin(pathKey(cwd), pathKey(folder)) ? path.relative(folder, cwd) : '';
    const env = {
      CODEX_WORKTREE_PATH: folder,
      CODEX_SOURCE_TREE_PATH: mainCheckoutOf(repository) ?? checkout,
      PORT: String(port),
    };
    return { repository, checkout, folder, subfolder, env };
  }

  environment(project: Project): Environment | null {
    return environmentIfSound(scriptFolders(project).source);
  }

  /** Undefined if the user has not been asked about this text in this repository. */
  answerTo({ repository }: Project, script: string): boolean | undefined {
    return this.store.get(pathKey(repository))?.answers[hashOf(script)];
  }

  /** For one of the repository's own scripts. */
  mayRun(site: Project, script: string): boolean {
    return this.policy === 'always' || this.answerTo(site, script) === true;
  }

  async answer(site: Project, scripts: string[], yes: boolean): Promise<void> {
    const answers = Object.fromEntries(scripts.filter(Boolean).map((script) => [hashOf(script), yes]));
    await this.change(site, (before) => ({ ...before, answers: { ...before.answers, ...answers } }));
  }

  /** The setting, else what the user has typed for the project, else the repository's test action. */
  checkCommand(site: Project): CheckCommand | null {
    const { folder, repository } = site;
    const typed = this.store.get(pathKey(repository))?.checks[site.subfolder]?.typed ?? '';
    const project = path.join(site.checkout, site.subfolder);
    const { setting, seconds } = this.parts.settings.checkIn(project, this.options.checkSettings?.());
    const test = setting || typed ? '' : this.environment(site)?.test;
    if (test)
      return {
        script: test,
        cwd: scriptFolders(site).cwd,
        seconds,
        chosen: this.mayRun(site, asCheck(test)),
        isSetting: false,
      };
    const script = setting || typed;
    return script
      ? { script, cwd: path.join(folder, site.subfolder), seconds, chosen: true, isSetting: setting !== '' }
      : null;
  }

  /** Whether the user lets the repository's checks use the network, and the machine's own services. */
  checksAreOnline(project: Project): boolean {
    return this.answerTo(project, CHECK_NETWORK) === true;
  }

  chooseNetwork(project: Project, online: boolean): Promise<void> {
    return this.answer(project, [CHECK_NETWORK], online);
  }

  async chooseCheck(site: Project, typed: string): Promise<void> {
    const check = { typed: typed.trim(), setting: '', seconds: DEFAULT_CHECK_SECONDS };
    await this.change(site, (before) => ({ ...before, checks: { ...before.checks, [site.subfolder]: check } }));
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  private change({ repository }: Project, change: (before: ScriptChoices) => ScriptChoices): Promise<unknown> {
    return this.store.update(pathKey(repository), (stored) => {
      const after = change(stored ?? NO_CHOICES);
      return JSON.stringify(after) === JSON.stringify(stored) ? undefined : after;
    });
  }
}
