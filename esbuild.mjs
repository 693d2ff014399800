import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import * as esbuild from 'esbuild';

const { values } = parseArgs({ options: { watch: { type: 'boolean' }, debug: { type: 'boolean' } } });
const shared = {
  bundle: true,
  minify: !values.debug,
  sourcemap: values.debug,
  outdir: 'dist',
  assetNames: '[name]',
  metafile: true,
  logLevel: 'warning',
};

// The extension, the keeper and the command line are mostly the same code. They share one bundle, of which each runs only
// its own part.
const PROGRAMS = { extension: './src/extension.ts', keeper: './src/keeper/main.ts', cli: './src/cli/main.ts' };
const starters = Object.entries(PROGRAMS).map(([name, file]) => `exports.${name} = () => require('${file}');`);
const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const NODE = { platform: 'node', target: 'node20' };
fs.mkdirSync('dist', { recursive: true });

/** Each program's file names the bundle by its digest, which tells builds apart for keepers and for the code cache. */
function writeStarters() {
  // esbuild leaves other characters than ASCII in regular expressions, and V8 then holds the whole source in two bytes each.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const source = fs.readFileSync('dist/programs.js', 'utf8').replace(/[^\0-\x7f]/g, escaped);
  fs.writeFileSync('dist/programs.js', source);
  const digest = createHash('sha256').update(source).digest('hex').slice(0, 16);
  const bundled = (contents) =>
    esbuild.buildSync({
      ...NODE,
      stdin: { contents, resolveDir: '.' },
      bundle: true,
      minify: !values.debug,
      write: false,
      define: { BUNDLE_DIGEST: `'${digest}'`, VERSION: `'${version}'` },
    }).outputFiles[0].text;
  for (const name of ['extension', 'keeper']) {
    // After ten seconds it has run what a start needs.
    const cached = `const { programs, saveCache } = require('./src/base/process/bundle').loadBundle('${name}');
      setTimeout(saveCache, 10_000).unref();
      module.exports = programs.${name}();`;
    // A debugger finds the source map of a plain module.
    const plain = `// ${digest}\nmodule.exports = require('./programs.js').${name}();\n`;
    fs.writeFileSync(`dist/${name}.js`, values.debug ? plain : bundled(cached));
  }
  fs.writeFileSync('dist/cli.js', `#!/usr/bin/env node\n${bundled("require('./src/cli/start')")}`, { mode: 0o755 });
}
const withStarters = {
  name: 'starters',
  setup: (build) => build.onEnd(({ errors }) => (errors.length === 0 ? writeStarters() : undefined)),
};

/** Most calls of the command line use none of these functions, so a package starts when one of its own is first called. */
const LATE = {
  acorn: ['parse'],
  croner: ['Cron'],
  execa: ['execa'],
  fzstd: ['Decompress'],
  'markdown-it': ['default'],
  'proper-lockfile': ['checkSync', 'lock'],
};
const standIn = (from, name) => `function _${name}(...args) {
  const real = require('${from}').${name};
  return new.target ? new real(...args) : real(...args);
}
export { _${name} as ${name} };`;
const startingLate = {
  name: 'starting-late',
  setup(build) {
    const filter = new RegExp(`^(${Object.keys(LATE).join('|')})$`);
    // `late` has the stand-ins. They require `only`, which names what is used, so that the rest can be left out.
    const next = { file: 'late', late: 'only' };
    build.onResolve({ filter }, ({ path, namespace }) => next[namespace] && { path, namespace: next[namespace] });
    build.onLoad({ filter, namespace: 'late' }, ({ path }) => ({
      contents: LATE[path].map((name) => standIn(path, name)).join('\n'),
    }));
    build.onLoad({ filter, namespace: 'only' }, ({ path }) => ({
      contents: `export { ${LATE[path]} } from '${path}';`,
      resolveDir: '.',
    }));
  },
};

/** esbuild copies a module of Node's, member by member, for every file that imports its default. This makes one copy. */
const importingOnce = {
  name: 'importing-once',
  setup(build) {
    const filter = /^node:(fs|fs\/promises|path)$/;
    build.onResolve({ filter }, ({ path, namespace, kind }) =>
      namespace === 'file' && kind === 'import-statement' ? { path, namespace: 'once' } : undefined,
    );
    build.onLoad({ filter, namespace: 'once' }, ({ path }) => ({
      contents: `export * from '${path}'; export default require('${path}');`,
    }));
  },
};

// The pages share one bundle too, though each has a style sheet of its own.
const PAGES = {
  panel: './src/webview/thread/main.tsx',
  comparison: './src/webview/comparison/main.tsx',
  board: './src/webview/board/main.tsx',
};
const pages = Object.entries(PAGES).map(([name, file]) => `${name}: () => require('${file}')`);
const onlyStyles = {
  name: 'only-styles',
  setup: (build) =>
    build.onEnd(({ outputFiles = [] }) => {
      for (const { path: file, contents } of outputFiles)
        if (!/\.js(\.map)?$/.test(file)) fs.writeFileSync(file, contents);
    }),
};

const builds = [
  {
    stdin: { contents: starters.join('\n'), resolveDir: '.' },
    outdir: undefined,
    outfile: 'dist/programs.js',
    ...NODE,
    external: ['vscode'],
    plugins: [startingLate, importingOnce, withStarters],
  },
  { entryPoints: { mcp: './src/mcp/stdio.ts' }, ...NODE },
  {
    stdin: { contents: `({ ${pages.join(', ')} })[document.currentScript.dataset.page]();`, resolveDir: '.' },
    outdir: undefined,
    outfile: 'dist/pages.js',
    target: 'chrome120',
    loader: { '.css': 'empty' },
  },
  { entryPoints: PAGES, target: 'chrome120', loader: { '.ttf': 'file' }, write: false, plugins: [onlyStyles] },
].map((build) => ({ ...shared, ...build }));

/** The name, source and licence texts of the package in `folder`. */
function notice(folder) {
  const read = (file) => fs.readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license, author, repository } = JSON.parse(read('package.json'));
  const texts = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const credits = [`${name} ${version} (${license})`, author?.name ?? author, repository?.url ?? repository];
  return [credits.filter(Boolean).join('\n'), ...texts.map(read)].join('\n\n');
}

function writeNotices(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const sections = ['Codex Threads includes the following works.', ...[...folders].sort().map(notice)];
  fs.writeFileSync('dist/THIRD_PARTY_NOTICES.txt', `${sections.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}

if (values.watch) for (const build of builds) await (await esbuild.context(build)).watch();
else writeNotices(await Promise.all(builds.map((build) => esbuild.build(build))));
