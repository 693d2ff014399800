// Land, and a task's way onto its target, as the board, the thread's page and the comparison all show them.
import type { VNode } from 'preact';
import type { LandingView } from '../../../model/forks/landing';
import { canCancel, isLanding, landingWords, outputOf, remedyOf } from '../../../model/forks/landingWords';
import { Banner } from '../banner';
import { Button } from '../button';
import { Fold } from '../fold';
import { Menu } from '../menu';
import { Pane } from '../pane';

interface LandProps {
  /** The task's, where a page has several. */
  title?: string;
  isPrimary: boolean;
  canCommit: boolean;
  /** Open Pull Request is the button, and Land is in its menu. */
  prefersPull?: boolean;
  act(name: 'land' | 'openPullRequest' | 'push' | 'commit' | 'keep'): unknown;
}

export function LandButton({ title, isPrimary, canCommit, prefersPull, act }: LandProps): VNode {
  const named = (label: string): string => (title ? `${label}: ${title}` : label);
  const land = { label: 'Land', run: () => act('land') };
  const open = { label: 'Open Pull Request', run: () => act('openPullRequest') };
  const [first, second] = prefersPull ? [open, land] : [land, open];
  const others = [
    canCommit && { label: 'Commit…', run: () => act('commit') },
    { label: 'Keep in Checkout…', run: () => act('keep') },
  ];
  const ways = [
    { ...second, label: `${second.label}…` },
    { label: 'Push Branch', run: () => act('push') },
  ];
  return (
    <span class={isPrimary ? 'split primary' : 'split'}>
      <Button look={isPrimary ? 'primary' : 'secondary'} aria-label={named(first.label)} onClick={first.run}>
        {first.label}
      </Button>
      <Menu icon="chevron-down" label={named('Other Ways to Finish')} groups={[ways, others]} />
    </span>
  );
}

export function LandingOutput({ landing }: { landing: LandingView | null | undefined }): VNode | null {
  const output = outputOf(landing).trimEnd();
  return output ? (
    <div class="landing-output">
      <Fold summary="Output">
        <Pane fromEnd>{output}</Pane>
      </Fold>
    </div>
  ) : null;
}

interface BannerProps {
  landing: LandingView | null;
  /** Its thread can be written to. */
  usable: boolean;
  act(name: 'cancelLanding' | 'sendCheck' | 'sendConflicts'): unknown;
}

/** How far the landing has got, or why the task was handed back. */
export function LandingBanner({ landing, usable, act }: BannerProps): VNode | null {
  if (!landing || landing.type === 'landed') return null;
  const remedy = usable && remedyOf(landing);
  const action = canCancel(landing) ? (
    <Button onClick={() => act('cancelLanding')}>Cancel Landing</Button>
  ) : (
    remedy && (
      <Button look="primary" onClick={() => act(remedy)}>
        Send to Codex
      </Button>
    )
  );
  const isMoving = isLanding(landing) && landing.type !== 'waiting';
  return (
    <div class="landing">
      <Banner tone={isMoving ? 'info' : 'warning'} icon={isMoving ? 'loading' : undefined} actions={action}>
        {isLanding(landing) ? landingWords(landing) : `Not landed. ${landing.reason}`}
      </Banner>
      <LandingOutput landing={landing} />
    </div>
  );
}
