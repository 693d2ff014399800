import type { OwnDifference } from '../../model/forks/authorship';
import { MAX_FORKS, MIN_FORKS } from '../../model/forks/comparison';
import { comparable } from '../../model/forks/forkPlace';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import { pickTurn } from '../forks/questions';
import { chosen } from '../ui/chosen';
import { plain } from '../ui/plainText';
import { pickMany } from '../ui/quickPick';
import type { Comparisons } from './comparisons';
import type { Diffs } from './diffs';

async function relativesOf(threads: Threads, id: string): Promise<string[]> {
  const { siblings, forks } = await threads.catalog.relatives(id);
  const { marks, obvious } = comparable(siblings, forks);
  if (marks.length < MIN_FORKS)
    throw new Error(`“${threads.catalog.title(id)}” has no forks to compare. Make some with Fan Out.`);
  if (obvious) return marks.map((mark) => mark.id);
  const items = marks.map(({ id, title, point }) => ({
    id,
    label: plain(title, 100),
    description: point ? `after turn ${point.inheritedTurns}` : '',
  }));
  const options = { placeHolder: `Choose ${MIN_FORKS} to ${MAX_FORKS} forks to compare` };
  return chosen(await pickMany(items, options)).map((item) => item.id);
}

function resultOf({ changes, approximate, shares }: OwnDifference): {
  files: string[];
  approximate: boolean;
  unknown?: string[];
} {
  const unknown = shares?.unknown ?? [];
  return { files: changes.map(({ path }) => path), approximate, ...(unknown.length > 0 && { unknown }) };
}

/** The commands that show what turns and forks changed. */
export function changeHandlers(
  threads: Threads,
  choice: ThreadChoice,
  diffs: Diffs,
  comparisons: Comparisons,
): Handler[] {
  const { catalog, files } = threads;
  const titleOf = (id: string): string => choice.title(id, 30);
  return [
    handler('compare', async (args) => {
      const given = args.threadIds ?? (await relativesOf(threads, await choice.resolve(args.threadId)));
      const ids = [...new Set(await Promise.all(given.map((id) => catalog.require(id))))];
      if (ids.length < MIN_FORKS || ids.length > MAX_FORKS)
        throw new Error(`Compare takes ${MIN_FORKS} to ${MAX_FORKS} different threads, not ${ids.length}.`);
      comparisons.open(ids);
    }),

    handler('showChanges', async (args) => {
      const id = await choice.resolve(args.threadId);
      const title = `Changes in ${choice.describe(id)}`;
      const turnId = args.turnId ?? (await pickTurn(threads, id, title, 'The turn whose changes to show')).id;
      const difference = await files.turnChanges(id, turnId);
      await diffs.show(`A turn of ${titleOf(id)}`, difference, { before: id, after: id });
      return resultOf(difference);
    }),

    handler('showForkChanges', async (args) => {
      const id = await choice.resolve(args.threadId);
      const against = args.againstThreadId && (await catalog.require(args.againstThreadId));
      const difference = await files.forkChanges(id, against);
      await diffs.show(
        `${against ? titleOf(against) : catalog.threads.get(id)?.forkedFromId ? 'Fork point' : 'Start'} ↔ ${titleOf(id)}`,
        difference,
        { before: against || id, after: id },
        args.path,
      );
      return resultOf(difference);
    }),
  ];
}
