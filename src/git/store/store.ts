import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { replaceFile } from '../../base/disk/replaceFile';
import type { CountedChange, Entry } from '../../model/forks/snapshot';
import { unlessMissing } from '../disk';
import { fieldList, fields, type Git, type GitCall, NOWHERE } from '../git';
import { nameIn } from '../submodules';
import { treeDiff } from '../treeDiff';
import { BlobReader } from './blobReader';
import { PrivateFiles } from './privateFiles';

/** These outrank the checkout's own attributes, so that no filter runs and no line end is converted. */
const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding !eol !diff\n';
const NO_CONFIG = { GIT_CONFIG_GLOBAL: NOWHERE, GIT_CONFIG_NOSYSTEM: '1' };
const FEW_NAMES = 50;
const NO_OBJECT = '0'.repeat(40);

export type StoreCommand = (args: string[], input?: GitCall['input']) => Promise<Buffer>;

export function nameFor(folder: string): string {
  return createHash('sha256').update(folder).digest('hex').slice(0, 16);
}

/**
 * A bare repository of our own that holds one repository's snapshots. It borrows nothing from the user's,
 * so their `git gc` cannot take a file from it, and nothing of ours shows in their log or is pushed.
 */
export class Store {
  constructor(
    readonly git: Git,
    readonly folder: string,
  ) {}

  get privateFiles(): PrivateFiles {
    return new PrivateFiles(path.join(this.folder, 'private'), nameFor);
  }

  /** A folder for what lasts only while it is used. */
  get scratch(): string {
    return path.join(this.folder, 'scratch');
  }

  /** Runs Git in the store. */
  get call(): GitCall {
    return { cwd: this.folder, env: this.env };
  }

  readonly run: StoreCommand = (args, input) => this.git.bytes(args, { cwd: this.folder, env: this.env, input });

  /** The store is built in a temporary folder and then renamed, because another window may be creating it too. */
  async create(): Promise<void> {
    if (await unlessMissing(fs.stat(this.folder))) return;
    await fs.mkdir(path.dirname(this.folder), { recursive: true, mode: 0o700 });
    const draft = await fs.mkdtemp(`${this.folder}-`);
    try {
      await this.git.bytes(['init', '--bare', '--template=', '--shared=0600', '--object-format=sha1'], {
        cwd: draft,
        env: NO_CONFIG,
      });
      await Promise.all(['info', 'indexes', 'scratch'].map((name) => fs.mkdir(path.join(draft, name), 0o700)));
      await fs.writeFile(path.join(draft, 'info', 'attributes'), ATTRIBUTES, { mode: 0o600 });
      await fs.rename(draft, this.folder).catch(() => fs.access(this.folder));
    } finally {
      await fs.rm(draft, { recursive: true, force: true });
    }
  }

  /**
   * Runs commands on a checkout with our own index of it, so that Git need not read unchanged files again. Each caller
   * gets a hard link to that index, so windows need no lock. A copy would lose the index's modification time, which
   * Git uses to notice a file that was edited just as it was indexed.
   */
  withIndex<T>(root: string, use: (run: StoreCommand, index: string) => Promise<T>): Promise<T> {
    return this.withNewIndex(root, async (run, index) => {
      await unlessMissing(fs.link(this.indexOf(root), index));
      const result = await use(run, index);
      await unlessMissing(fs.rename(index, this.indexOf(root)));
      return result;
    });
  }

  /** Runs commands on a checkout with an index that does not exist yet, and is not kept. */
  withNewIndex<T>(root: string, use: (run: StoreCommand, index: string) => Promise<T>): Promise<T> {
    return this.withScratch((index) => {
      const env = { ...this.env, GIT_WORK_TREE: root, GIT_INDEX_FILE: index, GIT_INDEX_VERSION: '4' };
      return use((args, input) => this.git.bytes(args, { cwd: root, env, input }), index);
    });
  }

  /** Our own index of a checkout. */
  indexOf(root: string): string {
    return path.join(this.folder, 'indexes', nameFor(root));
  }

  async forgetIndex(root: string): Promise<void> {
    await fs.rm(this.indexOf(root), { force: true });
    await this.privateFiles.forgetIfEmpty(root);
  }

