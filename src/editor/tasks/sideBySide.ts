import * as vscode from 'vscode';

/** `url` is one that this editor's own browser can reach. */
export type ShownApp = { title: string } & ({ url: vscode.Uri } | { reason: string });

const STYLE = `
body { display: flex; height: 100vh; margin: 0; padding: 0; overflow-x: auto; }
section { display: flex; flex: 1 0 280px; flex-direction: column; min-width: 0; }
section + section { border-left: 1px solid var(--vscode-editorGroup-border); }
header { display: flex; gap: 8px; justify-content: space-between; align-items: baseline; padding: 6px 12px; }
h2 { margin: 0; overflow: hidden; font-size: inherit; text-overflow: ellipsis; white-space: nowrap; }
a { flex: none; }
p { margin: 12px; overflow-wrap: anywhere; white-space: pre-wrap; }
iframe { flex: 1; width: 100%; border: 0; background: white; }`;

const escaped = (text: string): string => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

function columnOf(app: ShownApp): string {
  const title = escaped(app.title);
  const heading = `<h2 title="${title}">${title}</h2>`;
  if ('reason' in app) return `<section><header>${heading}</header><p>${escaped(app.reason)}</p></section>`;
  const url = escaped(app.url.toString(true));
  return `<section><header>${heading}<a href="${url}" aria-label="Open in Browser: ${title}">Open in Browser</a></header>
<iframe title="${title}" src="${url}" sandbox="allow-scripts allow-forms allow-same-origin allow-downloads"></iframe></section>`;
}

/** Simple Browser has one tab for all addresses, so several apps get a tab of frames like its own. */
export function showSideBySide(apps: ShownApp[]): void {
  const origins = apps.flatMap((app) => ('url' in app ? `${app.url.scheme}://${app.url.authority}` : []));
  const policy = `default-src 'none'; style-src 'unsafe-inline'; frame-src ${origins.join(' ') || "'none'"}`;
  // The frames can run scripts only if the page may. Its policy lets it run none itself.
  const options = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] };
  const tab = vscode.window.createWebviewPanel('codexThreads.apps', 'Side by Side', vscode.ViewColumn.Active, options);
  tab.webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${escaped(policy)}"><style>${STYLE}</style></head>
<body>${apps.map(columnOf).join('')}</body></html>`;
}
