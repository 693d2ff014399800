// Prose and code for the generated homes, from the installed packages' own files.
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT_ROOT } from '../support/scratchCodex';
import type { Dice } from './dice';

const MOST_BYTES = 300_000;

function textOf(names: string[], pattern: RegExp) {
  const files = names.filter((name) => pattern.test(name)).map((name) => path.join(PROJECT_ROOT, 'node_modules', name));
  const small = files.filter((file) => fs.statSync(file).isFile() && fs.statSync(file).size < MOST_BYTES);
  // Minified code is no command's usual output.
  return small
    .map((file) => fs.readFileSync(file, 'utf8'))
    .filter((text) => text.length < 120 * text.split('\n').length)
    .join('\n');
}

let texts: Record<'prose' | 'code', string> | undefined;

/** About that many characters, from the start of a line, as they stand in a JSON string. */
export function realText(dice: Dice, kind: 'prose' | 'code', size: number) {
  if (!texts) {
    const names = fs.readdirSync(path.join(PROJECT_ROOT, 'node_modules'), { recursive: true, encoding: 'utf8' }).sort();
    texts = { prose: textOf(names, /\.md$/), code: textOf(names, /\.[cm]?[jt]s$/) };
  }
  const text = texts[kind];
  const start = text.indexOf('\n', dice.below(text.length - size - 1000)) + 1;
  return JSON.stringify(
    text
      .slice(start, start + size)
      .toWellFormed()
      .trim() || 'Go on',
  ).slice(1, -1);
}
