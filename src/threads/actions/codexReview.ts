import type { Lanes } from '../../base/lanes';
import type { CodexReviewTarget } from '../../codex/appServer/appServer';
import { checkText } from '../../model/messages/message';
import type { Timings } from '../live/timings';
import type { Reconciler } from '../messages/reconciler';
import type { Catalog } from '../status/catalog';
import type { Comments } from '../tasks/review/comments';
import { type LoadParts, loadQuietly } from './loadQuietly';

type Parts = {
  catalog: Catalog;
  comments: Comments;
  lanes: Lanes;
  reconciler: Reconciler;
  timings: Timings;
} & LoadParts;

export interface CodexReviewRequest {
  base?: string;
  commit?: string;
  instructions?: string;
}

/** Having the model look at work without adding to it. */
export interface CodexReviewActions {
  /** With nothing named, of the uncommitted changes. Resolves when it has started. */
  codexReview(threadId: string, request: CodexReviewRequest): Promise<void>;
  /** Answers a side question, and leaves the turn and the history as they are. */
  ask(threadId: string, question: string): Promise<string>;
}

function targetOf(request: CodexReviewRequest): CodexReviewTarget {
  const [branch, sha, instructions] = [request.base, request.commit, request.instructions].map((each) => each?.trim());
  if ([branch, sha, instructions].filter(Boolean).length > 1)
    throw new Error('Give only one of "base", "commit" and "instructions".');
  if (branch) return { type: 'baseBranch', branch };
  if (sha) return { type: 'commit', sha };
  return instructions ? { type: 'custom', instructions } : { type: 'uncommittedChanges' };
}

export function codexReviewActions(parts: Parts): CodexReviewActions {
  const { catalog, comments, lanes, queue, reconciler, timings } = parts;
  return {
    async codexReview(threadId, request) {
      const target = targetOf(request);
      await lanes.run(threadId, async () => {
        const { session, server } = await loadQuietly(parts, threadId, 'review');
        const state = catalog.state(threadId);
        // Codex would abort the running turn to make way.
        if (state.working || state.queue.moving) throw new Error('A turn is running. Review once it has ended.');
        await queue.hold(threadId, { type: 'paused', by: 'review' });
        const turnId = await server.review(threadId, target);
        await Promise.all([comments.expectFindings(threadId, turnId), session.untilStarted(turnId, timings.requestMs)]);
      });
    },

    async ask(threadId, typed) {
      const question = checkText(typed, false);
      const { session, server } = await lanes.run(threadId, async () => {
        const route = await loadQuietly(parts, threadId, 'ask');
        route.session.asking++;
        return route;
      });
      try {
        const turn = await catalog.lastTurn(threadId);
        if (!turn) throw new Error('The thread has had no turn to ask about.');
        return await server.ask(threadId, turn.id, question);
      } finally {
        session.asking--;
        void reconciler.look(threadId);
      }
    },
  };
}
