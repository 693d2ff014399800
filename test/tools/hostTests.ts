// Runs test/host/*.host.ts inside an extension host.
import fs from 'node:fs';
import path from 'node:path';
import { runTests } from '@vscode/test-electron';
import * as esbuild from 'esbuild';
import { editorEnvironment } from '../support/editorEnvironment';
import { createProfile } from '../support/editorProfile';
import { PROJECT_ROOT, scratchCodex } from '../support/scratchCodex';
import { DISPLAY_ENV, downloadDesktop, wantsDesktop } from './desktop';
import { buildExtension } from './packaging';
import { ensureCodeServer, findChromium } from './programs';

/** Inside the extension's folder, so that the suite gets the same `vscode` object as the extension. */
const SUITE = path.join(PROJECT_ROOT, '.vscode-test/host/suite.js');

async function bundleSuite() {
  const tests = path.join(PROJECT_ROOT, 'test');
  const files = fs
    .readdirSync(tests, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.host.ts'));
  if (files.length === 0) throw new Error('There are no host tests: test/host/ has no *.host.ts file.');
  const imports = files.sort().map((file) => `import ${JSON.stringify(`./${file}`)};`);
  await esbuild.build({
    stdin: { contents: `${imports.join('\n')}\nexport { run } from './support/editorHost';`, resolveDir: tests },
    outfile: SUITE,
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
  });
}

async function chooseEditor() {
  const desktop = wantsDesktop() && (await downloadDesktop());
  if (desktop) return { executable: desktop, env: DISPLAY_ENV };
  // Both are found now, because the adapter runs with the scratch HOME.
  const env = { CODE_SERVER: ensureCodeServer(), CHROMIUM: findChromium() };
  return { executable: path.join(PROJECT_ROOT, 'test/tools/codeServerAdapter.ts'), env };
}

/** Runs the tests whose names contain `filter`. */
export async function main([filter = '']: string[]) {
  // In a whole run the editor stage has built it, and is reading it.
  if (!process.env.CODEX_THREADS_VSIX) buildExtension();
  await bundleSuite();
  const editor = await chooseEditor();
  // The suite starts the scripted model, and writes its address into this home's configuration.
  const scratch = scratchCodex('http://127.0.0.1:0/v1');
  const profile = createProfile();
  try {
    await runTests({
      vscodeExecutablePath: editor.executable,
      extensionDevelopmentPath: PROJECT_ROOT,
      extensionTestsPath: SUITE,
      extensionTestsEnv: { ...editorEnvironment(scratch), ...editor.env, HOST_TEST_FILTER: filter },
      launchArgs: [scratch.project, ...profile.args, '--use-inmemory-secretstorage'],
    });
  } finally {
    profile.remove();
    scratch.remove();
  }
}
