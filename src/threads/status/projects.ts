import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { type Checkout, checkoutOf } from '../../base/disk/checkout';
import { baseName, isWithin, pathKey } from '../../base/disk/pathKey';
import { Lane } from '../../base/lanes';
import { Signal } from '../../base/signal';
import { byRecency, type ThreadSummary } from '../../model/thread/thread';
import type { Project } from '../../model/tree/threadFamilies';

/** What the disk says about a folder. All are keys. */
interface Place {
  real: string;
  checkout: Checkout | null;
}

const NO_FOLDER: Project = { key: '', name: 'No folder', folder: null, inWorkspace: false };

/** Tells which project a thread's folder belongs to: a workspace folder, through any spelling or Git worktree, or its own. */
export class Projects {
  /** Fires when a look at the disk has moved some folder to another project. */
  readonly onDidChange = new Signal();
  readonly workspace: Project[];
  private readonly places = new Map<string, Place>();
  private readonly projects = new Map<string, Project>();
  private readonly learning = new Lane();

  /** `homeOf` gives the folder that a worktree's was made from, which outlasts the worktree. */
  constructor(
    folders: { path: string; name: string }[],
    private readonly homeOf = (folder: string): string => folder,
  ) {
    this.workspace = folders.map(({ path, name }) => ({ key: pathKey(path), name, folder: path, inWorkspace: true }));
    for (const { path } of folders) this.learn(path);
  }

  /** Answers at once by the path's spelling, and looks at the disk in the background. */
  of(cwd: string | null): Project {
    if (cwd === null) return NO_FOLDER;
    const known = this.projects.get(cwd);
    if (known) return known;
    const project = this.decide(cwd);
    this.projects.set(cwd, project);
    this.learn(cwd);
    return project;
  }

  /** The newest unarchived thread that a user started in this workspace. */
  async newest(threads: Iterable<ThreadSummary>): Promise<ThreadSummary | null> {
    const started = [...threads].filter(({ kind, archived }) => kind === 'interactive' && !archived);
    return (await this.ours(started)).sort(byRecency)[0] ?? null;
  }

  /** Those of this workspace, once the disk has been looked at. */
  async ours(threads: ThreadSummary[]): Promise<ThreadSummary[]> {
    for (const { cwd } of threads) this.of(cwd);
    await this.learning.passed;
    return threads.filter(({ cwd }) => this.of(cwd).inWorkspace);
  }

  private learn(folder: string): void {
    void this.learning.run(async () => {
      if (!this.places.has(folder)) this.places.set(folder, await placeOf(folder));
      const project = this.decide(folder);
      if (this.projects.get(folder)?.key === project.key) return;
      this.projects.set(folder, project);
      this.onDidChange.fire();
    });
  }

  private decide(cwd: string): Project {
    const place = this.places.get(cwd);
    const key = place?.real ?? pathKey(cwd);
    const placeOfProject = (project: Project): Place | undefined => this.places.get(project.folder ?? '');
    const containing = this.workspace.filter(
      (p) => isWithin(pathKey(cwd), p.key) || isWithin(key, placeOfProject(p)?.real ?? p.key),
    );
    const sibling = this.workspace.find((project) => {
      const [ours, theirs] = [placeOfProject(project)?.checkout, place?.checkout];
      return ours && theirs && ours.repository === theirs.repository && ours.root !== theirs.root;
    });
    const deepest = containing.sort((a, b) => b.key.length - a.key.length)[0];
    const home = this.homeOf(cwd);
    if (!deepest && !sibling && home !== cwd) return this.of(home);
    return deepest ?? sibling ?? { key, name: baseName(cwd), folder: cwd, inWorkspace: false };
  }
}

async function placeOf(folder: string): Promise<Place> {
  const real = path.isAbsolute(folder) ? await realpath(folder).catch(() => null) : null;
  return { real: pathKey(real ?? folder), checkout: real ? await checkoutOf(real).catch(() => null) : null };
}
