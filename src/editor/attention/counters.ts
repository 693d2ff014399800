import * as vscode from 'vscode';
import { Throttle } from '../../base/throttle';
import { isNearlySpent, limitWords, mostUsed } from '../../model/thread/limit';
import type { Overview, Threads } from '../../threads/threads';
import { plain } from '../ui/plainText';

const REDRAW_MS = 100;
const RESET_CHECK_MS = 60_000;

/** The status bar's item counts the board's first two groups. A badge is one number, so it counts only what needs the user. */
export function showCounters(
  overview: Overview,
  account: Threads['account'],
  view: { badge?: vscode.ViewBadge },
): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('codexThreads.attention', vscode.StatusBarAlignment.Left);
  item.name = 'Codex Threads';
  let drawn = '';

  function draw(): void {
    const { working, needsYou: waiting, elsewhere } = overview.counts();
    const parts = [
      ...(working > 0 ? [['$(loading~spin)', `${working} working`]] : []),
      ...(elsewhere > 0 ? [['$(folder-library)', `${elsewhere} working elsewhere`]] : []),
      ...(waiting > 0 ? [['$(bell-dot)', `${waiting} ${waiting === 1 ? 'needs' : 'need'} you`]] : []),
    ];
    const limit = mostUsed(account.limits);
    if (limit && isNearlySpent(limit)) parts.push(['$(warning)', plain(limitWords(limit))]);
    const summary = `Codex Threads: ${parts.map(([, words]) => words).join(', ') || 'nothing is running'}`;
    const tooltip = [summary, ...account.limits.map((each) => limitWords(each, Date.now()))].join('\n');
    if (tooltip === drawn) return;
    drawn = tooltip;
    item.text = parts.flat().join(' ') || '$(dashboard)';
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: summary };
    item.command = waiting > 0 ? 'codexThreads.next' : 'codexThreads.threads.focus';
    item.backgroundColor = waiting > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item[parts.length > 0 || limit ? 'show' : 'hide']();
    view.badge = waiting > 0 ? { value: waiting, tooltip: summary.replace(/^.*?: /, '') } : undefined;
  }

  draw();
  const redraw = new Throttle(REDRAW_MS, draw);
  // Nothing announces that a limit has reset.
  const clock = setInterval(redraw.request, RESET_CHECK_MS);
  const clear = new vscode.Disposable(() => {
    clearInterval(clock);
    view.badge = undefined;
  });
  return vscode.Disposable.from(
    item,
    redraw,
    ...[overview, account].map(({ onDidChange }) => onDidChange.on(redraw.request)),
    clear,
  );
}
