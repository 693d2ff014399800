// A set-up that begins in a spare worktree, before there is a thread. Its job goes by the worktree's folder. Once the
// task has started, the task's own set-up waits for that job instead of running the script.
import { findCheckout } from '../../../git/checkout';
import type { Git } from '../../../git/git';
import { isActive, type Job } from '../../../model/forks/job';
import type { Ports } from '../app/ports';
import type { ProjectScripts } from '../scripts/projectScripts';
import type { ScriptRunner } from '../scripts/scriptRunner';
import type { Work } from './jobRunner';
import type { Jobs } from './jobs';

/** The id of the set-up that takes an early one over. Any later set-up of the task runs the script again. */
export const heirOf = (early: Job): string => `${early.id}+`;

export function earlyWork(parts: {
  git: Git;
  ports: Ports;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
}): Work {
  return async ({ threadId: folder, script, cwd }, { output, signal }) => {
    const { repository } = await findCheckout(parts.git, folder);
    const project = await parts.scripts.projectOf({ folder, repository }, folder, cwd, await parts.ports.give(folder));
    return parts.scriptRunner.outside(project, 'setup', { script, cwd, output, signal });
  };
}

/** Shows the early job's output as its heir's, and takes its record away. Null if its script did not get to the end. */
export async function awaitEarly(
  jobs: Jobs,
  early: Job,
  { output, signal }: Parameters<Work>[1],
): Promise<number | null> {
  let shown = '';
  const show = ({ id, output: text }: Job): void => {
    if (id !== early.id || !text.startsWith(shown)) return;
    output.add('note', Buffer.from(text.slice(shown.length)));
    shown = text;
  };
  const cancel = (): unknown => jobs.change(early, { stage: { type: 'cancelled' } }, isActive).catch(() => {});
  const showing = jobs.onDidChange.on(show);
  show(early);
  signal.addEventListener('abort', cancel);
  if (signal.aborted) cancel();
  const ended = await jobs.ended(early).finally(() => showing.dispose());
  signal.removeEventListener('abort', cancel);
  // A long output keeps only its two ends, and so stops being a longer form of what was shown.
  output.add(
    'note',
    Buffer.from(ended.output.startsWith(shown) ? ended.output.slice(shown.length) : `\n${ended.output}`),
  );
  await jobs.change(early, null);
  return ended.stage.type === 'exited' ? ended.stage.exitCode : null;
}
