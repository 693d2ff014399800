// What the host does for the page of a thread that has not started.
import * as z from 'zod/mini';
import { afterSending, type Draft } from '../../model/messages/draft';
import { keyOfNew } from '../../model/thread/newThread';
import type { ThreadView } from '../../model/thread/threadView';
import type { Threads } from '../../threads/threads';
import { type Carried, Place, Terms, Variants } from '../../webview/protocol/messages';
import { chosen } from '../ui/chosen';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickMany, pickOne } from '../ui/quickPick';
import { pickModel } from '../ui/settingPicks';
import { handOverByHand } from './handingOver';

export const FirstMessage = z.object({
  text: z.string(),
  images: z._default(z.array(z.string()), []),
  place: z._default(z.nullable(Place), null),
  variants: z._default(Variants, []),
  terms: z.optional(Terms),
});
type FirstMessage = z.infer<typeof FirstMessage>;

export interface Started {
  threadIds: string[];
  /** Of the attempts that did not start, which stay in the draft. */
  errors: string[];
  /** Takes what was sent out of a draft. It is safe to repeat. */
  takeOut(draft: Draft): Partial<Draft>;
}

/** The message stays in the draft until the outbox has it, as starting can take long, and fail. */
export async function start(threads: Threads, view: ThreadView, sent: FirstMessage, page: object): Promise<Started> {
  const { drafts } = threads.messages;
  const { id, model, effort, mode, agentTools } = view;
  const access = (sent.place?.worktree && view.start?.taskAccess) || view.access;
  const shown = {
    model: model ?? undefined,
    effort: effort ?? undefined,
    access: access ?? undefined,
    mode,
    agentTools,
  };
  let rest: string | undefined;
  const takeOut = ({ text, images }: Carried): Carried => {
    if (text !== rest) rest = afterSending(text, sent.text);
    return { text: rest, images: images.filter((image) => !sent.images.includes(image)) };
  };
  if (sent.terms) {
    const threadIds = await handOverByHand(threads, keyOfNew(id) ?? '', {
      ...shown,
      ...sent.place,
      text: sent.text,
      images: sent.images,
      ...sent.terms,
    });
    // A page that moves on to the thread takes the text out itself.
    await drafts.update(id, (draft) => ({ ...(threadIds.length === 0 && takeOut(draft)), place: null }));
    return { threadIds, errors: [], takeOut };
  }
  // The page goes on showing the message until there is a turn to show, and saves it as a draft again if the user types
  // on.
  const onSaved = (): Promise<void> => drafts.update(id, takeOut, page);
  const results = await threads.newThreads.start(keyOfNew(id) ?? '', { ...sent, onSaved }, shown);
  const started = results.filter((result) => 'threadId' in result);
  const errors = results.flatMap((result, at) =>
    'error' in result ? `Attempt ${at + 1} did not start. ${result.error}` : [],
  );
  const gone = new Set(sent.variants.flatMap((variant, at) => ('threadId' in (results[at] ?? {}) ? variant.id : [])));
  await drafts.update(id, ({ variants, place }) => ({
    variants: variants.filter((variant) => !gone.has(variant.id)),
    place: errors.length > 0 ? place : null,
  }));
  if (started[0]?.notice) notify('info', started[0].notice);
  return { threadIds: started.map(({ threadId }) => threadId), errors, takeOut };
}

export async function chooseBase({ files, messages }: Threads, { id, cwd }: ThreadView): Promise<void> {
  const items = (await files.branches(cwd ?? '')).map((base) => ({ base, label: `$(git-branch) ${plain(base)}` }));
  if (items.length === 0) throw new Error('The repository has no branch yet.');
  const { base } = chosen(await pickOne(items, { title: 'The branch to start the worktree from' }));
  await messages.drafts.update(id, ({ place }) => ({
    place: { ...place, worktree: true, base, currentFiles: undefined },
  }));
}

export async function chooseAfter({ backlog, messages, views }: Threads, { id, cwd }: ThreadView): Promise<void> {
  const candidates = await views.backlog.candidates(await backlog.repositoryOf(cwd ?? ''));
  if (candidates.length === 0) throw new Error('The repository has no other task that this one could come after.');
  const before = (await messages.drafts.latest(id)).place?.after ?? [];
  const items = candidates.map((task) => ({
    task,
    label: plain(task.title),
    picked: before.some(({ taskId }) => taskId === task.taskId),
  }));
  const after = chosen(await pickMany(items, { title: 'The tasks that it comes after' })).map(({ task }) => task);
  await messages.drafts.update(id, ({ place }) => ({ place: { ...place, worktree: true, after } }));
}

export async function chooseModel(threads: Threads, view: ThreadView, variantId: string): Promise<void> {
  const { drafts } = threads.messages;
  const { variants } = await drafts.latest(view.id);
  const at = variants.findIndex(({ id }) => id === variantId);
  const picked = await pickModel(threads, `Model of attempt ${at + 1}`, variants[at]?.model ? variants[at] : view);
  await drafts.update(view.id, (draft) => ({
    variants: draft.variants.map((variant) => (variant.id === variantId ? { ...variant, ...picked } : variant)),
  }));
}
