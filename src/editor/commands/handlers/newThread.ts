import { baseName } from '../../../base/disk/pathKey';
import type { Place } from '../../../model/messages/draft';
import { newThreadId } from '../../../model/thread/newThread';
import type { Threads } from '../../../threads/threads';
import type { Panels } from '../../panel/panels';
import { chosen } from '../../ui/chosen';
import { notify } from '../../ui/notifications';
import { plain } from '../../ui/plainText';
import { askForMessage, draftIn } from '../../ui/prompts';
import type { Workspace } from '../../workspace';
import { type Handler, handler } from '../handler';

/** The draft of the input box, which a caller gets who gives arguments but no text. */
const BOX = 'new';

export function newThreadHandlers({ files, messages }: Threads, panels: Panels, workspace: Workspace): Handler[] {
  const { drafts } = messages;

  async function prepare(id: string, place?: Place): Promise<void> {
    if (place) await drafts.update(id, () => ({ place }));
    const left = drafts.get(BOX);
    if (left) await drafts.append(id, left).then(() => drafts.set(BOX, ''));
  }

  function openEmpty(cwd: string, draft = '', place?: Place): Promise<void> {
    const id = newThreadId(cwd);
    return panels.compose(id, draft, prepare(id, place));
  }

  const starting = handler('new', async (args, table) => {
    const { worktree, base, currentFiles, fix } = args;
    const cwd = args.cwd ?? chosen(await workspace.folderForNewThread());
    async function start(text?: string): Promise<{ threadId: string | null }> {
      const started = await table.call('new', { ...args, cwd, text });
      if (started.notice && args.cwd === undefined) notify('info', started.notice);
      return started;
    }
    if (args.text !== undefined || args.issue !== undefined) {
      const started = await start(args.text);
      if (args.cwd === undefined && started.threadId) panels.open(started.threadId);
      return started;
    }
    const place = worktree === undefined ? undefined : { worktree, base, currentFiles, fix };
    if (table.byHand || args.draft !== undefined || Object.keys(args).length === 0)
      return openEmpty(cwd, args.draft, place);
    void files.prepareSnapshot(cwd);
    // Kept until the thread has it, so that the box offers it again after a failure.
    const title = `New thread in ${plain(baseName(cwd))}`;
    const typed = await askForMessage(title, 'What should Codex do?', draftIn(drafts, BOX));
    const started = await start(typed);
    await drafts.set(BOX, '');
    if (started.threadId) void panels.compose(started.threadId);
    return started;
  });
  const task = handler('newTask', async ({ cwd }) =>
    openEmpty(cwd ?? chosen(await workspace.folderForNewThread()), '', { worktree: true }),
  );
  return [starting, task];
}
