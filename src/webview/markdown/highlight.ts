import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import c from 'highlight.js/lib/languages/c';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';

const LANGUAGES = {
  bash,
  c,
  cpp,
  csharp,
  css,
  diff,
  go,
  ini,
  java,
  javascript,
  json,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
};

/** A page with no code never builds the grammars. */
function register(): void {
  for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);
  hljs.registerAliases(['shell', 'console'], { languageName: 'bash' });
}

/** Longer code would hold up typing while it is highlighted. */
const MAX_CHARACTERS = 30_000;
/**
 * The grammars' patterns take time by the square or cube of a line's length, or of a run of names and types, which can
 * span lines. Code in which either is long stays plain.
 */
const LONG_STRETCH = /[^\n]{500}|[\w\s$.,<>[\]-]{500}/;
/** C#'s grammar takes each `<` for the start of type parameters that may end at any `>` before the next `=`. */
const MAX_GENERICS = 30;

/** The code as escaped HTML with `hljs-` classes, or null if it should stay plain. */
export function highlight(code: string, language: string): string | null {
  if (hljs.listLanguages().length === 0) register();
  const grammar = hljs.getLanguage(language);
  if (!grammar || code.length > MAX_CHARACTERS || LONG_STRETCH.test(code)) return null;
  if (grammar.name === 'C#' && code.split('=').some((part) => part.split('<').length > MAX_GENERICS)) return null;
  return hljs.highlight(code, { language }).value;
}
