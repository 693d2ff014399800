import { parseArgs } from 'node:util';
import * as esbuild from 'esbuild';

const { values } = parseArgs({ options: { watch: { type: 'boolean' }, debug: { type: 'boolean' } } });
const shared = { bundle: true, minify: !values.debug, sourcemap: values.debug, outdir: 'dist', logLevel: 'warning' };

const builds = [
  { entryPoints: { extension: 'src/extension.ts' }, platform: 'node', target: 'node20', external: ['vscode'] },
  { entryPoints: { panel: 'src/webview/panel.tsx' }, target: 'chrome120', loader: { '.ttf': 'file' } },
];

for (const build of builds) {
  if (values.watch) await (await esbuild.context({ ...shared, ...build })).watch();
  else await esbuild.build({ ...shared, ...build });
}
