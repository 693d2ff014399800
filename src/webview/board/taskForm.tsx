// New Tasks, and the editing of one that waits.
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { listOf, plural } from '../../base/words/plural';
import { readTaskList, type TaskList } from '../../model/backlog/taskList';
import { LAND_WHEN_GREEN_WARNING, type TaskForm } from '../../model/backlog/view';
import { momentWords, repeatWords, termsOf } from '../../model/backlog/when';
import { FIX_CHOICES, fixChoiceWords } from '../../model/forks/fixing';
import { Banner } from '../controls/banner';
import { Button } from '../controls/button';
import { Fold } from '../controls/fold';
import { Icon } from '../controls/icon';
import { Menu } from '../controls/menu';
import { WhenField } from '../controls/tasks/whenField';
import { call } from '../protocol/calls';
import type { PanelCommand } from '../protocol/messages';
import type { PageArguments } from '../protocol/pageCommands';
import { draftOf, flushDrafts, takeDraft, typeDraft } from './drafts';

const PLACEHOLDER =
  'Paste a list, with one task on each line:\n\n1. Add a sales tax\n2. Show the tax on the receipt (after 1)';

type FixCount = PageArguments['newTasks']['fix'];

const open = signal<TaskForm | null>(null);

export function showForm(form: TaskForm | null): void {
  if (form) takeDraft(form.draftKey, form.text);
  open.value = form;
}

export function TaskFormSheet(): VNode | null {
  return open.value && <Sheet key={open.value.draftKey} {...open.value} />;
}

function Sheet({ cwd, draftKey, row, others }: TaskForm): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const text = draftOf(draftKey).value;
  const kept = row?.repeat ? repeatWords(row.repeat) : row?.at && row.at > Date.now() ? momentWords(row.at) : '';
  const [words, setWords] = useState(kept);
  const [after, setAfter] = useState(() => row?.after ?? []);
  const [fix, setFix] = useState(0);
  const [landWhenGreen, setLanding] = useState(row?.landWhenGreen ?? false);
  const [state, setState] = useState<{ error?: string; isSending?: boolean }>({});
  const list = useMemo(() => (row ? null : readTaskList(text)), [row, text]);
  useLayoutEffect(() => {
    const sheet = dialog.current;
    sheet?.showModal();
    return () => sheet?.close();
  }, []);
  const time = words === kept ? {} : termsOf(words, Date.now());
  const canSend =
    time !== null && !state.isSending && (list ? list.tasks.length > 0 && !list.problem : text.trim() !== '');
  const close = (): void => {
    flushDrafts();
    open.value = null;
  };
  const send = async (): Promise<void> => {
    if (!canSend) return;
    const terms = { ...time, after, landWhenGreen };
    const command: PanelCommand = row
      ? { name: 'editTask', args: { taskId: row.taskId, text, ...terms } }
      : { name: 'newTasks', args: { cwd, list: text, fix: fix as FixCount, ...terms } };
    flushDrafts();
    setState({ isSending: true });
    setState({ error: (await call('', command))?.text });
  };
  const addIssues = async (): Promise<void> => {
    flushDrafts();
    setState({ error: (await call('', { name: 'addIssues', args: { cwd } }))?.text });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const sends = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
    if (event.isComposing || !(sends || event.key === 'Escape')) return;
    event.preventDefault();
    event.stopPropagation();
    if (sends) void send();
    else close();
  };
  const gone = (row?.after ?? []).filter((id) => !others.some(({ taskId }) => taskId === id));
  const choices = [...others, ...gone.map((taskId) => ({ taskId, title: 'A task that is no longer there' }))];
  const chosen = choices.flatMap(({ taskId, title }) => (after.includes(taskId) ? `“${title}”` : []));
  const fixes = FIX_CHOICES.map((count) => ({ label: fixChoiceWords(count), run: () => setFix(count) }));
  return (
    <dialog
      ref={dialog}
      class="land-sheet task-form"
      aria-labelledby="task-form-title"
      onKeyDown={onKeyDown}
      onCancel={close}
    >
      <h2 id="task-form-title">
        <Icon name={row ? 'edit' : 'checklist'} />
        {row ? 'Edit Waiting Task' : 'New Tasks'}
      </h2>
      <div class="land-body">
        <textarea
          class="text-box"
          dir="auto"
          aria-label={row ? 'Prompt' : 'List of tasks'}
          placeholder={row ? undefined : PLACEHOLDER}
          value={text}
          readOnly={state.isSending}
          onInput={({ currentTarget }) => typeDraft(draftKey, currentTarget.value)}
        />
        {list && <Preview {...list} />}
        <WhenField words={words} kept={kept} placeholder="when a slot is free" onWords={setWords} />
        {choices.length > 0 && (
          <Fold
            summary={<span class="clipped">{chosen.length > 0 ? `After ${listOf(chosen)}` : 'After other tasks'}</span>}
          >
            {choices.map(({ taskId, title }) => (
              <label key={taskId} class="option">
                <input
                  type="checkbox"
                  checked={after.includes(taskId)}
                  onChange={() =>
                    setAfter(after.includes(taskId) ? after.filter((id) => id !== taskId) : [...after, taskId])
                  }
                />
                <bdi class="clipped">{title}</bdi>
              </label>
            ))}
          </Fold>
        )}
        <div class="facts">
          <label class="option">
            <input type="checkbox" checked={landWhenGreen} onChange={() => setLanding(!landWhenGreen)} />
            Land when green
          </label>
          {!row && <Menu icon="wrench" text={fixChoiceWords(fix)} label={fixChoiceWords(fix)} groups={[fixes]} />}
        </div>
        {landWhenGreen && <Banner tone="warning">{LAND_WHEN_GREEN_WARNING} Nothing is pushed.</Banner>}
        {state.error && <Banner tone="error">{state.error}</Banner>}
      </div>
      <footer>
        <p class="muted">{row ? '' : 'Each gets a worktree when it starts, also with this window closed.'}</p>
        <div class="buttons">
          {!row && <Button onClick={addIssues}>Add Issues…</Button>}
          <Button onClick={close}>Close</Button>
          <Button look="primary" disabled={!canSend} onClick={send}>
            {list ? `Add ${list.tasks.length > 0 ? plural(list.tasks.length, 'Task') : 'Tasks'}` : 'Save'}
          </Button>
        </div>
      </footer>
    </dialog>
  );
}

function Preview({ tasks, leftOut, problem }: TaskList): VNode {
  return (
    <>
      {tasks.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a list that scrolls has to take the keys
        <ol class="task-preview" aria-label="The tasks that will be made" tabIndex={0}>
          {tasks.map(({ text, after }, at) => {
            const [first, ...rest] = text.split('\n');
            const facts = [
              rest.length > 0 && `+${plural(rest.length, 'line')}`,
              after.length > 0 && `after ${listOf(after.map((other) => String(other + 1)))}`,
            ];
            return (
              <li key={at}>
                <span class="number">{at + 1}</span>
                <bdi class="clipped" title={text}>
                  {first}
                </bdi>
                <span class="muted">{facts.filter(Boolean).join(' · ')}</span>
              </li>
            );
          })}
        </ol>
      )}
      {leftOut.length > 0 && (
        <p class="muted clipped left-out" title={leftOut.join('\n')}>
          Left out, as headings or done: {leftOut.join(', ')}
        </p>
      )}
      {problem && <Banner tone="warning">{problem}</Banner>}
    </>
  );
}
