import assert from 'node:assert';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { editorsRipgrep } from '../../src/editor/ripgrep';
import { recordsFolder } from '../../src/threads/threads';
import { type Editor, openEditor } from '../support/editor';
import { editorEnvironment } from '../support/editorEnvironment';
import { PROJECT_ROOT, type ScratchCodex } from '../support/scratchCodex';
import { packagedExtension } from '../tools/packaging';
import { type Bench, median, timed } from './bench';
import { RARE_WORD } from './dice';
import { SyntheticHome } from './syntheticHome';

const COUNT = 3000;
/** VS Code keeps both cores busy for some seconds after it has loaded. */
const SETTLE_MS = 10_000;

const reported = (root: string, name: string) => JSON.parse(fs.readFileSync(path.join(root, name), 'utf8'));

function open(scratch: ScratchCodex) {
  return openEditor({
    folder: scratch.project,
    vsix: packagedExtension(),
    settings: { 'workbench.editorAssociations': { '*.md': 'vscode.markdown.preview.editor' } },
    env: { ...editorEnvironment(scratch), STOPWATCH_FOLDER: scratch.root, STOPWATCH_WORD: RARE_WORD },
    async prepare(_page, url) {
      const stopwatch = `vscode-remote://${url.host}${path.join(PROJECT_ROOT, 'test/bench/stopwatch')}`;
      url.searchParams.set('payload', JSON.stringify([['extensionDevelopmentPath', stopwatch]]));
    },
  });
}

/** The first time in a window that has no cache, and then after a reload with the sidebar open. */
async function measure(editor: Editor, { root }: ScratchCodex) {
  fs.rmSync(path.join(root, 'times'), { force: true });
  await sleep(SETTLE_MS);
  await editor.runCommand('Time List and Find');
  while (!fs.existsSync(path.join(root, 'times'))) await sleep(500);
  const { list, find } = reported(root, 'times');
  assert.deepEqual([list.length, find.length], [COUNT, 1]);

  await editor.openView();
  await editor.row(/^Other projects/).waitFor();
  // By then the extension has saved its compiled code.
  await sleep(SETTLE_MS);
  await editor.reload();
  await editor.page.waitForFunction(() => document.querySelector('.part.sidebar [aria-label^="Other projects"]'));
  const rows = Date.now() - reported(root, 'activated');

  await sleep(SETTLE_MS);
  const shown = (selector: string) => editor.webview().locator(selector).first().waitFor();
  const openWith = async (command: string, choice: string, selector: string) => {
    await editor.runCommand(command);
    await editor.quickInput.locator('input[type=text]').fill(choice);
    await editor.quickInput.getByRole('option', { name: choice }).first().waitFor();
    const ms = await timed(() => editor.page.keyboard.press('Enter').then(() => shown(selector)));
    await editor.runCommand('View: Close All Editors');
    await sleep(2000);
    return ms;
  };
  // The first webview of a window also pays for VS Code's own frame.
  await openWith('Go to File...', 'first.md', 'h1');
  const preview = await openWith('Go to File...', 'second.md', 'h1');
  const panel = await openWith('Codex Threads: Go to Thread…', 'the', '.turn');
  return { list: list.ms, find: find.ms, rows, preview, panel };
}

/** What a user waits for in a real VS Code, against the same work outside it. */
export function inEditor(bench: Bench) {
  return bench.withHome(async (scratch) => {
    new SyntheticHome(scratch.home).addThreads(COUNT);
    for (const name of ['first.md', 'second.md']) fs.writeFileSync(path.join(scratch.project, name), '# Notes\n');
    const input = { home: scratch.home, count: COUNT, word: RARE_WORD };
    const cached = { ...input, cacheFile: path.join(scratch.root, 'cache.jsonl') };
    bench.probeOnce('list', cached);
    const runs: Record<string, number>[] = [];
    await bench.repeat(async () => {
      // The cache and the index are among the records, which outlast an editor's profile.
      fs.rmSync(recordsFolder(scratch.env), { recursive: true, force: true });
      const editor = await open(scratch);
      const inside = await measure(editor, scratch).finally(editor.close);
      // Versions of ripgrep can differ threefold on one pattern, so both sides use the editor's.
      const ripgrep =
        editorsRipgrep(reported(scratch.root, 'appRoot'), process, fs.existsSync) ?? assert.fail('No ripgrep');
      return runs.push({
        ...inside,
        bareList: bench.probeOnce('list', input).ms,
        bareCached: bench.probeOnce('list', cached).ms,
        bareFind: bench.probeOnce('search', { ...cached, ripgrep }).ms,
      });
    });
    const of = (key: string) => median(runs.map((run) => run[key] ?? Number.NaN));
    const row = (work: string, key: string, label: string, other: string, limit?: number) =>
      bench.row(`In the editor, 3,000 threads: ${work}`, { ms: of(key) }, [label, of(other), limit]);
    row('the first `list`, no cache', 'list', 'Outside it', 'bareList', 1.3);
    row('the first `find`, no index', 'find', 'Outside it', 'bareFind', 1.3);
    row('from activation to the first rows', 'rows', 'The cached list outside it', 'bareCached', 3);
    row('opening a panel', 'panel', "VS Code's Markdown preview", 'preview', 1.3);
  });
}
