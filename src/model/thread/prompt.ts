import stripAnsi from 'strip-ansi';
import { parseJson } from '../../base/json';

const PREAMBLE =
  /^\s*(?:##? (?:Context from my IDE setup|Files (?:mentioned|pasted) by the user|Referenced ChatGPT conversation|In app browser):|<[\w-]+-context[ >])/;
/** The apps keep adding preambles, so any heading counts as one if the request has a heading that nobody would type. */
const OTHER_PREAMBLE = /^\s*##? .+:\r?\n(?:[\s\S]*\n)?## My request for Codex:/;
const REQUEST = /^## My request(?: for Codex)?:[ \t]*\r?\n?/gm;
/** The desktop app wraps a prompt that one thread sends to another, and escapes it as XML. */
const DELEGATION =
  /^\s*<codex_delegation>[^<]*(?:<(?!input>)[^<]*)*<input>([\s\S]*)<\/input>\s*<\/codex_delegation>\s*$/;
const REPLY = /^\s*<send_user_message_question_reply>([\s\S]*)<\/send_user_message_question_reply>\s*$/;
/** Any run of spaces and control characters but a single plain space. */
const BREAKS = /[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu;
/** Fenced blocks at the start, each perhaps under the file and lines that it came from. */
const LEADING_CODE = /^(?:\s*(?:\S.*:\d+(?:-\d+)?\r?\n)?(`{3,})[^`\n]*\n[\s\S]*?\n\1(?!`))+/;
const TITLE_LENGTH = 120;

/** What the user typed. Other clients put open files or a linked chat before it, in the same message. */
export function ownWords(text: string): string {
  const request = withoutPreamble(text);
  const delegated = DELEGATION.exec(request)?.[1]?.trim();
  return (
    delegated?.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&') ??
    replyWords(request) ??
    request
  );
}

/** What a client put before the user's words. */
export function addedContext(text: string): string {
  const request = withoutPreamble(text);
  return request === text ? '' : text.slice(0, text.lastIndexOf(request)).trim();
}

/** The desktop app sends the answers to questions that the model asked without waiting as JSON. */
function replyWords(text: string): string | null {
  const json = REPLY.exec(text)?.[1];
  if (!json) return null;
  const replies = [parseJson(json)].flat().map((reply) => {
    const { question, answer }: Record<string, unknown> = Object(reply);
    return typeof question === 'string' && typeof answer === 'string' && `Question: ${question}\nAnswer: ${answer}`;
  });
  return (replies.every(Boolean) && replies.join('\n\n')) || null;
}

function withoutPreamble(text: string): string {
  if (!PREAMBLE.test(text) && !OTHER_PREAMBLE.test(text)) return text;
  // The last heading, as in Codex's own preview: a selection quoted in the preamble can hold one too.
  const heading = [...text.matchAll(REQUEST)].at(-1);
  return heading ? text.slice(heading.index + heading[0].length).trim() : text;
}

/** In the prompt for an issue, also as an item of a list. */
const AFTER_ISSUES_TITLE = /\n\n *Resolve this issue, by /;

/** A thread's title from its first prompt. Code that was pasted or attached before the words says little about it. */
export function titleOf(prompt: string): string {
  const [words = ''] = ownWords(prompt).split(AFTER_ISSUES_TITLE, 1);
  return oneLine(words.replace(LEADING_CODE, '')) || oneLine(words);
}

/** The start of a text as one line, cut between characters. */
export function oneLine(text: string): string {
  const start = text.trimStart().slice(0, TITLE_LENGTH * 4);
  const line = stripAnsi(start).replace(BREAKS, ' ').trim();
  // By characters even when nothing is cut: a slice would keep the whole of a long prompt in memory.
  const characters = [...line.slice(0, TITLE_LENGTH * 2 + 1)];
  return characters.length > TITLE_LENGTH ? `${characters.slice(0, TITLE_LENGTH - 1).join('')}…` : characters.join('');
}