  /** Gives `use` a path that does not exist yet, and afterwards removes whatever is there. */
  async withScratch<T>(use: (file: string) => Promise<T>): Promise<T> {
    const file = path.join(this.scratch, randomUUID());
    return use(file).finally(() => fs.rm(file, { recursive: true, force: true }));
  }

  read(id: string): Promise<Buffer> {
    return this.run(['cat-file', 'blob', id]);
  }

  /** Gives `use` a `read` that starts no process for each file. */
  reading<T>(use: (read: Store['read']) => Promise<T>): Promise<T> {
    const reader = new BlobReader(() =>
      this.git.converse(['cat-file', '--batch'], { cwd: this.folder, env: this.env }),
    );
    return use(reader.read).finally(() => reader.close());
  }

  async has(tree: string, name: string): Promise<boolean> {
    return (await this.run(['--literal-pathspecs', 'ls-tree', tree, '--', name])).length > 0;
  }

  async write(content: Buffer): Promise<string> {
    return idIn(await this.run(['hash-object', '-w', '--no-filters', '--stdin'], content));
  }

  /** Gives `use` a `write` that starts no process for each file. The store has them once `use` has ended. */
  writing<T>(use: (write: (content: Buffer) => Promise<void>) => Promise<T>): Promise<T> {
    return this.withScratch(async (folder) => {
      await fs.mkdir(folder);
      const names: string[] = [];
      const result = await use(async (content) => {
        const file = path.join(folder, String(names.length));
        names.push(`${path.relative(this.folder, file)}\n`);
        await fs.writeFile(file, content);
      });
      if (names.length > 0) await this.run(['hash-object', '-w', '--no-filters', '--stdin-paths'], names.join(''));
      return result;
    });
  }

  /** Writes a tree that holds these files, alone or in place of those in the tree `over`, and returns its id. */
  async treeOf(files: [path: string, entry: Entry | null][], over?: string): Promise<string> {
    if (over && files.length === 0) return over;
    return this.withScratch(async (index) => {
      const call = { cwd: this.folder, env: { ...this.env, GIT_INDEX_FILE: index } };
      if (over) await this.git.bytes(['read-tree', over], call);
      const lines = files.map(([name, entry]) => `${entry?.mode ?? 0} ${entry?.id ?? NO_OBJECT}\t${name}`);
      await this.git.bytes(['update-index', '-z', '--index-info'], { ...call, input: fieldList(lines) });
      return this.git.text(['write-tree'], call);
    });
  }

  /** A renamed file is reported as a deletion and an addition. */
  diff(before: string, after: string): Promise<CountedChange[]> {
    return treeDiff(this.git, { cwd: this.folder, env: this.env }, before, after, true);
  }

  /** Whether, between each pair of trees, a line that holds one of these texts has come or gone. */
  async touch(pairs: [before: string, after: string][], texts: string[]): Promise<boolean[]> {
    const pattern = texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
    const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
    // Git prints each pair, and then a line that starts with a colon for each such file.
    const output = String(await this.run(['diff-tree', '--stdin', '-r', '--raw', `-G${pattern}`], input));
    return pairs.map((pair) => output.includes(`${pair.join(' ')}\n:`));
  }

  /** With `only`, it has at least those files, and a large tree need not be listed for a few. */
  async entriesIn(tree: string, only?: string[]): Promise<Map<string, Entry>> {
    if (only?.length === 0) return new Map();
    // A name that is not UTF-8 cannot be given back to Git as an argument.
    const names = only && only.length <= FEW_NAMES && !only.some((name) => name.includes('\ufffd')) ? only : [];
    const lines = fields(await this.run(['--literal-pathspecs', 'ls-tree', '-r', '-z', tree, '--', ...names]));
    return new Map(
      lines.map((line) => {
        const [mode = '', , id = ''] = line.split(/[ \t]/, 3);
        return [nameIn(line), { mode, id }];
      }),
    );
  }

