import '@vscode/codicons/dist/codicon.css';
import '../styles/base.css';
import '../styles/controls.css';
import '../styles/markdown.css';
import '../styles/panel.css';
import '../styles/comparison.css';
import '../styles/tasks.css';
import '../styles/landing.css';
import { render } from 'preact';
import { mountLandSheet } from '../controls/tasks/landSheet';
import { host } from '../protocol/host';
import type { ToComparison } from '../protocol/messages';
import { ComparisonPage } from './comparisonPage';

const root = document.getElementById('root') as HTMLElement;

window.addEventListener('message', ({ data }: MessageEvent<ToComparison>) => {
  if (data.type === 'landSheet') return;
  if (data.type === 'comparison') host.setState({ threadIds: data.view.attempts.map(({ id }) => id) });
  render(<ComparisonPage latest={data} />, root);
});

render(<ComparisonPage latest={null} />, root);
mountLandSheet();
host.postMessage({ type: 'ready' });
