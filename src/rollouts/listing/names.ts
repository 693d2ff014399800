import path from 'node:path';
import * as z from 'zod/mini';
import { type Bookmark, type Bytes, bookmarkAt, openBytes, stillHolds } from '../io/bytes';
import { jsonLines } from '../io/jsonLines';
import { lineStart } from '../io/lines';
import { isMissing, type Problems } from '../io/problems';

export const NAMES_FILE = 'session_index.jsonl';

const entry = z.object({ id: z.string(), thread_name: z.nullable(z.string()) });

/** Thread names. Codex appends a line for each naming, and rewrites the file when it deletes a thread. */
export class Names {
  /** Every name that each thread has had, oldest first. */
  private byThread = new Map<string, string[]>();
  private bookmark: Bookmark | null = null;
  private readonly file: string;

  constructor(
    home: string,
    private readonly problems: Problems,
  ) {
    this.file = path.join(home, NAMES_FILE);
  }

  has(threadId: string): boolean {
    return this.byThread.has(threadId);
  }

  of(threadId: string): string | null {
    return this.byThread.get(threadId)?.at(-1) || null;
  }

  /** Returns the thread's name, or null if it is only the copy of its source's name that a new fork is given. */
  own(threadId: string, sourceId: string | null): string | null {
    const name = this.of(threadId);
    if (name === null || sourceId === null) return name;
    return this.byThread.get(threadId)?.length === 1 && this.byThread.get(sourceId)?.includes(name) ? null : name;
  }

  /** Catches up with the file, and returns the threads whose names may have changed. Calls must not overlap. */
  async sync(): Promise<string[]> {
    let bytes: Bytes | undefined;
    try {
      bytes = openBytes(this.file);
      const changed = await this.read(bytes);
      this.problems.clear(this.file);
      return changed;
    } catch (error) {
      this.bookmark = null;
      if (isMissing(error)) return this.replace(new Map());
      this.problems.report(this.file, error);
      return [];
    } finally {
      bytes?.close();
    }
  }

  private async read(bytes: Bytes): Promise<string[]> {
    const start = this.bookmark && stillHolds(bytes, this.bookmark) ? this.bookmark.offset : 0;
    const end = await lineStart(bytes, bytes.size);
    const names = start > 0 ? this.byThread : new Map<string, string[]>();
    const changed: string[] = [];
    for await (const { id, thread_name } of jsonLines(bytes, { start, end }, entry)) {
      names.set(id, [...(names.get(id) ?? []), thread_name ?? '']);
      changed.push(id);
    }
    this.bookmark = bookmarkAt(bytes, end);
    return start > 0 ? changed : [...changed, ...this.replace(names)];
  }

  private replace(names: Map<string, string[]>): string[] {
    const before = [...this.byThread.keys()];
    this.byThread = names;
    return before;
  }
}
