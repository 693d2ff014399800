// A task's app, as the thread's page, the comparison and the board show it.
import type { VNode } from 'preact';
import { type AppState, appWords } from '../../../model/forks/app';
import { endWords } from '../../../model/forks/job';
import type { TaskView } from '../../../model/forks/task';
import { Button } from '../button';
import { Fold } from '../fold';
import { firstLine } from '../format';
import { Icon } from '../icon';
import { Literal } from '../literal';
import { Printed } from './jobs';

type Action = 'runApp' | 'openApp' | 'appOutput' | 'stopApp';
type Act = (action: Action) => unknown;

const ICONS = { listening: 'globe', starting: 'loading', ended: 'warning' };

function Command({ text }: { text: string }): VNode {
  return (
    <code class="clipped" title={text}>
      <Literal text={firstLine(text)} />
    </code>
  );
}

/** `of` names the task to a screen reader. */
function Actions({ state, of, hasOutput, act }: { state: AppState; of?: string; hasOutput?: true; act: Act }): VNode {
  const button = (label: string, name: string, action: Action): VNode => (
    <Button key={action} look="link" aria-label={of ? `${name}: ${of}` : name} onClick={() => act(action)}>
      {label}
    </Button>
  );
  return (
    <span class="app-actions">
      {state.type === 'listening' && button('Open', 'Open App', 'openApp')}
      {state.type === 'ended' && button('Run App', 'Run App', 'runApp')}
      {!hasOutput && button('Output', 'Show App Output', 'appOutput')}
      {state.type === 'ended' ? button('Dismiss', 'Dismiss', 'stopApp') : button('Stop', 'Stop App', 'stopApp')}
    </span>
  );
}

export function AppLine({ state, of, act }: { state: AppState; of?: string; act: Act }): VNode {
  return (
    <div class="check unchecked app">
      <Icon name={ICONS[state.type]} />
      <span role="status">{appWords(state)}</span>
      <Actions state={state} of={of} act={act} />
    </div>
  );
}

/** With no app running, it offers to run one if the project says how. */
export function AppResult({ task: { app, appCommand }, act }: { task: TaskView; act: Act }): VNode | null {
  if (!app) {
    return appCommand ? (
      <div class="check unchecked app">
        <Icon name="globe" />
        <span>App not running</span>
        <Command text={appCommand} />
        <Button look="link" onClick={() => act('runApp')}>
          Run App
        </Button>
      </div>
    ) : null;
  }
  const { state, job } = app;
  if (!job) return <AppLine state={state} act={act} />;
  const summary = (
    <>
      <span class="verdict" role="status">
        {appWords(state)}
      </span>
      <Command text={job.script} />
    </>
  );
  return (
    <div class="check app">
      <Fold
        icon={ICONS[state.type]}
        summary={summary}
        open={state.type === 'ended'}
        actions={<Actions state={state} hasOutput act={act} />}
      >
        <Printed job={job} />
        {endWords(job.stage) && <p class="muted said">{endWords(job.stage)}</p>}
      </Fold>
    </div>
  );
}
