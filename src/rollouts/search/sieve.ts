import { escapeRegExp } from '../../model/transcript/phrase';
import type { Bytes, Range } from '../io/bytes';
import { chunks } from '../io/lines';

/** A rollout may not store the other characters as typed: it escapes them, splits arguments at them, or they are marks. */
const WORD = /[^\s\0- "',\\*_~`[\]]+/gu;
/** Only this much of a phrase goes into the patterns, which must fit a command line. More would not narrow the search. */
const MOST_WORDS = 6;
const WORD_CHARACTERS = 12;
/** Only a very long line is cut into chunks. They overlap, so that no word is lost between two of them. */
const OVERLAP = 1024;

const COLOUR = String.raw`\\u001[bB](?:\[[0-9;:?]*[a-zA-Z]|\(B)`;
const LINK_TARGET = String.raw`\]\((?:[^()\n]|\([^()\n]*\))*\)|\]\[\w[^\]\n]*\]`;
/** What a file can hold between two letters that are shown side by side. */
const HIDDEN = String.raw`(?:[*_~\x60\[\\]|${LINK_TARGET}|${COLOUR})*`;
const ENTITY = String.raw`&#?\w+;`;

/**
 * Passes the raw line of anything that holds a phrase, as written or as shown, and some other lines. It asks only for
 * the phrase's words in their order, as no pattern for all that can lie between them would run in linear time.
 */
export class Sieve {
  /** The same as a pattern for ripgrep. It is empty if the phrase gives it nothing to look for. */
  readonly pattern: string;
  private readonly words: RegExp[];
  private readonly longest: RegExp | undefined;

  constructor(phrase: string) {
    const all = (phrase.match(WORD) ?? []).map((word) => [...word].slice(0, WORD_CHARACTERS));
    const chosen = all.toSorted((a, b) => b.length - a.length).slice(0, MOST_WORDS);
    const sourceOf = (word: string[]): string => word.map(spellings).join(HIDDEN);
    const sources = all.filter((word) => chosen.includes(word)).map(sourceOf);
    this.pattern = sources.join('.*');
    this.words = sources.map((source) => new RegExp(source, 'g'));
    this.longest = chosen[0] && new RegExp(sourceOf(chosen[0]), 'g');
  }

  async passes(bytes: Bytes, range: Range, signal: AbortSignal): Promise<boolean> {
    const { longest } = this;
    if (!longest) return true;
    let cutLine = '';
    for await (const chunk of chunks(bytes, range)) {
      if (signal.aborted) break;
      const text = cutLine + chunk.toString('latin1');
      longest.lastIndex = 0;
      for (let match = longest.exec(text); match; match = longest.exec(text)) {
        const [start, end] = [text.lastIndexOf('\n', match.index) + 1, text.indexOf('\n', match.index)];
        if (end < 0 || (cutLine && start === 0) || this.hasAll(text.slice(start, end))) return true;
        longest.lastIndex = end;
      }
      cutLine = text.endsWith('\n') ? '' : text.slice(-OVERLAP);
    }
    return false;
  }

  /** Whether an item's text, as it was written, may hold the phrase in any of its readings. */
  admits(text: string): boolean {
    return this.hasAll(Buffer.from(JSON.stringify(text)).toString('latin1'));
  }

  private hasAll(line: string): boolean {
    let at = 0;
    return this.words.every((word) => {
      word.lastIndex = at;
      const found = word.test(line);
      at = word.lastIndex;
      return found;
    });
  }
}

/** A few letters have more than two forms, such as Σ, σ and ς. The extra forms are all among these characters. */
const LOW_CHARACTERS = String.fromCharCode(...Array(0x2200).keys());

/** Returns the characters that match this one when case is ignored. */
function caseVariants(character: string): string[] {
  const upper = character.toUpperCase();
  const candidates = character + upper + upper.toLowerCase() + character.toLowerCase() + LOW_CHARACTERS;
  return [...new Set(candidates.match(new RegExp(escapeRegExp(character), 'giu')))];
}

/** Codex writes UTF-8, but keeps a tool call's arguments as the model wrote them, which can be with \u escapes. */
function spellings(character: string): string {
  const variants = caseVariants(character);
  const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
  const utf8 = (variant: string): string => [...Buffer.from(variant)].map((byte) => `\\x${hex(byte, 2)}`).join('');
  const escaped = (variant: string): string =>
    variant
      .split('')
      .map(
        (unit) =>
          `\\\\{1,2}u${hex(unit.charCodeAt(0), 4).replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)}`,
      )
      .join('');
  const single = variants.filter((variant) => variant < '\x80');
  const others = variants.filter((variant) => variant >= '\x80');
  const choices = [
    ...(single.length > 0 ? [`[${single.map(utf8).join('')}]`] : others.map(escaped)),
    ...others.map(utf8),
    ...(/[a-z\d]/i.test(character) ? [] : [ENTITY]),
  ];
  return choices.length > 1 ? `(?:${choices.join('|')})` : choices.join('');
}
