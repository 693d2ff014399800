// Ways to put a user's or a model's text into a Markdown document, so that it cannot become HTML or leave its place.
import MarkdownIt from 'markdown-it';
import { once } from '../../base/once';

/** The `viewer` of an exported file reads HTML, and the `panel` does not. */
const reader = once((whose) => new MarkdownIt({ html: whose === 'viewer' }));

/** An escape, a code span, an autolink or a link's target in angle brackets, or else what starts a tag or an image. */
const INLINE = /\\.|(`+)(?!`)[\s\S]*?(?<!`)\1(?!`)|`+|<https?:[^\s<>]*>|\]\(<[^\n<>]*>\)|(<)|(!)\[/g;

/** A fence that nothing in the text can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

export function quoted(markdown: string): string {
  return `> ${markdown.replace(/\r\n?|\n/g, '\n> ')}`;
}

/** Plain text for a place inside a line. */
export function escaped(text: string): string {
  return text.replace(/[\r\n]+/g, ' ').replace(/[\\`*_[\]<>~|]|&(?=#?\w+;)/g, '\\$&');
}

/** Plain text of any number of lines. Indented text is mostly code, and only a fence keeps its layout. */
export function literal(text: string): string {
  const lines = text.split(/\r\n?|\n/);
  if (lines.some((line) => /^([ \t]+\S|```)/.test(line))) return fenced(text);
  return lines.map((line) => escaped(line).replace(/^(?=[-+=#])|(?<=^\d+)(?=[.)])/, '\\')).join('\n');
}

/** A model's Markdown, with its tags as text, its images as links, and an unfinished fence closed. */
export function contained(markdown: string): string {
  const lines = markdown.split(/\r\n?|\n/);
  // A fence that is still open takes in the line that is added here.
  const tokens = reader('panel').parse(`${lines.join('\n')}\n\nend`, {});
  const code = new Set(tokens.flatMap(({ type, map }) => (type === 'fence' || type === 'code_block' ? map?.[0] : [])));
  const edges = [...new Set([0, ...tokens.flatMap(({ map }) => map ?? [])])].filter((edge) => edge < lines.length);
  const blocks = edges
    .sort((a, b) => a - b)
    .map((start, index) => {
      const block = lines.slice(start, edges[index + 1]).join('\n');
      return code.has(start)
        ? block
        : block.replace(INLINE, (all, _run, tag, image) => (tag || image ? `\\${all}` : all));
    });
  const last = tokens.at(-1);
  const safe = [...blocks, ...(last?.type === 'fence' ? [last.markup] : [])].join('\n');
  // The pattern is not the whole of Markdown's grammar: a table's `|`, for one, can split a code span.
  const shown = reader('viewer')
    .parse(safe, {})
    .flatMap((token) => token.children ?? token);
  return shown.some(({ type }) => type.startsWith('html') || type === 'image') ? fenced(markdown) : safe;
}
