// What a task's thread is told about a failed check or a conflict, at a click or by itself.
import path from 'node:path';
import { failureMessage, hasFailed, refusalOf } from '../../../model/forks/job';
import { intentsMessage, type Landing } from '../../../model/forks/landing';
import { conflictsMessage } from '../../../model/forks/updateConflict';
import { isOurPrompt } from '../../../model/messages/ourPrompts';
import type { Catalog } from '../../status/catalog';
import type { Transcripts } from '../../status/transcripts';
import type { Task } from '../../storage/fileFormats';
import type { UpdateConflicts } from '../branch/updateConflicts';
import type { Jobs } from '../jobs/jobs';
import type { Standings } from '../state/standings';

const TURNS_READ = 50;
const CHARACTERS_OF_INTENT = 6000;

export interface TroubleParts {
  catalog: Catalog;
  files: Pick<UpdateConflicts, 'updateConflicts'>;
  jobs: Jobs;
  landings: { of(threadId: string): Landing | null; clashedWith(landing: Landing): string[] };
  standings: Standings;
  transcripts: Transcripts;
}

/** `refusal` says why nothing is to be sent. An `outdated` failure is of other files than the task has now. */
export type Trouble = { text: string; messageId?: string; outdated?: boolean } | { refusal: string };

/** What the user asked of a thread, in their own words. A fork with no prompt of its own goes by its source's. */
async function intentOf({ catalog, transcripts }: TroubleParts, threadId: string): Promise<string> {
  const turns = await transcripts.read(threadId, TURNS_READ).catch(() => []);
  const prompts = turns.flatMap(({ items, inherited }) =>
    items.flatMap((item) =>
      item.type === 'user' && item.text && !isOurPrompt(item.text) ? { ...item, inherited } : [],
    ),
  );
  const own = prompts.filter(({ inherited }) => !inherited);
  const texts = (own.length > 0 ? own : prompts.slice(-1)).map(({ text }) => text);
  return texts.join('\n\n').slice(0, CHARACTERS_OF_INTENT) || catalog.title(threadId);
}

async function withIntents(parts: TroubleParts, text: string, landing: Landing | null): Promise<string> {
  const others = landing ? parts.landings.clashedWith(landing) : [];
  return [text, ...intentsMessage(await Promise.all(others.map((id) => intentOf(parts, id))))].join('\n\n');
}

/** The failure for which the task was handed back, while its files are still those, or else that of its own check. */
export async function checkTrouble(parts: TroubleParts, task: Task): Promise<Trouble> {
  const { catalog, jobs, landings, standings } = parts;
  const { files } = await standings.of(task);
  const [job, landing] = [jobs.read('check', task.threadId), landings.of(task.threadId)];
  const setback = landing?.stage.type === 'returned' && landing.work === files ? landing.stage.setback : null;
  const outdated = job?.ranOn?.tree !== files;
  const sandbox = {
    refusal:
      'The sandbox seems to have caused this failure, so it was not sent. If it did not, choose Blame the Code in the result.',
  };
  if (setback?.type === 'failure') {
    const { of, script, end: stage, output, blamesSandbox } = setback.failure;
    if (setback.isTargetBroken)
      return { refusal: `This fails on ${landing?.target} even without the task, so it was not sent.` };
    if (!blamesSandbox && hasFailed({ stage }))
      return { text: await withIntents(parts, failureMessage({ kind: of, script, stage, output }), landing) };
    if (blamesSandbox && (outdated || !job || !hasFailed(job))) return sandbox;
  }
  if (!job || !hasFailed(job)) return { refusal: `“${catalog.title(task.threadId)}” has no failed check to send.` };
  return refusalOf(job) ? sandbox : { text: failureMessage(job), messageId: `check-${job.id}`, outdated };
}

export async function conflictTrouble(parts: TroubleParts, task: Task): Promise<Trouble> {
  const { catalog, files, landings, standings } = parts;
  const { threadId, worktree } = task;
  const conflicts = await files.updateConflicts(threadId);
  if (conflicts.length === 0) return { refusal: `“${catalog.title(threadId)}” has no conflicts from an update.` };
  const cwd = (await catalog.settings(threadId)).cwd ?? worktree.folder;
  const text = conflictsMessage(
    (await standings.targetOf(task)).target?.onto.name ?? 'the checkout',
    conflicts.map((each) => ({ ...each, path: path.relative(cwd, path.join(worktree.folder, each.path)) })),
  );
  const landing = landings.of(threadId);
  const setback = landing?.stage.type === 'returned' ? landing.stage.setback : null;
  const isThatClash = setback?.type === 'conflict' && conflicts.some((each) => setback.files.includes(each.path));
  return { text: await withIntents(parts, text, isThatClash ? landing : null) };
}
