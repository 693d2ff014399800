import { baseName, isWithin, pathKey } from '../../base/disk/pathKey';
import { nameKey } from '../../base/words/nameKey';
import { byRecency, type Client, type ThreadSummary } from './thread';

/** A workspace, by its folder (in any of these spellings) or by its folder's name. */
export type WorkspaceQuery = ({ folders: string[] } | { name: string }) & { client?: Client };

/** What file managers add to a copy: " 2", " (2)", " copy", " copy 2", " - Copy". */
const COPY_SUFFIX = /( -)? (copy( \d+| \(\d+\))?|\d+|\((\d+|copy)\))$/;

/** The newest unarchived thread that a user started in the workspace. */
export function currentThread(threads: Iterable<ThreadSummary>, query: WorkspaceQuery): ThreadSummary | null {
  const belongs = (cwd: string): boolean => {
    if ('folders' in query) return query.folders.some((folder) => isWithin(pathKey(cwd), pathKey(folder)));
    const [wanted, actual] = [nameKey(query.name), nameKey(baseName(cwd))];
    return (
      actual === wanted || actual.replace(COPY_SUFFIX, '') === wanted || actual === wanted.replace(COPY_SUFFIX, '')
    );
  };
  const found = [...threads].filter(
    ({ kind, archived, client, cwd }) =>
      kind === 'interactive' && !archived && client === (query.client ?? client) && cwd && belongs(cwd),
  );
  return found.sort(byRecency)[0] ?? null;
}
