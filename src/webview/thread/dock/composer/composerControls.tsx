import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { isNearlySpent, limitWords, mostUsed } from '../../../../model/thread/limit';
import type { ThreadView } from '../../../../model/thread/threadView';
import { Icon } from '../../../controls/icon';
import { Menu } from '../../../controls/menu';
import { host } from '../../../protocol/host';
import { ACCESS } from '../../settingLooks';
import { place } from '../../state/attempts';
import { run } from '../../state/commands';
import { nextMode, togglePlan } from '../../state/slash';
import { StartControls } from './attempts';

const ATTACHMENTS = [
  ['file', 'File…'],
  ['image', 'Image…'],
  ['selection', 'Current Selection'],
] as const;

/** The controls inside the composer's frame. Like the next, it is not drawn again for each key. */
export const InnerControls = memo(({ view }: { view: ThreadView }): VNode => {
  const model = [view.model, view.effort].filter(Boolean).join(' ');
  const items = ATTACHMENTS.map(([what, label]) => ({ label, run: () => host.postMessage({ type: 'choose', what }) }));
  return (
    <>
      <Menu icon="add" label="Attach" groups={[items]} />
      <Setting ask="model" title={`Change model${model && `: ${model}`}`} text={model || 'Model'} />
    </>
  );
});

/** The line under the composer. */
export const OuterControls = memo(({ view, keys }: { view: ThreadView; keys: string }): VNode => {
  const mode = (place.value.worktree && view.start?.taskAccess) || view.access;
  const access = mode && ACCESS[mode];
  const planning = nextMode(view) === 'plan';
  return (
    <div class="facts one-line composer-foot">
      {view.start && <StartControls view={view} />}
      <Setting
        ask="access"
        icon={access?.icon ?? 'shield'}
        title={access ? `Change access: ${access.text}` : 'Change access'}
        text={access?.text ?? 'Access'}
      />
      <button
        type="button"
        class="fact setting whole toggle"
        aria-pressed={planning}
        title={`Turn Plan mode ${planning ? 'off' : 'on'}. In it, Codex proposes a plan before it changes anything.`}
        onClick={({ detail }) => detail < 2 && togglePlan(view)}
      >
        <Icon name="checklist" />
        {planning ? 'Plan mode' : 'Plan'}
      </button>
      {!(view.start && view.source) && <AgentTools isOn={view.agentTools} />}
      <span class="hint clipped">{keys}</span>
      <Quota limits={view.limits} />
      {view.contextUsed !== null && <ContextUsed percent={Math.round(view.contextUsed * 100)} />}
    </div>
  );
});

function AgentTools({ isOn }: { isOn: boolean }): VNode {
  return (
    <button
      type="button"
      class="fact setting whole toggle"
      aria-pressed={isOn}
      aria-label="Agent tools"
      title={`Turn agent tools ${isOn ? 'off' : 'on'}. With them, Codex can start, instruct and read other threads of this repository.`}
      onClick={({ detail }) => detail < 2 && run({ name: 'configure', args: { agentTools: !isOn } })}
    >
      <Icon name="hubot" />
      <span class="spare">Agent tools</span>
    </button>
  );
}

function Setting(props: { ask: 'model' | 'access'; icon?: string; title: string; text: string }): VNode {
  const { ask, icon, title, text } = props;
  return (
    <button
      type="button"
      class={`fact setting ${ask}`}
      aria-label={title}
      title={title}
      onClick={({ detail }) => detail < 2 && run({ name: 'configure', args: { ask } })}
    >
      {icon && <Icon name={icon} />}
      <span class="clipped">{text}</span>
      <Icon name="chevron-down" />
    </button>
  );
}

function Quota({ limits }: Pick<ThreadView, 'limits'>): VNode | null {
  const limit = mostUsed(limits);
  if (!limit || isNearlySpent(limit)) return null;
  return (
    <span class="fact spare" title={limits.map((each) => limitWords(each, Date.now())).join('\n')}>
      <Icon name="dashboard" />
      <span class="clipped">{limitWords(limit)}</span>
    </span>
  );
}

function ContextUsed({ percent }: { percent: number }): VNode {
  return (
    <span class="fact whole" title="How much of the model's context window is in use. /compact frees some.">
      <span class="ring" style={{ '--share': `${percent}%` }} />
      {percent}% context
    </span>
  );
}
