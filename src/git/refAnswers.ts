// Remembers what Git said of a checkout's HEAD and branches. Every look at a task asks, and they seldom move.
import fs from 'node:fs';
import { contentOf, foldersOf } from './ownFiles';

const REMEMBERED = 500;
/** The settings that are not the repository's own can name an upstream too. */
const LASTS_MS = 60_000;

/** The refs on which an answer depends, besides the one that HEAD names. It is first called with no answer. */
export type RefsOf = (answer: string) => string[];

/** Null where the files do not tell: in a subfolder, with reftable, and for a ref that names another. */
function stampOfRefs(root: string, refs: string[]): string | null {
  const { own, common } = foldersOf(root) ?? {};
  if (!own || fs.existsSync(`${common}/reftable`)) return null;
  const head = contentOf(`${own}/HEAD`);
  const named = /^ref: (.*)/.exec(head ?? '')?.[1];
  if (named && !named.startsWith('refs/heads/')) return null;
  const tips = [...refs, ...(named ? [named] : [])].map((ref) => contentOf(`${common}/${ref}`));
  if (tips.some((tip) => tip?.startsWith('ref:'))) return null;
  const changes = ['packed-refs', 'refs/replace', 'shallow'].map((name) => {
    const stats = fs.statSync(`${common}/${name}`, { throwIfNoEntry: false });
    return stats && [stats.ino, stats.size, stats.ctimeMs];
  });
  const settings = [`${common}/config`, `${own}/config.worktree`].map(contentOf);
  return JSON.stringify([
    fs.realpathSync.native(root),
    fs.realpathSync.native(own),
    head,
    refs,
    tips,
    changes,
    settings,
  ]);
}

export class RefAnswers {
  private readonly known = new Map<string, { answer: string; stamp: string | null; at: number }>();

  async of(root: string, question: string, refsOf: RefsOf, ask: () => Promise<string>): Promise<string> {
    const stampFor = (answer = ''): string | null => {
      try {
        return stampOfRefs(root, refsOf(answer));
      } catch {
        return null;
      }
    };
    const key = `${root}\0${question}`;
    const last = this.known.get(key);
    const [stamp, at] = [stampFor(last?.answer), performance.now()];
    if (stamp && last?.stamp === stamp && at - last.at < LASTS_MS) return last.answer;
    const answer = await ask();
    if (this.known.size >= REMEMBERED) this.known.clear();
    this.known.set(key, { answer, at, stamp: stampFor(answer) === stamp ? stamp : null });
    return answer;
  }
}
