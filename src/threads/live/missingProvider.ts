import { messageOf } from '../../base/log';
import { configuredModel } from '../../codex/appServer/account';
import type { ProviderModel } from '../../model/thread/modelChoice';
import type { ThreadSettings } from '../../model/thread/thread';
import type { Servers } from './servers/servers';

/** Codex 0.177's app-server has the second wording. */
const MISSING = /model provider .*(not found|no longer configured)/i;

/** The way out is a fork, because Codex 0.177 refuses to resume a thread with another provider. */
export class ProviderMissingError extends Error {
  constructor(
    readonly threadId: string,
    readonly provider: string,
    /** What Codex's config names now. */
    readonly today: ProviderModel,
  ) {
    const model = today.model ? ` and model "${today.model}"` : '';
    super(
      `The model provider "${provider}" is no longer in Codex's config. Put it back, or fork the thread with today's provider "${today.provider}"${model}.`,
    );
  }
}

/** Explains an error that says that the thread's provider has left the config. Null for any other error. */
export async function missingProvider(
  servers: Servers,
  threadId: string,
  { modelProvider, cwd }: ThreadSettings,
  error: unknown,
): Promise<ProviderMissingError | null> {
  if (!modelProvider || !MISSING.test(messageOf(error))) return null;
  const today = await servers
    .for(threadId)
    .then(({ request }) => configuredModel(request, cwd))
    .catch(() => null);
  return today && today.provider !== modelProvider ? new ProviderMissingError(threadId, modelProvider, today) : null;
}
