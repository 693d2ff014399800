import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { isNew } from '../../../../model/thread/newThread';
import { isBusy } from '../../../../model/thread/thread';
import type { ThreadView } from '../../../../model/thread/threadView';
import { Button } from '../../../controls/button';
import { enterKeys } from '../../../controls/forms/enterKeys';
import { TextBox } from '../../../controls/forms/textBox';
import { Icon } from '../../../controls/icon';
import { ALT } from '../../keys';
import { variants } from '../../state/attempts';
import { run } from '../../state/commands';
import { draft, flushDraft, typeDraft } from '../../state/draft';
import { submitWhole } from '../../state/earlyKeys';
import { attaching, images } from '../../state/images';
import { recall } from '../../state/recall';
import { shown } from '../../state/shown';
import { runSlash } from '../../state/slash';
import { held, type Way } from '../../state/submission';
import {
  activeCommand,
  activeRow,
  complete,
  dismissCommands,
  forgetWord,
  suggestionKey,
  suggestions,
  trackWord,
} from '../../state/suggestions';
import { AttachedImages } from './attachedImages';
import { Attempts, Rival } from './attempts';
import { InnerControls, OuterControls } from './composerControls';
import { useComposerFocus } from './composerFocus';
import { ComposerNotes } from './composerNotes';
import { SUGGESTION_LIST, SuggestionList } from './suggestionList';
import { WaitingTerms } from './waiting';

const WAYS: Record<Way, { label: string; purpose: string }> = {
  send: { label: 'Send', purpose: 'Start a turn' },
  steer: { label: 'Steer', purpose: 'Add to the running turn' },
  queue: { label: 'Queue', purpose: 'Run after this turn' },
};

export function Composer({ view }: { view: ThreadView }): VNode {
  const text = draft.value;
  const attempts = variants.value;
  const allHaveOwn = attempts.length > 0 && attempts.every((attempt) => attempt.text.trim() !== '');
  const empty = text.trim() === '' && images.value.length === 0 && !attaching.value && !allHaveOwn;
  const startLabel = attempts.length > 0 && `Start ${attempts.length} ${view.source ? 'Forks' : 'Attempts'}`;
  const listed = suggestions.value.rows.length > 0;
  const command = activeCommand.value;
  const { enterWhileBusy } = shown.options.value;
  const asked = view.requests.some(({ type }) => type === 'questions');
  const box = useRef<HTMLTextAreaElement>(null);
  const { onEnter, onAltEnter } = enterKeys({ working: view.busy, execRun: view.execRun }, enterWhileBusy);
  const stoppable = view.busy
    ? view.execRun !== 'foreign'
    : view.backgroundCommands > 0 || [...view.subagents, ...view.started].some(({ status }) => isBusy(status));

  useComposerFocus(box);

  const act = (way: Way): unknown => (activeCommand.value ? runSlash(activeCommand.value, view) : submitWhole(way));
  const wayButton = (way: Way, keys: string): VNode => (
    <Button
      look={way === onEnter ? 'primary' : 'secondary'}
      title={`${command?.about ?? WAYS[way].purpose} (${keys})`}
      aria-disabled={empty || held.value}
      onClick={() => {
        act(way);
        box.current?.focus();
      }}
    >
      {held.value && <Icon name="loading" />}
      {command ? 'Run' : held.value && isNew(view.id) ? 'Starting…' : startLabel || WAYS[way].label}
    </Button>
  );
  const onKey = (key: string): boolean => {
    if (!box.current || suggestionKey(box.current, key)) return !!box.current;
    const recalled = recall(box.current, key);
    // An earlier prompt was a message, whatever it starts with.
    if (recalled) dismissCommands();
    return recalled;
  };

  return (
    <div class="composer">
      <Rival view={view} />
      <ComposerNotes view={view} />
      <div class="composer-frame">
        <SuggestionList
          onChoose={(row) => (row.command ? runSlash(row.command, view) : box.current && complete(box.current, row))}
        />
        <AttachedImages />
        {asked && text !== '' && !command && (
          <p class="note" role="status">
            <Icon name="warning" />
            This does not answer the question. Codex reads it only after you answer above.
          </p>
        )}
        <TextBox
          label="Message"
          placeholder={placeholderFor(view, asked)}
          value={text}
          boxRef={box}
          aria-autocomplete="list"
          aria-controls={listed ? SUGGESTION_LIST : undefined}
          aria-activedescendant={listed && activeRow.value >= 0 ? `${SUGGESTION_LIST}-${activeRow.value}` : undefined}
          onText={(typed) => {
            typeDraft(typed);
            if (box.current) trackWord(box.current);
          }}
          onKey={onKey}
          onEnter={(event) => act(event.altKey ? onAltEnter : onEnter)}
          onBlur={() => {
            flushDraft();
            forgetWord();
          }}
        />
        <Attempts view={view} />
        <div class="composer-bar">
          <InnerControls view={view} />
          <div class="buttons">
            {stoppable && (
              <Button title="Stop" onClick={() => run({ name: 'stop', args: {} })}>
                <Icon name="debug-stop" />
                <span class="spare-label">Stop</span>
              </Button>
            )}
            {view.busy && !command && onAltEnter !== onEnter && wayButton(onAltEnter, `${ALT}+Enter`)}
            {wayButton(onEnter, 'Enter')}
          </div>
        </div>
      </div>
      <OuterControls view={view} keys={keysFor(view, onEnter, onAltEnter)} />
      <WaitingTerms view={view} />
    </div>
  );
}

function placeholderFor({ id, busy, execRun }: ThreadView, asked: boolean): string {
  if (asked) return 'Answer above: a message here is not an answer';
  if (execRun) return 'Queue a message for when the run has finished';
  if (isNew(id)) return 'Describe the work';
  return busy ? 'Steer this turn, or queue a follow-up' : 'Message Codex, or type / for commands';
}

function keysFor({ busy, execRun }: ThreadView, onEnter: Way, onAltEnter: Way): string {
  if (execRun) return 'Enter queues';
  return busy ? `Enter ${onEnter}s · ${ALT}+Enter ${onAltEnter}s` : '';
}
