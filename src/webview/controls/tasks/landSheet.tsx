// The one question that Land asks, in whichever page it was chosen.
import { signal } from '@preact/signals';
import { render, type VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LandSheet, SheetTask } from '../../../model/forks/landSheet';
import { host } from '../../protocol/host';
import type { ToAnyPage } from '../../protocol/messages';
import { Banner } from '../banner';
import { Button } from '../button';
import { Icon } from '../icon';
import { Literal } from '../literal';

interface Asked {
  id: number;
  sheet: LandSheet;
  /** The threads whose messages Codex is drafting. */
  drafting: string[];
}

const asked = signal<Asked | null>(null);

export function mountLandSheet(): void {
  window.addEventListener('message', ({ data }: MessageEvent<ToAnyPage>) => {
    if (data.type === 'landSheet') asked.value = data;
  });
  const Root = (): VNode | null => asked.value && <Sheet key={asked.value.id} {...asked.value} />;
  render(<Root />, document.body.appendChild(document.createElement('div')));
}

function Sheet({ id, sheet: { question, warnings, terms, tasks, refused }, drafting }: Asked): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  // A message is the user's from when its box gets the focus, so that no late draft replaces it.
  const [own, setOwn] = useState<Record<string, string>>({});
  const messageOf = ({ threadId, message }: SheetTask): string | null => own[threadId] ?? message;
  const isComplete = tasks.every((task) => messageOf(task)?.trim() !== '');
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('.primary')?.focus();
    // The browser gave the first box the focus on the way.
    setOwn({});
  }, []);
  const answer = (agrees: boolean): void => {
    if (agrees && !isComplete) return;
    dialog.current?.close();
    asked.value = null;
    host.postMessage({ type: 'landAnswer', id, messages: agrees ? tasks.map(messageOf) : null });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const lands = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
    if (event.isComposing || !(lands || event.key === 'Escape')) return;
    event.preventDefault();
    event.stopPropagation();
    answer(lands);
  };
  const messageBox = (task: SheetTask, text: string): VNode => (
    <textarea
      class="text-box"
      dir="auto"
      aria-label={`Commit message of ${task.title}`}
      placeholder="A commit needs a message"
      value={text}
      onFocus={() => setOwn({ ...own, [task.threadId]: text })}
      onInput={({ currentTarget: { value } }) => {
        setOwn({ ...own, [task.threadId]: value });
        host.postMessage({ type: 'landTyped', threadId: task.threadId, text: value });
      }}
    />
  );
  return (
    <dialog
      ref={dialog}
      class="land-sheet"
      aria-labelledby="land-question"
      aria-describedby="land-warnings land-terms"
      onKeyDown={onKeyDown}
      onCancel={() => answer(false)}
    >
      <h2 id="land-question">
        <Icon name="git-merge" />
        <bdi>{question}</bdi>
      </h2>
      <div class="land-body">
        <div id="land-warnings">
          {[...warnings, ...refused.map(({ reason }) => `Not landing: ${reason}`)].map((words) => (
            <Banner key={words} tone="warning" silent>
              {words}
            </Banner>
          ))}
        </div>
        <ol>
          {tasks.map((task, at) => {
            const { threadId, title, facts, hasPassed, doubts } = task;
            const text = messageOf(task);
            return (
              <li key={threadId}>
                <div class="land-task">
                  {tasks.length > 1 && <span class="number">{at + 1}</span>}
                  <h3 class="clipped" title={title}>
                    <bdi>{title}</bdi>
                  </h3>
                  <div class="facts">
                    {drafting.includes(threadId) && !(threadId in own) && (
                      <span class="fact">
                        <Icon name="loading" />
                        Drafting the message
                      </span>
                    )}
                    {hasPassed && (
                      <span class="fact passed">
                        <Icon name="pass" />
                        Check passed
                      </span>
                    )}
                    <span>{facts}</span>
                  </div>
                </div>
                {text !== null && messageBox(task, text)}
                {doubts.map((doubt) => (
                  <p key={doubt} class="doubt">
                    <Icon name="warning" />
                    <span>
                      <Literal text={doubt} />
                    </span>
                  </p>
                ))}
              </li>
            );
          })}
        </ol>
      </div>
      <footer>
        <div id="land-terms">
          {terms.map((words) => (
            <p key={words} class="muted said">
              {words}
            </p>
          ))}
        </div>
        <div class="buttons">
          <Button onClick={() => answer(false)}>Cancel</Button>
          <Button look="primary" disabled={!isComplete} onClick={() => answer(true)}>
            {tasks.length > 1 ? `Land ${tasks.length} Tasks` : 'Land'}
          </Button>
        </div>
      </footer>
    </dialog>
  );
}
