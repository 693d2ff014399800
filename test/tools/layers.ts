// The part of `npm run lint` that keeps each folder of src/ to what it may import.
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';

/** A folder of threads/ may import those before it. */
const THREADS = [
  'storage',
  'live',
  'status',
  'messages',
  'snapshots',
  'changes',
  'tasks',
  'landing',
  'actions',
  'views',
  'backlog',
].map((name) => `threads/${name}`);
const BELOW = ['base', 'model', 'node'];
const OUTSIDE = [...BELOW, 'rollouts', 'codex', 'git', 'github'];

/** What each folder may import besides itself and packages: folders, files, `node` for Node's modules, and `vscode`. */
export const LAYERS: Record<string, string[]> = {
  base: ['node'],
  model: ['base'],
  rollouts: BELOW,
  codex: BELOW,
  git: BELOW,
  github: BELOW,
  ...Object.fromEntries(THREADS.map((folder, at) => [folder, [...OUTSIDE, ...THREADS.slice(0, at)]])),
  threads: OUTSIDE,
  commands: [...BELOW, 'threads/threads'],
  keeper: [...OUTSIDE, 'threads'],
  mcp: [...BELOW, 'commands', 'threads/threads'],
  cli: [...BELOW, 'commands', 'threads/threads', 'threads/errand', 'mcp/main'],
  editor: [...BELOW, 'vscode', 'commands', 'threads/threads', 'webview/protocol'],
  webview: ['base', 'model'],
  extension: ['vscode', 'editor'],
};

const isIn = (module: string, layer: string) => module === layer || module.startsWith(`${layer}/`);

function importsOf(module: string, text: string) {
  return [...text.matchAll(/(?:\bfrom|^import|\bimport\() ?'([^']+)'/gm)].flatMap(([, name]) => {
    if (name.startsWith('.')) return path.posix.join(path.posix.dirname(module), name);
    return isBuiltin(name) ? 'node' : name === 'vscode' ? name : [];
  });
}

/** `sources` has each file's text by its path from src/, with no extension. */
export function breaches(sources: Map<string, string>) {
  const needsNode = (module: string) => importsOf(module, sources.get(module) ?? '').includes('node');
  return [...sources].flatMap(([module, text]) => {
    const layer = Object.keys(LAYERS).find((each) => isIn(module, each));
    if (!layer) return `src/${module} is in no layer.`;
    const allowed = [layer, ...LAYERS[layer]];
    return importsOf(module, text)
      .filter((used) => !allowed.some((each) => isIn(used, each)) || (needsNode(used) && !allowed.includes('node')))
      .map((used) => `src/${module} may not import ${used}.`);
  });
}

export function main() {
  const files = fs.readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
  const moduleOf = (file: string) => file.replaceAll(path.sep, '/').replace(/\.tsx?$/, '');
  const found = breaches(
    new Map(files.map((file) => [moduleOf(file), fs.readFileSync(path.join('src', file), 'utf8')])),
  );
  if (found.length > 0) throw new Error(`${found.join('\n')}\nThe table of layers is in test/tools/layers.ts.`);
}
