// Gives the sample threads the snapshots that the extension would have taken, had it run them.
import path from 'node:path';
import { Git } from '../../../src/git/git';
import { Snapshots } from '../../../src/threads/snapshots/snapshots';
import { TURN_FILES } from '../../../src/threads/storage/fileFormats';
import { recordsFolder, storageFor } from '../../../src/threads/storage/places';
import { RecordStore } from '../../../src/threads/storage/recordStore';

/** `runTurn` resolves to the turn's id once it has ended. */
export type TurnRecorder = (cwd: string, threadId: string, runTurn: () => Promise<string>) => Promise<void>;

export function turnRecorder(home: string, env: NodeJS.ProcessEnv): TurnRecorder {
  const storage = storageFor(recordsFolder(env), home);
  const snapshots = new Snapshots(new Git({ env, trusted: () => true }), path.join(storage, 'snapshots'), []);
  const turns = new RecordStore(storage, TURN_FILES, console.warn);
  return async (cwd, threadId, runTurn) => {
    const start = await snapshots.take(cwd);
    const turnId = await runTurn();
    const end = await snapshots.take(cwd);
    await turns.update(turnId, () => ({ turnId, threadId, start, end }));
  };
}
