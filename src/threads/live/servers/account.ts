import { isDeepStrictEqual } from 'node:util';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import type { AppServer } from '../../../codex/appServer/appServer';
import { readLimits } from '../../../codex/appServer/limits';
import { awaitsRecovery, isCurrent, mergeLimits, type NamedLimit } from '../../../model/thread/limit';
import { RecordStore } from '../../storage/recordStore';
import { ACCOUNT, type AccountRecord } from '../../storage/sightingFormat';
import type { Connections } from './connections';

const KEY = 'account';
const DISMISSED_MS = 7 * 86_400_000;
const ASK_AGAIN_MS = 60_000;

type Change = (now: AccountRecord) => Partial<AccountRecord>;

/** What Codex's servers say about no thread in particular: the usage limits, and warnings about the configuration. */
export class Account {
  readonly onDidChange = new Signal();
  /** Fires once for each warning that names a file, as Codex then goes on without what is in that file. */
  readonly onBrokenFile = new Signal<{ text: string; file: string }>();
  private readonly records: RecordStore<AccountRecord>;
  /** They count at once, and go on counting in this process if the disk refuses them. */
  private unsaved: Change[] = [];
  private readonly told = new Set<string>();
  private askedAt = -ASK_AGAIN_MS;

  constructor(
    private readonly connections: Connections,
    private readonly options: {
      storage: string;
      workspace: string;
      role?: unknown;
      warn(text: string): void;
      log: Log;
    },
  ) {
    this.records = new RecordStore(options.storage, ACCOUNT, options.warn);
    this.records.onDidChange.on(() => this.onDidChange.fireSoon());
    connections.onWillConnect.on((server) => {
      server.onLimits.on((updates) => this.change(({ limits }) => ({ limits: mergeLimits(limits, updates) })));
      server.onWarning.on(({ text, file }) => {
        if (file && !this.told.has(text)) this.onBrokenFile.fireSoon({ text, file });
        if (file) this.told.add(text);
        this.onDidChange.fireSoon();
      });
    });
    if (!options.role) connections.onDidConnect.on((server) => void this.read(server).catch(() => {}));
  }

  get limits(): NamedLimit[] {
    return this.now().limits.filter((limit) => isCurrent(limit, Date.now()));
  }

  /** A whole report replaces what is known, which may be another account's. */
  async read(server: AppServer): Promise<NamedLimit[]> {
    this.askedAt = performance.now();
    const report = await readLimits(server.request);
    // Where Codex cannot be asked, nothing would ever confirm a recovery.
    this.change(({ limits }) => ({ limits: report ?? limits.filter((limit) => !awaitsRecovery(limit, Date.now())) }));
    return this.limits;
  }

  /** Nothing announces that usage is allowed again. */
  poll(): void {
    if (this.options.role || performance.now() - this.askedAt < ASK_AGAIN_MS) return;
    const server = this.limits.some((limit) => awaitsRecovery(limit, Date.now())) && this.connections.find(() => true);
    if (server) this.read(server).catch(() => {});
  }

  /** Codex gives most warnings for each thread anew, so one that has been read is hidden in all of the workspace's. */
  dismiss(warnings: string[]): void {
    const added = warnings.map((text) => ({ workspace: this.options.workspace, text, at: Date.now() }));
    this.change(({ dismissed }) => ({ dismissed: [...dismissed.filter(isRecent), ...added] }));
  }

  undismissed(warnings: string[]): string[] {
    if (warnings.length === 0) return [];
    const here = this.now().dismissed.filter((each) => each.workspace === this.options.workspace && isRecent(each));
    return [...new Set(warnings)].filter((text) => !here.some((each) => each.text === text));
  }

  watch(): void {
    this.records.watch();
  }

  dispose(): Promise<void> {
    return this.records.dispose();
  }

  private now(): AccountRecord {
    return applied(this.records.values()[0], this.unsaved);
  }

  private change(change: Change): void {
    const before = applied(this.records.get(KEY), this.unsaved);
    if (isDeepStrictEqual(applied(before, [change]), before)) return;
    this.unsaved.push(change);
    this.onDidChange.fireSoon();
    let saving: Change[] = [];
    const save = (stored: AccountRecord | null): AccountRecord | undefined => {
      saving = [...this.unsaved];
      return saving.length > 0 ? applied(stored, saving) : undefined;
    };
    this.records.update(KEY, save).then(
      () => {
        this.unsaved = this.unsaved.filter((each) => !saving.includes(each));
      },
      (error: unknown) =>
        this.options.log.warn(`The limits and dismissed warnings were not saved: ${messageOf(error)}`),
    );
  }
}

function applied(stored: AccountRecord | null | undefined, changes: Change[]): AccountRecord {
  const record = { limits: [], dismissed: [], ...stored };
  for (const change of changes) Object.assign(record, change(record));
  return record;
}

function isRecent({ at }: { at: number }): boolean {
  return at > Date.now() - DISMISSED_MS;
}
