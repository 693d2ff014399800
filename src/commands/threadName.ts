// Which thread a caller with no screen means.
import { inert } from '../base/words/inert';
import { isWholeId } from '../model/thread/id';
import type { Threads } from '../threads/threads';
import { CommandError } from './errors';

const NAMED = 10;

/**
 * The id of the one thread that has this id, task id, name or start of an id. A whole id is not looked up, as that is the
 * table's to do, and a message can outlast its thread.
 */
export async function threadNamed({ backlog, catalog, files }: Threads, typed: string): Promise<string> {
  const wanted = typed.trim();
  if (wanted === '') throw new CommandError('wrongCall', 'The thread is empty. Give its id or its name.');
  const ofTask = files.byId(wanted)?.threadId;
  if (ofTask || isWholeId(wanted)) return ofTask ?? wanted.toLowerCase();
  if (backlog.find(wanted)) throw new CommandError('noThread', `The task ${wanted} is waiting, and has no thread yet.`);
  const found = await catalog.matching(wanted);
  const quoted = JSON.stringify(wanted.slice(0, 80));
  if (!found[0]) {
    const hint = /^[0-9a-f]{1,7}$/i.test(wanted) ? ' The start of an id needs at least 8 characters.' : '';
    throw new CommandError('noThread', `No thread has the id or name ${quoted}.${hint}`);
  }
  if (found.length === 1) return found[0].id;
  const lines = found
    .slice(0, NAMED)
    .map(({ id, title, archived }) => `  ${id}  ${inert(title)}${archived ? ' (archived)' : ''}`);
  throw new CommandError('wrongCall', [`${found.length} threads match ${quoted}. Give one id:`, ...lines].join('\n'));
}
