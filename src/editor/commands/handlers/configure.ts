import { checkPath } from '../../../base/disk/userPath';
import { messageOf } from '../../../base/log';
import { fullAccessPlan } from '../../../commands/fields';
import { FIX_CHOICES, fixChoiceWords } from '../../../model/forks/fixing';
import { keyOfNew, newThreadId, sourceOfNew } from '../../../model/thread/newThread';
import {
  type Access,
  type APPROVAL_POLICIES,
  type Mode,
  NO_SETTINGS,
  type PublicSettings,
  publicSettings,
  SETTING_SUBJECTS,
  type SettingsChange,
  settingWords,
  type ThreadSettings,
  withChange,
} from '../../../model/thread/thread';
import type { Threads } from '../../../threads/threads';
import type { Panels } from '../../panel/panels';
import { withTilde } from '../../settings';
import { chosen } from '../../ui/chosen';
import { confirmPlan } from '../../ui/notifications';
import { plain } from '../../ui/plainText';
import { askForWords, draftIn } from '../../ui/prompts';
import { pickOne } from '../../ui/quickPick';
import { pickModel, pickValue } from '../../ui/settingPicks';
import { type Handler, handler, type Table } from '../handler';
import type { ThreadChoice } from '../threadChoice';

const ACCESS: Record<Access, string> = {
  'read-only': 'Read only: it changes nothing without approval',
  'workspace-write': "Can edit: it writes in the thread's folder",
  'danger-full-access': 'Full access: no sandbox, so any file and the network',
};

const APPROVALS: Record<(typeof APPROVAL_POLICIES)[number], string> = {
  untrusted: 'Asks before any command that is not known to be safe',
  'on-request': 'Asks when it needs more than its access allows',
  never: 'Never asks; what its access forbids fails',
};

const MODE_WORDS: Record<Mode, string> = {
  default: 'Does the work',
  plan: 'Explores, asks questions and proposes a plan before it changes anything',
};

type Subject = (typeof SETTING_SUBJECTS)[number] | 'fix';
type Change = SettingsChange & { fix?: number; agentTools?: boolean };

const LABELS: Record<Subject, string> = {
  model: '$(sparkle) Model and effort',
  access: '$(shield) Access',
  mode: '$(checklist) Mode',
  approvalPolicy: '$(question) Approval policy',
  cwd: '$(folder) Working directory',
  fix: '$(wrench) Failed checks and conflicts',
};

function pickFrom<T extends string>(title: string, options: Record<T, string>, current: unknown): Promise<T> {
  return pickValue(title, Object.entries(options) as [T, string][], current);
}

async function pickFix(title: string, current: number): Promise<number> {
  const items = FIX_CHOICES.map((most) => ({
    most,
    label: fixChoiceWords(most),
    description: most === current ? 'current' : undefined,
  }));
  return chosen(
    await pickOne(items, { title, placeHolder: 'How often a failed check or a conflict goes to Codex by itself' }),
  ).most;
}

async function pickSubject(title: string, { subjects, fix }: Target, settings: ThreadSettings): Promise<Subject> {
  const items = subjects.map((subject) => {
    const value =
      subject === 'fix'
        ? fixChoiceWords(fix)
        : (settingWords(settings).find(({ setting }) => setting === subject)?.value ?? '');
    return { subject, label: LABELS[subject], description: plain(subject === 'cwd' ? withTilde(value) : value) };
  });
  return chosen(await pickOne(items, { title })).subject;
}

/** What is being configured: a thread, or the next one in a folder. */
interface Target {
  name: string;
  subjects: readonly Subject[];
  fix: number;
  settings(): Promise<ThreadSettings>;
  change(change: Change): Promise<unknown>;
}

export function configureHandlers(threads: Threads, choice: ThreadChoice, panels: Panels): Handler[] {
  async function targetOf(given: string | undefined, table: Table): Promise<Target> {
    const key = keyOfNew(given ?? panels.focused?.threadId ?? '');
    if (key !== null) return unstarted(key);
    const id = await choice.resolve(given);
    const task = threads.tasks.views.of(id);
    return {
      name: choice.describe(id),
      subjects: task ? [...SETTING_SUBJECTS, 'fix'] : SETTING_SUBJECTS,
      fix: task?.fix?.most ?? 0,
      settings: () => threads.catalog.settings(id),
      change: (change) => table.call('configure', { threadId: id, ...change }),
    };
  }

  function unstarted(key: string): Target {
    const { newThreads } = threads;
    const cwd = sourceOfNew(key) === null ? key : undefined;
    const name = cwd === undefined ? 'the forks' : 'the new thread';
    const settings = async (): Promise<ThreadSettings> =>
      withChange(NO_SETTINGS, { cwd, ...newThreads.choices(key, key ? await newThreads.defaults(key) : {}) });
    async function change({ cwd: typed, fix, ...choices }: Change): Promise<PublicSettings> {
      if (fix !== undefined) throw new Error('For a task that has not started, choose auto-fix under the composer.');
      const plan = fullAccessPlan(choices.access, name);
      if (plan && (await settings()).sandbox?.mode !== choices.access) await confirmPlan(plan);
      if (typed === undefined) await newThreads.choose(key, choices);
      else if (cwd !== undefined) {
        const folder = await checkPath(typed, 'folder');
        if (folder !== cwd)
          await panels.inView(newThreadId(cwd))?.switchTo(newThreadId(folder), { text: '', images: [] });
      }
      return publicSettings(await settings());
    }
    const subjects = SETTING_SUBJECTS.filter(
      (each) => each !== 'approvalPolicy' && (each !== 'cwd' || cwd !== undefined),
    );
    return { name, subjects, fix: 0, settings, change };
  }

  async function ask(target: Target, subject: Subject | undefined): Promise<Change> {
    const { name, settings } = target;
    const now = await settings();
    switch (subject ?? (await pickSubject(`Settings of ${name}`, target, now))) {
      case 'fix':
        return { fix: await pickFix(`Auto-fix for ${name}`, target.fix) };
      case 'model':
        return pickModel(threads, `Model of ${name}`, now);
      case 'approvalPolicy':
        return { approvalPolicy: await pickFrom(`Approval policy of ${name}`, APPROVALS, now.approvalPolicy) };
      case 'access':
        return { access: await pickFrom(`Access of ${name}`, ACCESS, now.sandbox?.mode) };
      case 'mode':
        return { mode: await pickFrom(`Mode of ${name}`, MODE_WORDS, now.mode ?? 'default') };
      case 'cwd': {
        const problemOf = (typed: string): Promise<string | undefined> =>
          checkPath(typed, 'folder').then(
            () => undefined,
            (error: unknown) => plain(messageOf(error)),
          );
        const box = {
          title: `Working directory of ${name}`,
          prompt: 'Later turns run and write there.',
          problemOf,
        };
        return {
          cwd: await askForWords(box, draftIn(threads.messages.drafts, `cwd-${name}`, withTilde(now.cwd ?? ''))),
        };
      }
    }
  }

  return [
    handler('configure', async ({ threadId, ask: subject, ...given }, table) => {
      const target = await targetOf(threadId, table);
      return target.change(Object.keys(given).length > 0 ? given : await ask(target, subject));
    }),
  ];
}
