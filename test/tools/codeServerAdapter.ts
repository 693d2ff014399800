#!/usr/bin/env -S node --import tsx
// Takes desktop VS Code's test flags and runs the suite in code-server, so that @vscode/test-electron can start it.
// The `payload` parameter and the two page globals are VS Code internals, which is why code-server is pinned.
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { openEditor } from '../support/editor';
import { launchEditorBrowser } from '../support/editorBrowser';

const WORKBENCH_NOISE =
  /^(Resolv\w+ connection token|Creating a socket|Ignoring fetching|No search provider|Updating additional builtin|\[(reconnection-grace-time|Service Worker)\])/;
const SILENCE_LIMIT = 300_000;

async function runSuite() {
  const { values, positionals } = parseArgs({ strict: false });
  let finish: (code: number) => void;
  const exitCode = new Promise<number>((resolve) => {
    finish = resolve;
  });
  const silence = setTimeout(() => {
    console.error('The extension host stopped reporting.');
    finish(1);
  }, SILENCE_LIMIT).unref();

  const browser = await launchEditorBrowser({ tuned: true });
  const editor = await openEditor({
    browser,
    folder: positionals[0],
    // Newer versions heed the payload only with this option. Older ones do not read the variable.
    env: { HOME: process.env.HOME, CODEX_HOME: process.env.CODEX_HOME, VSCODE_OPTIONS: 'enable-smoke-test-driver' },
    async prepare(page, url) {
      const payload = ['extensionDevelopmentPath', 'extensionTestsPath'].map((flag) => [
        flag,
        `vscode-remote://${url.host}${pathToFileURL(String(values[flag])).pathname}`,
      ]);
      url.searchParams.set('payload', JSON.stringify(payload));
      await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) => {
        if (WORKBENCH_NOISE.test(String(args[0]))) return;
        silence.refresh();
        console.log(...args);
      });
      await page.exposeFunction('codeAutomationExit', finish);
      page.on('crash', () => finish(1)).on('close', () => finish(1));
    },
  });
  process.exitCode = await exitCode;
  await editor.close();
  await browser.close();
}

runSuite();
