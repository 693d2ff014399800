import fs from 'node:fs/promises';
import path from 'node:path';
import { Lanes } from '../../base/lanes';
import { findCheckout } from '../../git/checkout';
import { statOf, unlessMissing } from '../../git/disk';
import { type Git, GitError } from '../../git/git';
import { capture } from '../../git/store/capture';
import { nameFor, Store } from '../../git/store/store';
import type { Difference, Snapshot, Tree } from '../../model/forks/snapshot';

const STORE_NAME = /^[0-9a-f]{16}$/;
const OBJECT_ID = /^[0-9a-f]{40}$/;

const MOST_TIMED = 1000;

const treesIn = (name: string, trees: Tree[]): string[] =>
  trees.flatMap(({ store, tree }) => (store === name ? tree : []));

/** Takes, compares and reads snapshots, in one store for each repository. */
export class Snapshots {
  /** When this process last took or pruned any. */
  changedAt = 0;
  private readonly lanes = new Lanes();

  constructor(
    private readonly git: Git,
    readonly folder: string,
    /** Never read, even when a checkout holds them, as one of a home folder does. */
    private readonly privateFolders: string[],
  ) {}

  /** Of the whole checkout that holds this folder. */
  async take(cwd: string): Promise<Snapshot> {
    const { root, repository, head } = await findCheckout(this.git, cwd);
    const name = nameFor(repository);
    return this.lanes.run(root, async () => {
      const store = this.store(name);
      // Before any file is read, so that whatever is written afterwards has a later time.
      const at = Date.now();
      this.changedAt = at;
      await store.create();
      const real = await Promise.all(this.privateFolders.map((each) => fs.realpath(each).catch(() => each)));
      // A second go gets past a file that vanished while it was read, and past an index that a crash damaged.
      const files = await capture(this.git, store, root, real).catch(async (error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        if (/index file|invalid object/.test(error.message)) await store.forgetIndex(root);
        return capture(this.git, store, root, real);
      });
      return { ...files, store: name, root, head, at, approximate: false };
    });
  }

  async difference(before: Snapshot, after: Snapshot): Promise<Difference> {
    if (before.store !== after.store) throw new Error('Their files are in different repositories.');
    const oversized = [...new Set([...before.oversized, ...after.oversized])];
    const changes = before.tree === after.tree ? [] : await this.store(before.store).diff(before.tree, after.tree);
    return {
      store: before.store,
      // A file that outgrew the limit would otherwise read as deleted.
      changes: changes.filter((change) => !oversized.includes(change.path)),
      oversized,
      approximate: before.approximate || after.approximate,
    };
  }

  /** Whether the file is the checkout's own, and not ignored. */
  async wouldHold(root: string, name: string): Promise<boolean> {
    const listing = ['ls-files', '--cached', '--others', '--exclude-standard', '--', `:(literal)${name}`];
    return (await this.git.text(listing, { cwd: root })) !== '';
  }

  /** When each file that differs was last written, as far as that was between the snapshots. Call it just after `after`. */
  async timesOf(before: Snapshot, after: Snapshot): Promise<[name: string, at: number][]> {
    if (before.tree === after.tree || before.root !== after.root) return [];
    const times: [string, number][] = [];
    for (const { path: name } of (await this.difference(before, after)).changes.slice(0, MOST_TIMED)) {
      // A move or a copy can preserve a file's mtime, but not its ctime.
      const at = Math.floor((await statOf(after.root, name))?.ctimeMs ?? 0);
      if (before.at <= at && at <= after.at) times.push([name, at]);
    }
    return times;
  }

  /** Both arguments can come from a URI. */
  async read(store: string, id: string): Promise<Uint8Array> {
    if (!STORE_NAME.test(store) || !OBJECT_ID.test(id)) throw new Error('That is not a file in a snapshot.');
    return this.store(store).read(id);
  }

  store(name: string): Store {
    return new Store(this.git, path.join(this.folder, name));
  }

  storeOf(repository: string): Store {
    return this.store(nameFor(repository));
  }

  /** The bytes that all stores take. It starts no process if there are none. */
  async size(): Promise<number> {
    let bytes = 0;
    for (const name of await this.names()) bytes += await this.store(name).size();
    return bytes;
  }

  /** The bytes that these trees take together. */
  async sizeOf(trees: Tree[]): Promise<number> {
    let bytes = 0;
    for (const name of await this.names()) bytes += await this.store(name).sizeOf(treesIn(name, trees));
    return bytes;
  }

  /** As `Store.indexed`. */
  async indexed(): Promise<Tree[]> {
    const trees: Tree[] = [];
    for (const store of await this.names())
      trees.push(...(await this.store(store).indexed()).map((tree) => ({ store, tree })));
    return trees;
  }

  /** As `Store.prune`. */
  async prune(wanted: Tree[], since: number, spared: number): Promise<void> {
    for (const name of await this.names()) await this.store(name).prune(treesIn(name, wanted), since, spared);
  }

  /** As `Store.pruneTrials`. */
  async pruneTrials(since: number): Promise<void> {
    for (const name of await this.names()) await this.store(name).pruneTrials(since);
  }

  private async names(): Promise<string[]> {
    return ((await unlessMissing(fs.readdir(this.folder))) ?? []).filter((name) => STORE_NAME.test(name));
  }
}
