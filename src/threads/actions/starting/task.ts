import { checkPath } from '../../../base/disk/userPath';
import type { NewThread } from '../../../codex/appServer/appServer';
import type { PullStart } from '../../landing/pulls/sources';
import type { Origins, TaskSource } from '../../tasks/worktrees/origins';
import {
  checkOpening,
  checkVariants,
  type Failure,
  type Launched,
  type LaunchParts,
  launcher,
  type Plan,
  type Variant,
} from './launch';
import type { Opening } from './start';

export interface TaskRequest extends NewThread, TaskSource, Pick<Plan<null>, 'entryId' | 'spare'> {
  fix?: number;
  pull?: PullStart;
  /** The user is there to be offered an install command. */
  byHand?: boolean;
}

/** Starts threads that have no source, each in a worktree of its own. */
export interface TaskActions {
  startTask(request: TaskRequest & Opening & { text: string }): Promise<Launched<null>>;
  startAttempts(request: TaskRequest & { variants: Variant[] }): Promise<(Launched<null> | Failure<null>)[]>;
}

export function taskActions(parts: LaunchParts & { origins: Origins }): TaskActions {
  const { origins, servers, worktrees } = parts;
  const launch = launcher(parts);

  async function planFor(request: TaskRequest, openings: Opening[]): Promise<Plan<null>> {
    const folder = await checkPath(request.cwd, 'folder');
    await Promise.all(openings.flatMap(({ images = [] }) => images.map((image) => checkPath(image, 'file'))));
    // If Codex cannot be started, no worktree is made.
    const [origin] = await Promise.all([origins.ofTask(folder, { ...request, ...request.pull }), servers.for(null)]);
    return {
      sourceThreadId: null,
      origin: request.pull ? { ...origin, target: request.pull.target } : origin,
      onNew: request.pull?.onNew,
      notices: origin.notices,
      fix: request.fix,
      entryId: request.entryId,
      spare: request.spare,
      asking: request.byHand ? 'all' : 'declared',
      async open({ model, effort }, cwd = folder) {
        const server = await servers.for(null);
        const own = model?.trim() ? { model: model.trim(), effort } : { effort: effort ?? request.effort };
        const confined = await worktrees.closedTemporaries(cwd, origin.checkout.root);
        const settings = request.settings && (await worktrees.confine(request.settings, cwd, origin.checkout.root));
        const thread = await server.startThread({ ...request, ...own, cwd, settings }, confined);
        await parts.agents.begin(thread.id, request);
        return { server, thread };
      },
    };
  }

  return {
    async startTask(request) {
      const opening = checkOpening(request);
      return launch.one(await planFor(request, [opening]), opening);
    },

    async startAttempts({ variants, ...request }) {
      const checked = checkVariants(variants);
      return launch.several(await planFor(request, checked), checked);
    },
  };
}
