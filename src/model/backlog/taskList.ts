// Reads a list as people paste it, into one prompt for each task.

export interface ListedPrompt {
  text: string;
  /** The places in the list, from 0, of the tasks that it waits for. */
  after: number[];
}

export interface TaskList {
  tasks: ListedPrompt[];
  /** The headings and the ticked items, which make no task. */
  leftOut: string[];
  /** Why the list cannot be handed over as it is. */
  problem: string | null;
}

const MARKER =
  /^(?:[-*+•◦▪‣–—]\s+|[•◦▪‣]|\(?(\d{1,4})(?:[.)]\s+|[.)](?=\p{Lu})))?(?:\[([ xX]?)\](?:\s+|$)|([☐☑☒✓✔✅])\s*)?/u;
const HEADING = /^#{1,6}\s|^([-*_=])\1{2,}$/;
/** Chats and models write a heading as a line in bold. */
const BOLD = /^(\*\*|__)(?:(?!\1).)+\1:?$/;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const AFTER = /\s*[([]after:?\s+((?:#?\d+(?:\s*(?:,|&|and)\s*|\s+)?)+)[)\]]\.?$/i;

interface Item {
  lines: string[];
  indent: number;
  number: number | null;
  isDone: boolean;
}

const indentOf = (line: string): number => (/^\s*/.exec(line)?.[0] ?? '').replaceAll('\t', '    ').length;

function itemsOf(lines: string[], leftOut: string[]): Item[] {
  const hasMarkers = lines.some((line) => MARKER.exec(line.trim())?.[0]);
  const items: Item[] = [];
  let open: Item | undefined;
  let fence = '';
  for (const [at, line] of lines.entries()) {
    const [text, indent] = [line.trim(), indentOf(line)];
    const mark = FENCE.exec(line)?.[1] ?? '';
    const isCode = fence !== '' || mark !== '';
    fence = fence ? (mark.startsWith(fence) ? '' : fence) : mark;
    // What is still to do below a ticked item is not left out with it.
    if (open?.isDone && !isCode && /^[-*+]\s+\[ ?\]/.test(text)) open = undefined;
    // A single space is more often a slip than a level.
    if (open && (isCode || text === '' || indent > open.indent + 1)) open.lines.push(line.trimEnd());
    if (text === '' || (open && (isCode || indent > open.indent + 1))) continue;
    const [marker = '', number, box, sign] = MARKER.exec(text) ?? [];
    const next = lines.slice(at + 1).find((each) => each.trim() !== '') ?? '';
    const isLead = text.endsWith(':') || BOLD.test(text);
    const leadsIn = hasMarkers && !marker && isLead && Boolean(MARKER.exec(next.trim())?.[0]);
    open = undefined;
    if (HEADING.test(text) || leadsIn) leftOut.push(text);
    else if (!/^([-*+]|\d+[.)])$/.test(text)) {
      const isDone = box?.toLowerCase() === 'x' || (sign !== undefined && sign !== '☐');
      open = { lines: [text.slice(marker.length).trim()], indent, number: number ? Number(number) : null, isDone };
      items.push(open);
    }
  }
  return items.filter(({ lines }) => lines.join('').trim() !== '');
}

/** A prompt of any shape as one item of a list. */
export const asListItem = (prompt: string): string => `- ${prompt.replace(/\n(?=.)/g, '\n  ')}`;

/**
 * Each line is a task, with whatever is indented below it. "(after 2)" at a line's end names another by its number,
 * which is the list's own if all its lines have different ones, and otherwise its place among the tasks.
 */
export function readTaskList(pasted: string): TaskList {
  const leftOut: string[] = [];
  const items = itemsOf(pasted.split(/\r\n?|\n/), leftOut);
  const open = items.filter(({ isDone }) => !isDone);
  leftOut.push(...items.flatMap(({ isDone, lines }) => (isDone ? (lines[0] ?? '') : [])));
  const isNumbered = new Set(items.flatMap(({ number }) => number ?? [])).size === items.length;
  let problem: string | null = null;
  const tasks = open.map(({ lines: [first = '', ...rest] }) => {
    const numbers = AFTER.exec(first)?.[1]?.match(/\d+/g)?.map(Number) ?? [];
    const text = [first.replace(AFTER, ''), ...rest].join('\n').trim();
    const after = numbers.flatMap((number) => {
      const other = isNumbered ? items.find((item) => item.number === number) : open[number - 1];
      if (!other) problem ??= `“${first}” waits for task ${number}, and the list has none with that number.`;
      return other && !other.isDone ? open.indexOf(other) : [];
    });
    return { text, after: [...new Set(after)] };
  });
  return { tasks, leftOut, problem };
}