  /**
   * The environment in which Git reads the user's objects, and writes new ones to a folder of ours. Looking at a task
   * then leaves nothing in their repository.
   */
  async trialObjects(repository: string): Promise<Record<string, string>> {
    const objects = path.join(this.folder, 'trials');
    const alternates = path.join(objects, 'info', 'alternates');
    if (!(await unlessMissing(fs.stat(alternates)))) {
      await this.create();
      await fs.mkdir(path.dirname(alternates), { recursive: true, mode: 0o700 });
      await replaceFile(alternates, `${path.join(repository, 'objects')}\n`, { mode: 0o600, fsync: false });
    }
    return { GIT_OBJECT_DIRECTORY: objects };
  }

  /** Gives `use` a call that reads what `trial` does, and whose new objects last only while it runs. */
  withPassingObjects<T>(trial: GitCall, use: (call: GitCall) => Promise<T>): Promise<T> {
    return this.withScratch(async (objects) => {
      await fs.mkdir(path.join(objects, 'info'), { recursive: true });
      await fs.writeFile(path.join(objects, 'info', 'alternates'), `${trial.env?.GIT_OBJECT_DIRECTORY}\n`);
      return use({ ...trial, env: { ...trial.env, GIT_OBJECT_DIRECTORY: objects } });
    });
  }

  /** Removes the trial objects that were last written before `since`. */
  async pruneTrials(since: number): Promise<void> {
    for (const name of (await unlessMissing(fs.readdir(path.join(this.folder, 'trials')))) ?? [])
      if (name !== 'info') await this.survivors(path.join('trials', name), since);
  }

  /** The bytes that its objects take on disk. */
  async size(): Promise<number> {
    const counts = String(await this.run(['count-objects', '-v']));
    return [...counts.matchAll(/^size\S*: (\d+)/gm)].reduce((sum, [, kilobytes]) => sum + 1024 * Number(kilobytes), 0);
  }

  /** The bytes that these trees take on disk, with each file that they share counted once. */
  async sizeOf(trees: string[]): Promise<number> {
    const listing = ['rev-list', '--objects', '--disk-usage', '--ignore-missing', '--stdin'];
    return Number(String(await this.run(listing, trees.map((tree) => `${tree}\n`).join(''))));
  }

  /** The files of each checkout as they were last read, which its next snapshot builds on. */
  async indexed(): Promise<string[]> {
    const trees: string[] = [];
    for (const index of await this.survivors('indexes', 0))
      await this.withScratch(async (link) => {
        await fs.link(index, link);
        trees.push(
          await this.git.text(['write-tree'], { cwd: this.folder, env: { ...this.env, GIT_INDEX_FILE: link } }),
        );
      });
    return trees;
  }

  /** Keeps only these trees, the indexes used since `since`, and what was written since `spared`, for work in progress. */
  async prune(trees: string[], since: number, spared: number): Promise<void> {
    await this.survivors('scratch', Math.min(since, spared));
    const indexes = await this.survivors('indexes', Math.min(since, spared));
    if (trees.length + indexes.length === 0 && (await fs.stat(this.folder)).mtimeMs < Math.min(since, spared))
      return fs.rm(this.folder, { recursive: true, force: true });
    const wanted = new Set([...trees, ...(await this.indexed())]);
    const root = idIn(
      await this.run(['mktree', '--missing'], [...wanted].map((id) => `040000 tree ${id}\t${id}\n`).join('')),
    );
    await this.run(['update-ref', 'refs/wanted', root]);
    // Without cruft packs, which need Git 2.37, what is spared is unpacked and can take many times its space.
    await this.run(['-c', 'gc.cruftPacks=true', 'gc', '--quiet', `--prune=${new Date(spared).toISOString()}`]);
  }

  private get env(): Record<string, string> {
    return { ...NO_CONFIG, GIT_DIR: this.folder };
  }

  /** Removes a subfolder's files that were last linked or written before `since`, and returns the others. */
  private async survivors(subfolder: string, since: number): Promise<string[]> {
    const left: string[] = [];
    for (const name of await fs.readdir(path.join(this.folder, subfolder))) {
      const file = path.join(this.folder, subfolder, name);
      const stats = await unlessMissing(fs.stat(file));
      if (stats && stats.ctimeMs >= since) left.push(file);
      else await fs.rm(file, { recursive: true, force: true });
    }
    return left;
  }
}

export function idIn(output: Buffer): string {
  return output.toString().trim();
}
