import { existsSync } from 'node:fs';
import { messageOf } from '../../base/log';
import { type Header, NoHeaderError, readHeader } from '../format/header';
import { type Bookmark, type Bytes, bookmarkAt, joinBytes, type Range, stillHolds } from '../io/bytes';
import type { Folders } from '../io/folders';
import { lineStart, withLineEnd } from '../io/lines';
import { isMissing, type Problems } from '../io/problems';
import type { RolloutFile } from '../io/rolloutFile';
import { Unpacker } from '../io/unpacker';
import { lockFile } from '../io/writerLocks';
import { findOwnStart } from '../legacy/copiedHistory';

/** A thread's history as one run of whole lines: the kept part of each base file, oldest first, then its own file. */
export interface Chain extends Range {
  bytes: Bytes;
  file: RolloutFile;
  header: Header;
  /** Turns that start before this offset are inherited. */
  ownStart: number;
  /** Why earlier turns are missing, if they are. */
  notices: string[];
}

/** How far to follow base files: not at all, through the thread's own reverts, or into the threads it came from. */
export type Reach = 'file' | 'own' | 'inherited';

interface Link {
  file: RolloutFile;
  header: Header;
  bytes: Bytes;
  size: number;
}

/** Opens chains. No file stays open between reads, since Codex moves, compresses and rewrites them. */
export class Chains {
  private readonly unpacker = new Unpacker();
  private readonly ownStarts = new Map<string, Bookmark>();

  constructor(
    private readonly folders: Folders,
    private readonly problems: Problems,
  ) {}

  /** Returns null if the thread has no readable file. The caller must close `bytes`. */
  async open(threadId: string, reach: Reach): Promise<Chain | null> {
    for (const file of this.folders.filesOf(threadId)) {
      try {
        const chain = await this.openFile(file, reach);
        this.problems.clear(file.path);
        return chain;
      } catch (error) {
        if (isMissing(error) && (await this.hasMoved(file))) return this.open(threadId, reach);
        // Codex creates the file a moment before it writes the header.
        const beingWritten = error instanceof NoHeaderError && existsSync(lockFile(this.folders.home, threadId));
        if (!beingWritten) this.problems.report(file.path, error);
      }
    }
    return null;
  }

  async read<T>(threadId: string, reach: Reach, use: (chain: Chain) => Promise<T>): Promise<T | null> {
    const chain = await this.open(threadId, reach);
    try {
      return chain && (await use(chain));
    } finally {
      chain?.bytes.close();
    }
  }

  async openFile(file: RolloutFile, reach: Reach): Promise<Chain> {
    const last = await this.link(file, Number.POSITIVE_INFINITY);
    const links = [last];
    try {
      const notices = reach === 'file' ? [] : await this.addBases(links, reach);
      const bytes = joinBytes(links);
      const firstOwn = links.find((link) => link.file.threadId === file.threadId) ?? last;
      const inherited = links.slice(0, links.indexOf(firstOwn)).reduce((sum, link) => sum + link.size, 0);
      const ownStart = inherited + (await this.ownStartIn(firstOwn));
      // A sub-agent's copy of its parent is context for the model, not part of its transcript.
      const start = last.header.kind === 'subagent' ? ownStart : 0;
      return { bytes, file, header: last.header, start, end: bytes.size, ownStart, notices };
    } catch (error) {
      for (const link of links) link.bytes.close();
      throw error;
    }
  }

  dispose(): void {
    this.unpacker.dispose();
  }

  private async hasMoved(file: RolloutFile): Promise<boolean> {
    await this.folders.sync();
    return !this.folders.filesOf(file.threadId).includes(file);
  }

  private async link(file: RolloutFile, limit: number): Promise<Link> {
    const bytes = await this.unpacker.open(file);
    try {
      const header = await readHeader(bytes);
      const size = await lineStart(bytes, Math.min(limit, bytes.size));
      const ended = limit > bytes.size ? withLineEnd(bytes, size) : null;
      return { file, header, bytes: ended ?? bytes, size: ended?.size ?? size };
    } catch (error) {
      bytes.close();
      throw error;
    }
  }

  /** Adds the base files to the front of `links`, and returns a notice if earlier turns are missing. */
  private async addBases(links: Link[], reach: Reach): Promise<string[]> {
    const missing = (why: string): string[] => [`Earlier turns are missing: ${why}.`];
    for (let base = links[0]?.header.base; base; base = links[0]?.header.base) {
      const file = this.folders.rollout(base.rolloutId);
      if (!file) return missing(`the rollout that holds them, ${base.rolloutId}, is no longer in the Codex home`);
      if (reach === 'own' && file.threadId !== links[0]?.file.threadId) break;
      if (links.some((link) => link.file.rolloutId === file.rolloutId)) {
        return missing('the rollouts that hold them refer to each other in a circle');
      }
      try {
        links.unshift(await this.link(file, base.size));
      } catch (error) {
        if (isMissing(error) && (await this.hasMoved(file))) continue;
        return missing(`${file.path} cannot be read (${messageOf(error)})`);
      }
      if (links[0]?.size !== base.size) {
        return [`Some earlier turns are missing: ${file.path} has lost lines.`, ...(await this.addBases(links, reach))];
      }
    }
    return [];
  }

  private async ownStartIn(link: Link): Promise<number> {
    const { base, forkedFromId, end } = link.header;
    if (base || !forkedFromId) return Math.min(end, link.size);
    const bytes = joinBytes([link]);
    const known = this.ownStarts.get(link.file.rolloutId);
    if (known && stillHolds(bytes, known)) return known.offset;
    const source = this.folders.rollout(forkedFromId);
    const openSource = async (): Promise<Bytes | null> =>
      source ? this.unpacker.open(source).catch(() => null) : null;
    const offset = await findOwnStart(bytes, link.header, openSource);
    if (offset !== null) this.ownStarts.set(link.file.rolloutId, bookmarkAt(bytes, offset));
    return offset ?? link.size;
  }
}
