import { checkPath } from '../../../base/disk/userPath';
import type { Lanes } from '../../../base/lanes';
import { messageOf } from '../../../base/log';
import type { AppServer, LoadedThread, NewThread } from '../../../codex/appServer/appServer';
import { checkText } from '../../../model/messages/message';
import type { RolloutHome } from '../../../rollouts/rolloutHome';
import type { Agents } from '../../live/agents';
import type { Endings } from '../../live/servers/endings';
import type { Servers } from '../../live/servers/servers';
import type { Sessions } from '../../live/sessions';
import type { Sender, Submission } from '../../messages/sender';

export interface StartParts {
  agents: Agents;
  endings: Endings;
  home: RolloutHome;
  lanes: Lanes;
  sender: Sender;
  servers: Servers;
  sessions: Sessions;
  warn(text: string): void;
}

export interface Opening {
  name?: string;
  text?: string;
  images?: string[];
  messageId?: string;
  onSaved?: Submission['onSaved'];
}

export interface StartActions {
  start(request: NewThread & Opening & { text: string }): Promise<{ threadId: string }>;
}

export function startActions(parts: StartParts): StartActions {
  return {
    async start(request) {
      checkText(request.text, Boolean(request.images?.length));
      const cwd = await checkPath(request.cwd, 'folder');
      await Promise.all((request.images ?? []).map((image) => checkPath(image, 'file')));
      return parts.endings.deferDuring(async () => {
        const server = await parts.servers.for(null);
        const thread = await server.startThread({ ...request, cwd });
        await parts.agents.begin(thread.id, request);
        await begin(parts, server, thread, request);
        return { threadId: thread.id };
      });
    },
  };
}

/** Gets a new thread or a fresh fork going. */
export async function begin(
  parts: StartParts,
  server: AppServer,
  thread: LoadedThread,
  opening: Opening,
): Promise<void> {
  const { home, lanes, sender, sessions, warn } = parts;
  const { text, images, messageId, onSaved } = opening;
  const [threadId, name] = [thread.id, opening.name?.trim()];
  const unnamed = (error: unknown): void => warn(`The thread was not named "${name}": ${messageOf(error)}`);
  // All three take their place in the lane at once, so that the thread is never found idle and let go between them.
  sessions.attach(server, thread);
  const naming = name && lanes.run(threadId, () => server.setName(threadId, name).catch(unnamed));
  await Promise.all([
    naming,
    text !== undefined && sender.submit('send', { threadId, text, images, messageId, onSaved }),
  ]);
  await home.lookup(threadId);
}
