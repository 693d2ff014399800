// A message for a running turn, which a shell leaves to the keeper that has it. This file is loaded without the shared
// bundle, so it imports next to nothing, and no schemas.
import fs from 'node:fs';
import path from 'node:path';
import { parseJson } from '../base/json';
import type { Intent, Message } from '../model/messages/message';
import { sendErrand } from './live/keepers/door';
import { homeFrom, KEEPERS_FOLDER, recordsFolder, storageFor } from './storage/places';

export interface Errand {
  intent: Intent;
  threadId: string;
  text: string;
  messageId: string;
}

/** `notSent` says why a message that was saved could not be sent. */
export type ErrandAnswer = { message: Message } | { notSent: string };

function doorsIn(folder: string): { door: number; token: string }[] {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.json'));
  return names.flatMap((name) => {
    const record = parseJson(fs.readFileSync(path.join(folder, name), 'utf8'));
    const { door, token } = Object(Object(Object(record).value).server);
    return typeof door === 'number' && typeof token === 'string' ? { door, token } : [];
  });
}

/**
 * Null if no keeper says that it has taken the message. One may have all the same, so the caller has to go on with the
 * same message id.
 */
export async function askKeepers(env: NodeJS.ProcessEnv, errand: Errand): Promise<ErrandAnswer | null> {
  async function ask({ door, token }: { door: number; token: string }): Promise<ErrandAnswer> {
    return JSON.parse(await sendErrand(door, token, JSON.stringify(errand)));
  }
  try {
    const folder = path.join(storageFor(recordsFolder(env), homeFrom('', env)), KEEPERS_FOLDER);
    return await Promise.any(doorsIn(folder).map(ask));
  } catch {
    return null;
  }
}
