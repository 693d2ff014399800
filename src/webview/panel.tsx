import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/markdown.css';
import './styles/panel.css';
import './styles/transcript.css';
import './styles/dock.css';
import { render } from 'preact';
import { host } from './host';
import type { ToPanel } from './messages';
import { run } from './state/commands';
import { flushDraft } from './state/draft';
import { receive } from './state/inbox';
import { ThreadPanel } from './threadPanel';

const FIND_MODIFIER = navigator.userAgent.includes('Mac') ? 'metaKey' : 'ctrlKey';

window.addEventListener('message', (event: MessageEvent<ToPanel>) => receive(event.data));
window.addEventListener('blur', flushDraft);
document.addEventListener('keydown', (event) => {
  if (!event[FIND_MODIFIER] || event.shiftKey || event.altKey || event.key.toLowerCase() !== 'f') return;
  event.preventDefault();
  // VS Code replays in the workbench every key that reaches the window.
  event.stopPropagation();
  void run({ name: 'findInThread', args: {} });
});

render(<ThreadPanel />, document.getElementById('root') as HTMLElement);
host.postMessage({ type: 'ready' });
