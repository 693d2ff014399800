// Who Wrote This? on real Git and real snapshots, with no Codex: each turn is a command that names its file.
import path from 'node:path';
import { Authors } from '../../src/threads/views/authors';
import { keepBench } from './keepBench';
import type { Files, Repository } from './repository';

export async function authorBench(committed: Files) {
  const bench = await keepBench(committed);
  const { records, snapshots, source, transcripts } = bench;
  const commands = new Map<string, string>();
  Object.assign(transcripts, {
    search: async function* () {},
    turn: async (_threadId: string, id: string) => {
      const items = [{ id: 'item', type: 'command', status: 'completed', command: commands.get(id) }];
      return { turn: { id, status: 'completed', items }, model: null };
    },
  });
  for (const [key, value] of Object.entries({ name: 'Ada', email: 'ada@example.com' }))
    source.git('config', `user.${key}`, value);
  const authors = new Authors(bench);
  return {
    ...bench,
    authors,
    async turn(turnId: string, where: Repository, files: Files, command = `write ${Object.keys(files).join(' ')}`) {
      const start = await snapshots.take(where.root);
      where.write(files);
      const end = await snapshots.take(where.root);
      commands.set(turnId, command);
      await records.turns.update(turnId, () => ({ turnId, threadId: 'thread', start, end }));
    },
    /** For each line, its turn, with a question mark for a guess, or a dash. */
    async blame(name: string, where = source) {
      const count = where.files()[name].split('\n').length - 1;
      const answers = [];
      for (let line = 1; line <= count; line++) {
        const [found] = await authors.of(path.join(where.root, name), line);
        answers.push(found ? found.turnId + (found.certain ? '' : '?') : '-');
      }
      return answers.join(' ');
    },
  };
}
