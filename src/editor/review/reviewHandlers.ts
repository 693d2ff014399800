import type { Disposables } from '../../base/disposables';
import { Lane } from '../../base/lanes';
import { groupOf } from '../../model/board/stand';
import { nextUnviewed, pathsOf, type ReviewFile, type ReviewList } from '../../model/forks/reviewList';
import { MAX_FILE_MEGABYTES, someOf } from '../../model/forks/snapshot';
import type { Attention, Overview, Threads } from '../../threads/threads';
import { mentionAuthors } from '../changes/diffs';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import { mention, notify } from '../ui/notifications';
import { FileDiffs } from './fileDiffs';
import type { OpenReviews } from './openReviews';
import { ReviewView } from './reviewView';

/** Reading a thread's changes, a file at a time or all at once. */
export function reviewHandlers(
  threads: Threads,
  choice: ThreadChoice,
  reviews: OpenReviews,
  { attention, overview }: { attention: Attention; overview: Overview },
  owned: Disposables,
): Handler[] {
  const { seen } = threads.tasks;
  const { current } = reviews;
  const diffs = owned.add(new FileDiffs(threads, reviews));
  const view = owned.add(new ReviewView(threads, current, diffs));

  async function open(list: ReviewList, file: ReviewFile | undefined): Promise<void> {
    await Promise.all([file && diffs.open(list, file), view.reveal(file?.path)]);
  }

  async function begin(id: string, sinceReview?: boolean): Promise<ReviewList> {
    const list = await seen.list(id);
    attention.markRead(id);
    // A removed worktree has no files to edit or to comment on.
    if (list.root === null || list.files.length === 0) {
      await reviews.open(id);
      return list;
    }
    const { shares, uncompared } = list;
    if (uncompared.length > 0)
      notify('info', `Not shown, for being over ${MAX_FILE_MEGABYTES} MB: ${someOf(uncompared)}.`);
    mentionAuthors({ shares });
    current.begin(list, sinceReview ?? true);
    await open(list, nextUnviewed(list.files) ?? list.files[0]);
    return list;
  }

  async function switchTo(sinceReview: boolean): Promise<void> {
    const list = await current.refresh();
    if (!list) return;
    current.begin(list, sinceReview);
    const file = current.file(diffs.inView()?.path);
    if (file) await diffs.open(list, file);
  }

  /** Of the tasks that are ready, the one that has waited longest with something new in it. */
  async function nextTask(): Promise<string | undefined> {
    await threads.catalog.refresh();
    const ready = overview.list(false).shown.filter((facts) => groupOf(facts) === 'ready');
    for (const { thread } of ready.sort((a, b) => a.thread.updatedAt - b.thread.updatedAt)) {
      const list = thread.id === current.threadId ? null : await seen.list(thread.id).catch(() => null);
      if (list && nextUnviewed(list.files)) return thread.id;
    }
    return undefined;
  }

  async function next(): Promise<void> {
    const left = diffs.inView()?.path;
    if (left !== undefined) await diffs.markLeft(left);
    const list = await current.refresh();
    const file = list && nextUnviewed(list.files, left);
    if (list && file) return open(list, file);
    const id = await nextTask();
    if (id) {
      mention(
        `${list ? `All of ${choice.title(list.threadId, 30)} is viewed. ` : ''}Now reviewing ${choice.title(id, 30)}.`,
      );
      await begin(id);
    } else {
      mention('No task that is ready has anything new to you.');
      await view.reveal(undefined, true);
    }
  }

  const inList = async (given: string | undefined): Promise<string> => choice.resolve(given ?? current.threadId);
  // A second press must leave the file that the first one opens.
  const steps = new Lane();

  return [
    handler('reviewChanges', async (args) => {
      const { list } = current;
      const file = list?.threadId === args.threadId && current.file(args.path);
      if (list && file) return diffs.open(list, file);
      const { files } = await begin(await choice.resolve(args.threadId), args.sinceReview);
      return { files: pathsOf(files, args.sinceReview ?? false) };
    }),
    handler('markReviewed', async (args, table) => {
      const [threadId, { list }] = [await inList(args.threadId), current];
      if (table.byHand && !args.paths && list?.threadId === threadId) return seen.mark(list, list.files);
      return table.call('markReviewed', { ...args, threadId });
    }),
    handler('reviewAllFiles', async (args) => {
      const { changes } = await reviews.open(await inList(args.threadId));
      return { files: changes.map(({ path }) => path) };
    }),
    handler('nextUnviewed', () => steps.run(next)),
    handler('showSinceReview', () => switchTo(true)),
    handler('showEverything', () => switchTo(false)),
    handler('closeReview', () => current.close()),
  ];
}
