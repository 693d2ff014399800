import MarkdownIt, { type StateBlock, type StateCore, type Token } from 'markdown-it';
import { isOpenable } from './linkTarget';

/** About the most that a model writes in one reply. Far longer text can come from a rollout, and is not parsed. */
export const MAX_CHARACTERS = 500_000;
/** Marks at this depth stay as they were written. A list and its item are a level each, so eleven lists fit in one another. */
const MAX_DEPTH = 21;
/** How far into a quotation a line with no `>` can still continue it. */
const MAX_LAZY_LINES = 50;
const MAX_TOKENS_PER_CHARACTER = 10;
/** One definition's address is copied into every link that uses it. */
const MAX_ADDRESS_CHARACTERS = 8192;

/** At its own limit on depth, markdown-it drops the rest of the text. Well before that, each line is taken as it is. */
function tooDeep(state: StateBlock, line: number): boolean {
  if (state.level < MAX_DEPTH) return false;
  state.line = line + 1;
  state.push('plain_line', '', 0).content = state.getLines(line, state.line, state.blkIndent, false).trim();
  return true;
}

/**
 * Ends a quotation or a table whose cost would grow with the square of its text. Each quotation looks ahead through
 * every line that might continue it, and each row of a table is padded to the width of its head.
 */
function tooCostly(
  { parentType, line: start, tokens, bMarks }: StateBlock,
  line: number,
  _: number,
  asked: boolean,
): boolean {
  if (!asked) return false;
  if (parentType === 'blockquote') return line - start > MAX_LAZY_LINES;
  return tokens.length > MAX_TOKENS_PER_CHARACTER * (bMarks[line] ?? 0);
}

/** Markdown hides the cells beyond a table's width, and any line such as `[Note]: careful`, which defines a link. */
function retainHiddenText({ src, tokens }: StateCore): void {
  const lines = src.split('\n');
  for (const [index, token] of tokens.entries()) {
    if (token.type === 'reference_definition') token.content = lines.slice(...(token.map ?? [])).join('\n');
    if (token.type !== 'tr_open' || tokens[index + 1]?.type !== 'td_open') continue;
    let width = 1;
    while (tokens[index + 3 * width + 1]?.type === 'td_open') width++;
    const row = (lines[token.map?.[0] ?? 0] ?? '').replace(/^[\s>]*\|?/, '').trimEnd();
    const cells = row.replace(/(?<!\\)\|$/, '').split(/(?<!\\)\|/);
    const last = tokens[index + 3 * width - 1];
    if (last && cells.slice(width).some((cell) => cell.trim() !== ''))
      last.content = cells
        .slice(width - 1)
        .join('|')
        .replaceAll('\\|', '|')
        .trim();
  }
}

/** Turns the `[ ]` or `[x]` that starts a list's item into a token of its own. */
function markTasks({ tokens, Token }: StateCore): void {
  for (const [index, { children, content }] of tokens.entries()) {
    const [item, first] = [tokens[index - 2], children?.[0]];
    const [mark, tick] = (item?.type === 'list_item_open' && /^\[([ xX])\] /.exec(content)) || [];
    if (!item || !mark || first?.type !== 'text' || !first.content.startsWith(mark)) continue;
    first.content = first.content.slice(mark.length);
    children?.unshift(new Token(tick === ' ' ? 'task_to_do' : 'task_done', '', 0));
    item.attrSet('class', 'checklist-item');
  }
}

function makeParser(): InstanceType<typeof MarkdownIt> {
  const made = new MarkdownIt({ html: false, linkify: true, breaks: true });
  // Otherwise `main.rs` and `README.md` would be taken for web sites.
  made.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  made.normalizeLink = (href) => href;
  made.validateLink = (href) => href.length <= MAX_ADDRESS_CHARACTERS && isOpenable(href);
  made.block.ruler.before('table', 'too_deep', tooDeep);
  made.block.ruler.before('table', 'too_costly', tooCostly, { alt: ['blockquote'] });
  made.core.ruler.at('strip_references', retainHiddenText);
  made.core.ruler.push('tasks', markTasks);
  return made;
}

let parser: ReturnType<typeof makeParser> | undefined;

export function parse(text: string): Token[] {
  parser ??= makeParser();
  return parser.parse(text, {});
}

/** Whether a line's emphasis is nested too deep to draw. markdown-it sets no limit on that. */
export function isTooDeep(inline: Token[]): boolean {
  let depth = 0;
  for (const { nesting } of inline) {
    depth += nesting;
    if (depth > MAX_DEPTH) return true;
  }
  return false;
}
