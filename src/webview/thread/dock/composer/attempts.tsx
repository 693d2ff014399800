import type { VNode } from 'preact';
import { MAX_FORKS, MIN_FORKS } from '../../../../model/forks/comparison';
import { FIX_CHOICES, fixChoiceWords } from '../../../../model/forks/fixing';
import type { ListedVariant, Place } from '../../../../model/messages/draft';
import type { ThreadView } from '../../../../model/thread/threadView';
import { Banner } from '../../../controls/banner';
import { Button, IconButton } from '../../../controls/button';
import { TextBox } from '../../../controls/forms/textBox';
import { Icon } from '../../../controls/icon';
import { ThreadLink } from '../../../controls/link';
import { Menu } from '../../../controls/menu';
import { host } from '../../../protocol/host';
import { choosePlace, fewestAttempts, place, setAttempts, setVariants, variants } from '../../state/attempts';
import { draft, flushDraft, focusWanted, writeDraft } from '../../state/draft';
import { submitDraft } from '../../state/submission';
import { hasTerms } from '../../state/terms';
import { WaitingMenu } from './waiting';

function placeWords({ worktree, base, currentFiles }: Place): string {
  if (!worktree) return 'This checkout';
  return `New worktree${base ? ` from ${base}` : ''}${currentFiles ? ', with my changes' : ''}`;
}

/** Where a new thread is to work, and how often it is tried. A Fan Out's forks always get worktrees. */
export function StartControls({ view }: { view: ThreadView }): VNode | null {
  const now = place.value;
  const count = Math.max(1, variants.value.length);
  if (!view.source && !view.start?.inRepository && !now.worktree) return null;
  const { base } = now;
  const places = [
    [
      count === 1 && { label: 'This Checkout', run: () => choosePlace({ worktree: false }) },
      { label: 'New Worktree', run: () => choosePlace({ worktree: true }) },
      { label: 'New Worktree from a Branch…', run: () => host.postMessage({ type: 'chooseBase' }) },
    ],
    [
      now.currentFiles
        ? { label: 'Leave My Uncommitted Changes Out', run: () => choosePlace({ worktree: true, base }) }
        : {
            label: 'Bring My Uncommitted Changes to It',
            run: () => choosePlace({ worktree: true, base, currentFiles: true }),
          },
    ],
  ];
  const fewest = Math.max(view.source ? MIN_FORKS : 1, fewestAttempts.value === 1 ? MIN_FORKS : fewestAttempts.value);
  const counts = Array.from({ length: MAX_FORKS + 1 - fewest }, (_, at) => at + fewest).map((number) => ({
    label: number === 1 ? 'One Attempt' : `${number} Attempts`,
    run: () => setAttempts(number),
  }));
  const fixes = FIX_CHOICES.map((fix) => ({
    label:
      fix === 0
        ? 'Leave Failed Checks and Conflicts to Me'
        : `Send Them to Codex ${fix === 1 ? 'Once' : `up to ${fix} Times`}`,
    run: () => choosePlace({ ...now, fix }),
  }));
  const fixing = fixChoiceWords(now.fix ?? 0);
  return (
    <>
      {!view.source && (
        <Menu
          icon={now.worktree ? 'git-branch' : 'folder'}
          text={placeWords(now)}
          label={`Where it works: ${placeWords(now)}`}
          groups={places}
        />
      )}
      {!hasTerms.value && <Menu text={`×${count}`} label={`Attempts: ${count}`} groups={[counts]} />}
      {now.worktree && <Menu icon="wrench" text={now.fix ? fixing : undefined} label={fixing} groups={[fixes]} />}
      <WaitingMenu view={view} />
    </>
  );
}

export function Rival({ view }: { view: ThreadView }): VNode | null {
  const { rival, inRepository } = view.start ?? {};
  if (!rival || place.value.worktree) return null;
  const use = (): void => {
    choosePlace({ worktree: true });
    focusWanted.fire('composer');
  };
  return (
    <Banner tone="warning" actions={inRepository && <Button onClick={use}>Use a Worktree</Button>}>
      <ThreadLink thread={rival} /> is writing in this checkout, so the two could undo each other's changes.
    </Banner>
  );
}

export function Attempts({ view }: { view: ThreadView }): VNode | null {
  if (variants.value.length === 0) return null;
  return (
    <ol class="attempt-list" aria-label="Attempts">
      {variants.value.map((variant, at) => (
        <Attempt key={variant.id} variant={variant} number={at + 1} view={view} />
      ))}
    </ol>
  );
}

function Attempt({ variant, number, view }: { variant: ListedVariant; number: number; view: ThreadView }): VNode {
  const { id } = variant;
  const model = (variant.model ? [variant.model, variant.effort] : [view.model, view.effort]).filter(Boolean).join(' ');
  const remove = (): void => {
    const rest = variants.value.filter((each) => each.id !== id);
    // A last attempt is simply the thread, so its own prompt goes to the composer.
    if (rest.length === 1 && rest[0]?.text.trim()) writeDraft(draft.value, rest[0].text);
    setVariants(rest.length > 1 ? rest : []);
    flushDraft();
    focusWanted.fire('composer');
  };
  const chooseModel = (): void => {
    flushDraft();
    host.postMessage({ type: 'chooseModel', variantId: id });
  };
  return (
    <li>
      <span class="number">{number}</span>
      <TextBox
        label={`Prompt of attempt ${number}`}
        placeholder="The prompt above"
        value={variant.text}
        onText={(text) => setVariants(variants.value.map((each) => (each.id === id ? { ...each, text } : each)))}
        onEnter={() => submitDraft('send')}
        onBlur={flushDraft}
      />
      <button
        type="button"
        class="fact setting"
        aria-label={`Model of attempt ${number}: ${model}`}
        title="Change this attempt's model"
        onClick={chooseModel}
      >
        <span class="clipped">{model || 'Model'}</span>
        <Icon name="chevron-down" />
      </button>
      {(!view.source || variants.value.length > MIN_FORKS) && (
        <IconButton icon="close" label={`Remove attempt ${number}`} onClick={remove} />
      )}
    </li>
  );
}
